#pragma once

#include "base/arena.h"
#include <stdlib.h>

static inline void require(bool holds)
{
    if (!holds)
        abort();
}

void read_as_settings(struct sl_arena *arena, char *text);
void read_as_affinity_mask(struct sl_arena *arena, const char *text);
