#include "compiler/builtins/call.h"

#include "compiler/builtins/builtins.h"
#include "compiler/ir.h"

bool sl_builtin_accept_operand(struct sl_builtin_call *call, unsigned index, LLVMTypeRef type)
{
    LLVMValueRef operand = call->operands[index];
    if (LLVMTypeOf(operand) != sl_scalar_type(type))
        return LLVMTypeOf(operand) == type;
    call->operands[index] = sl_build_splat(call->c, operand, type);
    return true;
}

bool sl_builtin_accept_operands(struct sl_builtin_call *call, unsigned count, LLVMTypeRef type)
{
    bool fits = call->count == count;
    for (unsigned i = 0; fits && i < count; i++)
        fits = sl_builtin_accept_operand(call, i, type);
    return fits;
}

LLVMTypeRef sl_builtin_working_type(const struct sl_compile *c, LLVMTypeRef type)
{
    bool is_half = LLVMGetTypeKind(sl_scalar_type(type)) == LLVMHalfTypeKind;
    return is_half ? sl_shaped_like(LLVMFloatTypeInContext(c->context), type) : type;
}

LLVMValueRef sl_builtin_widen_half(struct sl_compile *c, LLVMValueRef value)
{
    return LLVMBuildFPExt(c->builder, value, sl_builtin_working_type(c, LLVMTypeOf(value)), "");
}

const char *sl_builtin_library_name(struct sl_compile *c, const char *stem, LLVMTypeRef type)
{
    return sl_arena_printf(&c->arena, SL_LIBRARY_PREFIX "%s_%c%u", stem, sl_is_float(type) ? 'f' : 'u',
                           sl_scalar_bits(c, type));
}

LLVMValueRef sl_builtin_call_library(struct sl_compile *c, const char *name, LLVMTypeRef result,
                                     LLVMValueRef *arguments, size_t count)
{
    LLVMValueRef function = LLVMGetNamedFunction(c->module, name);
    if (function && !LLVMIsDeclaration(function)) {
        LLVMSetValueName2(function, "", 0); /* the program's own function has taken the name */
        function = NULL;
    }
    if (!function) {
        LLVMTypeRef parameters[SL_MAX_BUILTIN_OPERANDS];
        for (size_t i = 0; i < count; i++)
            parameters[i] = LLVMTypeOf(arguments[i]);
        function = LLVMAddFunction(c->module, name, LLVMFunctionType(result, parameters, (unsigned)count, false));
    }
    return sl_build_call(c, function, arguments, count);
}

LLVMValueRef sl_build_opencl_builtin(struct sl_compile *c, uint32_t number, LLVMTypeRef result_type,
                                     LLVMValueRef *operands, unsigned count)
{
    static LLVMValueRef (*const families[])(struct sl_builtin_call *) = {
        sl_build_math_builtin, sl_build_integer_builtin, sl_build_geometric_builtin, sl_build_relational_builtin};
    if (count == 0 || count > SL_MAX_BUILTIN_OPERANDS || !(sl_is_float(result_type) || sl_is_integer(result_type)))
        return NULL;

    struct sl_builtin_call call = {.c = c, .number = number, .type = result_type, .count = count};
    for (unsigned i = 0; i < count; i++)
        call.operands[i] = operands[i];
    LLVMValueRef result = NULL;
    for (size_t i = 0; !result && i < SL_COUNT(families); i++)
        result = families[i](&call);
    return result;
}
