/* For each kind of object, a function that creates one in the open scene, uses it, checks the result and destroys it.
 */
#pragma once

#include "scene.h"

struct life {
    const char *name;
    void (*live)(void);
};

#define LIFE(name) {#name, name}

enum { LIFE_COUNT = 18 };
extern const struct life lives[LIFE_COUNT];
