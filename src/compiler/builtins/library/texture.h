/* A target that has texture units replaces these two. */
#pragma once

#include "real.h"

bool sl_has_texture_units(void);
/* The four channels of one texel, converted to floats unless they are integers; zeros outside the texture. */
void sl_fetch_from_texture(uint64_t texture, int x, int y, uint32_t channels[4]);
