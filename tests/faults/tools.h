/* The tools that a program may run under, each with a life that only makes sense there. */
#pragma once

#include "lives.h"

struct tool {
    const char *name;
    const char *settings[3];
    struct life own_life;
    const char *allowed_finding; /* beside that of a kernel which could not be checked in full */
    const char *other_lives;     /* the names of those that it changes, or NULL for all and for the start */
};

enum { TOOL_COUNT = 3 };
extern const struct tool tools[TOOL_COUNT];
