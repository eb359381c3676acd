/* The math and common instructions: an intrinsic of LLVM, or a function of the library for each component. */
#include "compiler/builtins/call.h"
#include "compiler/ir.h"
#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

enum kind {
    INTRINSIC,
    LIBRARY,
    INT_RESULT,
    OWN_HALF,   /* rounding the float function's result would be wrong */
    FLOAT_ONLY, /* other types get the float function: SYCL's native forms take halves */
};

static const struct instruction {
    const char *name;
    const char *operands; /* x is floating-point and n an int; a capital is a pointer for a second result */
    enum kind kind;
} instructions[] = {
    [OpenCLstd_Acos] = {"acos", "x", LIBRARY},
    [OpenCLstd_Acosh] = {"acosh", "x", LIBRARY},
    [OpenCLstd_Acospi] = {"acospi", "x", LIBRARY},
    [OpenCLstd_Asin] = {"asin", "x", LIBRARY},
    [OpenCLstd_Asinh] = {"asinh", "x", LIBRARY},
    [OpenCLstd_Asinpi] = {"asinpi", "x", LIBRARY},
    [OpenCLstd_Atan] = {"atan", "x", LIBRARY},
    [OpenCLstd_Atan2] = {"atan2", "xx", LIBRARY},
    [OpenCLstd_Atan2pi] = {"atan2pi", "xx", LIBRARY},
    [OpenCLstd_Atanh] = {"atanh", "x", LIBRARY},
    [OpenCLstd_Atanpi] = {"atanpi", "x", LIBRARY},
    [OpenCLstd_Cbrt] = {"cbrt", "x", LIBRARY},
    [OpenCLstd_Ceil] = {"ceil", "x", INTRINSIC},
    [OpenCLstd_Copysign] = {"copysign", "xx", INTRINSIC},
    [OpenCLstd_Cos] = {"cos", "x", LIBRARY},
    [OpenCLstd_Cosh] = {"cosh", "x", LIBRARY},
    [OpenCLstd_Cospi] = {"cospi", "x", LIBRARY},
    [OpenCLstd_Degrees] = {"degrees", "x", LIBRARY},
    [OpenCLstd_Erf] = {"erf", "x", LIBRARY},
    [OpenCLstd_Erfc] = {"erfc", "x", LIBRARY},
    [OpenCLstd_Exp] = {"exp", "x", LIBRARY},
    [OpenCLstd_Exp10] = {"exp10", "x", LIBRARY},
    [OpenCLstd_Exp2] = {"exp2", "x", LIBRARY},
    [OpenCLstd_Expm1] = {"expm1", "x", LIBRARY},
    [OpenCLstd_Fabs] = {"fabs", "x", INTRINSIC},
    [OpenCLstd_FClamp] = {"fclamp", "xxx", LIBRARY},
    [OpenCLstd_Fdim] = {"fdim", "xx", LIBRARY},
    [OpenCLstd_Floor] = {"floor", "x", INTRINSIC},
    [OpenCLstd_Fma] = {"fma", "xxx", INTRINSIC},
    [OpenCLstd_Fmax] = {"maxnum", "xx", INTRINSIC},
    [OpenCLstd_FMax_common] = {"fmax_common", "xx", LIBRARY},
    [OpenCLstd_Fmin] = {"minnum", "xx", INTRINSIC},
    [OpenCLstd_FMin_common] = {"fmin_common", "xx", LIBRARY},
    [OpenCLstd_Fmod] = {"fmod", "xx", LIBRARY},
    [OpenCLstd_Fract] = {"fract", "xX", OWN_HALF},
    [OpenCLstd_Frexp] = {"frexp", "xN", LIBRARY},
    [OpenCLstd_Half_cos] = {"half_cos", "x", FLOAT_ONLY},
    [OpenCLstd_Half_divide] = {"half_divide", "xx", FLOAT_ONLY},
    [OpenCLstd_Half_exp] = {"half_exp", "x", FLOAT_ONLY},
    [OpenCLstd_Half_exp10] = {"half_exp10", "x", FLOAT_ONLY},
    [OpenCLstd_Half_exp2] = {"half_exp2", "x", FLOAT_ONLY},
    [OpenCLstd_Half_log] = {"half_log", "x", FLOAT_ONLY},
    [OpenCLstd_Half_log10] = {"half_log10", "x", FLOAT_ONLY},
    [OpenCLstd_Half_log2] = {"half_log2", "x", FLOAT_ONLY},
    [OpenCLstd_Half_powr] = {"half_powr", "xx", FLOAT_ONLY},
    [OpenCLstd_Half_recip] = {"half_recip", "x", FLOAT_ONLY},
    [OpenCLstd_Half_rsqrt] = {"half_rsqrt", "x", FLOAT_ONLY},
    [OpenCLstd_Half_sin] = {"half_sin", "x", FLOAT_ONLY},
    [OpenCLstd_Half_sqrt] = {"half_sqrt", "x", FLOAT_ONLY},
    [OpenCLstd_Half_tan] = {"half_tan", "x", FLOAT_ONLY},
    [OpenCLstd_Hypot] = {"hypot", "xx", LIBRARY},
    [OpenCLstd_Ilogb] = {"ilogb", "x", INT_RESULT},
    [OpenCLstd_Ldexp] = {"ldexp", "xn", LIBRARY},
    [OpenCLstd_Lgamma] = {"lgamma", "x", LIBRARY},
    [OpenCLstd_Lgamma_r] = {"lgamma_r", "xN", LIBRARY},
    [OpenCLstd_Log] = {"log", "x", LIBRARY},
    [OpenCLstd_Log10] = {"log10", "x", LIBRARY},
    [OpenCLstd_Log1p] = {"log1p", "x", LIBRARY},
    [OpenCLstd_Log2] = {"log2", "x", LIBRARY},
    [OpenCLstd_Logb] = {"logb", "x", LIBRARY},
    [OpenCLstd_Mad] = {"fmuladd", "xxx", INTRINSIC},
    [OpenCLstd_Maxmag] = {"maxmag", "xx", LIBRARY},
    [OpenCLstd_Minmag] = {"minmag", "xx", LIBRARY},
    [OpenCLstd_Mix] = {"mix", "xxx", LIBRARY},
    [OpenCLstd_Modf] = {"modf", "xX", LIBRARY},
    [OpenCLstd_Native_cos] = {"native_cos", "x", FLOAT_ONLY},
    [OpenCLstd_Native_divide] = {"native_divide", "xx", FLOAT_ONLY},
    [OpenCLstd_Native_exp] = {"native_exp", "x", FLOAT_ONLY},
    [OpenCLstd_Native_exp10] = {"native_exp10", "x", FLOAT_ONLY},
    [OpenCLstd_Native_exp2] = {"native_exp2", "x", FLOAT_ONLY},
    [OpenCLstd_Native_log] = {"native_log", "x", FLOAT_ONLY},
    [OpenCLstd_Native_log10] = {"native_log10", "x", FLOAT_ONLY},
    [OpenCLstd_Native_log2] = {"native_log2", "x", FLOAT_ONLY},
    [OpenCLstd_Native_powr] = {"native_powr", "xx", FLOAT_ONLY},
    [OpenCLstd_Native_recip] = {"native_recip", "x", FLOAT_ONLY},
    [OpenCLstd_Native_rsqrt] = {"native_rsqrt", "x", FLOAT_ONLY},
    [OpenCLstd_Native_sin] = {"native_sin", "x", FLOAT_ONLY},
    [OpenCLstd_Native_sqrt] = {"native_sqrt", "x", FLOAT_ONLY},
    [OpenCLstd_Native_tan] = {"native_tan", "x", FLOAT_ONLY},
    [OpenCLstd_Nextafter] = {"nextafter", "xx", OWN_HALF},
    [OpenCLstd_Pow] = {"pow", "xx", LIBRARY},
    [OpenCLstd_Pown] = {"pown", "xn", LIBRARY},
    [OpenCLstd_Powr] = {"powr", "xx", LIBRARY},
    [OpenCLstd_Radians] = {"radians", "x", LIBRARY},
    [OpenCLstd_Remainder] = {"remainder", "xx", LIBRARY},
    [OpenCLstd_Remquo] = {"remquo", "xxN", LIBRARY},
    [OpenCLstd_Rint] = {"rint", "x", INTRINSIC},
    [OpenCLstd_Rootn] = {"rootn", "xn", LIBRARY},
    [OpenCLstd_Round] = {"round", "x", LIBRARY},
    [OpenCLstd_Rsqrt] = {"rsqrt", "x", LIBRARY},
    [OpenCLstd_Sign] = {"sign", "x", LIBRARY},
    [OpenCLstd_Sin] = {"sin", "x", LIBRARY},
    [OpenCLstd_Sincos] = {"sincos", "xX", LIBRARY},
    [OpenCLstd_Sinh] = {"sinh", "x", LIBRARY},
    [OpenCLstd_Sinpi] = {"sinpi", "x", LIBRARY},
    [OpenCLstd_Smoothstep] = {"smoothstep", "xxx", LIBRARY},
    [OpenCLstd_Sqrt] = {"sqrt", "x", INTRINSIC},
    [OpenCLstd_Step] = {"step", "xx", LIBRARY},
    [OpenCLstd_Tan] = {"tan", "x", LIBRARY},
    [OpenCLstd_Tanh] = {"tanh", "x", LIBRARY},
    [OpenCLstd_Tanpi] = {"tanpi", "x", LIBRARY},
    [OpenCLstd_Tgamma] = {"tgamma", "x", LIBRARY},
    [OpenCLstd_Trunc] = {"trunc", "x", INTRINSIC},
};

static LLVMTypeRef ints_like(const struct sl_compile *c, LLVMTypeRef type)
{
    return sl_builtin_type_like(type, sl_int_type(c, 32));
}

static bool accept_operands(struct sl_builtin_call *call, const char *letters, LLVMTypeRef type)
{
    bool fits = sl_is_float(type) && call->count == strlen(letters);
    for (unsigned i = 0; fits && i < call->count; i++) {
        if (letters[i] == 'x' || letters[i] == 'n')
            fits = sl_builtin_accept_operand(call, i, letters[i] == 'x' ? type : ints_like(call->c, type));
        else
            fits = LLVMGetTypeKind(LLVMTypeOf(call->operands[i])) == LLVMPointerTypeKind;
    }
    return fits;
}

static LLVMValueRef convert(struct sl_compile *c, LLVMValueRef value, LLVMTypeRef type)
{
    return sl_is_float(type) ? LLVMBuildFPCast(c->builder, value, type, "") : value;
}

/* OpenCL allows a float's square root 3 ULP, unless the build asks for more. */
static void relax_square_root(struct sl_compile *c, LLVMValueRef root)
{
    if (c->build_flags & SL_BUILD_EXACT_DIVIDE_SQRT)
        return;
    LLVMValueRef ulp = sl_const_float(LLVMFloatTypeInContext(c->context), 3);
    LLVMSetMetadata(root, LLVMGetMDKindIDInContext(c->context, "fpmath", strlen("fpmath")),
                    LLVMMDNodeInContext(c->context, &ulp, 1));
}

static LLVMValueRef build_intrinsic(struct sl_builtin_call *call, const char *name)
{
    struct sl_compile *c = call->c;
    for (unsigned i = 0; i < call->count; i++)
        call->operands[i] = sl_builtin_widen_half(c, call->operands[i]);
    LLVMValueRef result =
        sl_build_simple_intrinsic(c, sl_arena_printf(&c->arena, "llvm.%s", name), call->operands, call->count);
    if (call->number == OpenCLstd_Sqrt && sl_builtin_bits(c, call->type) == 32)
        relax_square_root(c, result);
    return convert(c, result, call->type);
}

/* `working` is the scalar type in which the function takes and gives floating-point values. */
static LLVMValueRef build_by_component(struct sl_builtin_call *call, const char *name, LLVMTypeRef working,
                                       LLVMTypeRef second_type)
{
    struct sl_compile *c = call->c;
    LLVMTypeRef part_type = sl_is_float(call->type) ? working : sl_int_type(c, 32);
    LLVMTypeRef second_part_type = second_type && sl_is_float(second_type) ? working : sl_int_type(c, 32);
    LLVMValueRef temporary = second_type ? sl_builtin_temporary(c, second_part_type) : NULL;
    LLVMValueRef result = LLVMGetPoison(call->type);
    LLVMValueRef second = second_type ? LLVMGetPoison(second_type) : NULL;

    for (unsigned i = 0; i < sl_builtin_width(call->type); i++) {
        LLVMValueRef arguments[SL_MAX_BUILTIN_OPERANDS];
        for (unsigned k = 0; k < call->count; k++) {
            LLVMValueRef part = sl_builtin_component(c, call->operands[k], i);
            arguments[k] = sl_is_float(LLVMTypeOf(part)) ? convert(c, part, working) : part;
        }
        if (second)
            arguments[call->count - 1] = temporary;
        LLVMValueRef part = sl_builtin_call_library(c, name, part_type, arguments, call->count);
        result = sl_builtin_with_component(c, result, i, convert(c, part, sl_scalar_type(call->type)));
        if (second) {
            part = LLVMBuildLoad2(c->builder, second_part_type, temporary, "");
            second = sl_builtin_with_component(c, second, i, convert(c, part, sl_scalar_type(second_type)));
        }
    }
    if (second) {
        LLVMValueRef store = LLVMBuildStore(c->builder, second, call->operands[call->count - 1]);
        LLVMSetAlignment(store, sl_builtin_bits(c, second_type) / 8);
    }
    return result;
}

static LLVMValueRef build_library_call(struct sl_builtin_call *call, const struct instruction *instruction,
                                       LLVMTypeRef type)
{
    struct sl_compile *c = call->c;
    LLVMTypeRef working = instruction->kind == FLOAT_ONLY ? LLVMFloatTypeInContext(c->context)
                                                          : sl_builtin_working_type(c, sl_scalar_type(type));
    const char *name = sl_builtin_library_name(c, instruction->name, instruction->kind == OWN_HALF ? type : working);
    char last = instruction->operands[call->count - 1];
    return build_by_component(call, name, working, last == 'X' ? type : last == 'N' ? ints_like(c, type) : NULL);
}

/* A quiet NaN with the code in its fraction. */
static LLVMValueRef build_nan(struct sl_builtin_call *call)
{
    struct sl_compile *c = call->c;
    LLVMTypeRef code_type = LLVMTypeOf(call->operands[0]);
    if (call->count != 1 || !sl_is_float(call->type) || !sl_is_integer(code_type) ||
        sl_builtin_width(code_type) != sl_builtin_width(call->type))
        return NULL;
    LLVMTypeRef word = sl_builtin_type_like(call->type, sl_int_type(c, sl_builtin_bits(c, call->type)));
    LLVMValueRef quiet = LLVMConstBitCast(sl_const_float(call->type, __builtin_nan("")), word);
    LLVMValueRef code = LLVMBuildIntCast2(c->builder, call->operands[0], word, false, "");
    return LLVMBuildBitCast(c->builder, LLVMBuildOr(c->builder, code, quiet, ""), call->type, "");
}

/* Programs often square with pow or pown. The product is quicker and more accurate. */
static bool is_square(const struct sl_builtin_call *call)
{
    LLVMValueRef exponent = call->operands[1];
    if (call->number == OpenCLstd_Pown)
        return exponent == sl_const_int(LLVMTypeOf(exponent), 2);
    return call->number == OpenCLstd_Pow && exponent == sl_const_float(call->type, 2);
}

LLVMValueRef sl_build_math_builtin(struct sl_builtin_call *call)
{
    if (call->number == OpenCLstd_Nan)
        return build_nan(call);
    if (call->number >= SL_COUNT(instructions) || !instructions[call->number].name)
        return NULL;

    struct instruction instruction = instructions[call->number];
    LLVMTypeRef type = instruction.kind == INT_RESULT ? LLVMTypeOf(call->operands[0]) : call->type;
    if (!accept_operands(call, instruction.operands, type) ||
        (instruction.kind == INT_RESULT && call->type != ints_like(call->c, type)))
        return NULL;

    if (is_square(call))
        return LLVMBuildFMul(call->c->builder, call->operands[0], call->operands[0], "");
    if (call->number == OpenCLstd_Fma && sl_builtin_bits(call->c, type) == 16)
        instruction.kind = OWN_HALF;
    return instruction.kind == INTRINSIC ? build_intrinsic(call, instruction.name)
                                         : build_library_call(call, &instruction, type);
}
