#include "device/uuid.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

void sl_mix_into_uuid(uint8_t uuid[SL_UUID_SIZE], const void *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(data, size, XXH3_64bits(uuid, SL_UUID_SIZE));
    memcpy(uuid, &hash, SL_UUID_SIZE);
}

void sl_derive_uuid(uint8_t uuid[SL_UUID_SIZE], const char *kind, const char *name)
{
    memset(uuid, 0, SL_UUID_SIZE);
    sl_mix_into_uuid(uuid, kind, strlen(kind));
    sl_mix_into_uuid(uuid, name, strlen(name));
}
