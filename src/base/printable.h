#pragma once

#include "base/macros.h"

/* The length of the UTF-8 sequence of a printable character, or 0. */
static inline size_t sl_printable_length(const char *characters)
{
    const unsigned char *text = (const unsigned char *)characters;
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    size_t length = text[0] >= 0xf0 ? 4 : 2 + (text[0] >= 0xe0);
    uint32_t point = text[0] & (0xff >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3f);
    }
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    bool is_surrogate = point >= 0xd800 && point < 0xe000;
    return text[0] >= 0xc0 && text[0] < 0xf8 && point >= least[length] && point <= 0x10ffff && !is_surrogate ? length
                                                                                                             : 0;
}
