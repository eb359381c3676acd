/* Chains of extension structures. Released clients pass structures that they never initialised, so a pNext counts only
 * in a structure whose stype is right. */
#pragma once

#include "structure_types.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ze_api.h>

/* Nor does one count that cannot be the address of a structure. */
static inline void *sl_plausible_link(const void *link)
{
    enum { NULL_PAGE_BYTES = 4096 };
    bool is_plausible = (uintptr_t)link >= NULL_PAGE_BYTES && (uintptr_t)link % _Alignof(ze_base_desc_t) == 0;
    return is_plausible ? (void *)link : NULL;
}

static inline void *sl_chain_behind(const void *structure, uint64_t own_types)
{
    const ze_base_desc_t *head = structure;
    uint32_t type = head->stype;
    return type == (uint32_t)own_types || type == own_types >> 32 ? sl_plausible_link(head->pNext) : NULL;
}

/* The first extension of a structure that the application passed, or NULL. */
#define SL_CHAIN(structure) sl_chain_behind(structure, SL_OWN_STRUCTURE_TYPES(structure))

/* A link's type cannot be judged, since other drivers have extensions of their own. */
static inline void *sl_next_link(const void *link)
{
    return sl_plausible_link(((const ze_base_desc_t *)link)->pNext);
}

/* The first structure of this type in a chain, or NULL. */
static inline void *sl_find_in_chain(const void *chain, ze_structure_type_t type)
{
    const ze_base_desc_t *link = chain;
    while (link && link->stype != type)
        link = sl_next_link(link);
    return (void *)link;
}
