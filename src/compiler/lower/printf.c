/* OpenCL's printf in terms of C's: a vector becomes its components, and its conversion one for each, with commas. */
#include "compiler/lower/lowering.h"

#include <stdlib.h>
#include <string.h>

enum { INT_BITS = 32 };

typedef SL_ARRAY(char) text;

static void append(struct sl_lowering *l, text *to, const char *from, size_t length)
{
    sl_count_steps(l, length);
    for (size_t i = 0; i < length; i++)
        sl_array_push(&l->c->arena, to, from[i]);
}

/* Gives the end of the conversion that starts at `format`. */
static const char *expand_conversion(struct sl_lowering *l, text *expanded, const char *format)
{
    size_t head = 1 + strspn(format + 1, "-+ #0123456789.");
    char *rest = (char *)format + head;
    unsigned long count = *rest == 'v' ? strtoul(rest + 1, &rest, 10) : 1;
    if (count > SL_MAX_VECTOR_COMPONENTS)
        sl_refuse(l, "its format asks for a vector of %lu components", count);
    size_t modifier = strspn(rest, "hl");
    const char *letter = rest + modifier;
    /* "hl" means 32 bits, and every floating-point value arrives as a double. */
    if (!strncmp(rest, "hl", 2) || (*letter && strchr("aAeEfFgG", *letter)))
        modifier = 0;
    for (unsigned long i = 0; i < count; i++) {
        append(l, expanded, ",", i > 0);
        append(l, expanded, format, head);
        append(l, expanded, rest, modifier);
        append(l, expanded, letter, *letter != '\0');
    }
    return letter + (*letter != '\0');
}

static LLVMValueRef expand_format(struct sl_lowering *l, LLVMValueRef pointer)
{
    uint64_t offset = 0;
    const struct sl_symbol *symbol = sl_trace_pointer(l, pointer, &offset);
    const struct sl_variable_info *variable = symbol ? &symbol->variable : NULL;
    if (!variable || !variable->initial_bytes || offset >= variable->size ||
        !memchr((const char *)variable->initial_bytes + offset, '\0', variable->size - offset))
        sl_refuse(l, "to print a vector, printf needs a string literal as its format");

    text expanded = {0};
    for (const char *format = (const char *)variable->initial_bytes + offset; *format;) {
        if (*format == '%')
            format = expand_conversion(l, &expanded, format);
        else
            append(l, &expanded, format++, 1);
    }
    append(l, &expanded, "", 1);
    return sl_constant_memory(l, expanded.items, expanded.count, 1);
}

static LLVMValueRef promote(struct sl_lowering *l, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (sl_is_float(type))
        return LLVMBuildFPCast(l->builder, value, LLVMDoubleTypeInContext(l->c->context), "");
    if (sl_is_pointer(type))
        return value;
    unsigned bits = LLVMGetIntTypeWidth(type);
    return LLVMBuildIntCast2(l->builder, value, sl_int_type(l->c, sl_align_up(bits, INT_BITS)), bits > 1, "");
}

LLVMValueRef sl_build_printf(struct sl_lowering *l, LLVMValueRef format, LLVMValueRef *scalars, size_t count)
{
    sl_count_instructions(l, 3 * count);
    LLVMTypeRef words = LLVMArrayType2(sl_int_type(l->c, 64), SL_MAX(count, 1));
    LLVMValueRef values = sl_build_private(l, words, sizeof(uint64_t));
    uint64_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef value = promote(l, scalars[i]);
        uint64_t size = LLVMABISizeOfType(l->c->layout, LLVMTypeOf(value));
        offset = sl_align_up(offset, size);
        LLVMBuildStore(l->builder, value, sl_build_byte_offset(l->c, values, sl_const_i64(l->c, offset)));
        offset += size;
    }
    return sl_use_primitive(l, SL_PRIMITIVE_PRINTF, SL_VALUES(format, values));
}

LLVMValueRef sl_lower_printf(struct sl_lowering *l, uint32_t first)
{
    LLVMValueRef format = sl_operand_of_kind(l, first, SL_POINTER);
    SL_ARRAY(LLVMValueRef) scalars = {0};
    bool has_vector = false;
    for (uint32_t i = first + 1; i < l->inst->count; i++) {
        LLVMValueRef value = sl_operand_of_kind(l, i, SL_ANY_SCALAR | SL_VECTORS);
        has_vector |= sl_is_vector(LLVMTypeOf(value));
        for (unsigned k = 0; k < sl_component_count(LLVMTypeOf(value)); k++)
            sl_array_push(&l->c->arena, &scalars, sl_get_component(l->c, value, k));
    }
    LLVMValueRef printed =
        sl_build_printf(l, has_vector ? expand_format(l, format) : format, scalars.items, scalars.count);
    /* OpenCL's gives 0 for success, not a count. */
    return sl_build_simple_intrinsic(l->c, "llvm.smin", SL_VALUES(printed, sl_const_i32(l->c, 0)));
}
