/* Identifiers that are the same wherever they are derived from the same facts. */
#pragma once

#include "base/macros.h"

enum { SL_UUID_SIZE = 16 };

void sl_derive_uuid(uint8_t uuid[SL_UUID_SIZE], const char *kind, const char *name);
void sl_mix_into_uuid(uint8_t uuid[SL_UUID_SIZE], const void *data, size_t size);
