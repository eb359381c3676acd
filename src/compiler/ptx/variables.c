/* Where the module's globals live on the device. */
#include "compiler/ptx/ptx.h"

#include <string.h>

enum { STATIC_LOCAL_LIMIT = 48 << 10, WIDEST_ACCESS = 16, DYNAMIC_LOCAL_ALIGNMENT = 128 };

/* ---- Program-scope variables: their addresses come with the launch, so constants that hold one become code. */

static bool is_compound(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) || LLVMIsAConstantVector(value) || LLVMIsAConstantArray(value) ||
           LLVMIsAConstantStruct(value);
}

static LLVMValueRef build_expression(struct sl_compile *c, LLVMValueRef constant, LLVMValueRef *operands, int count)
{
    LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    if (opcode == LLVMGetElementPtr)
        return LLVMBuildGEP2(c->builder, LLVMGetGEPSourceElementType(constant), operands[0], operands + 1, count - 1,
                             "");
    if (count == 1)
        return LLVMBuildCast(c->builder, opcode, operands[0], LLVMTypeOf(constant), "");
    if (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul && opcode != LLVMXor)
        sl_fail(c, "a constant computes with the address of a program-scope variable in an unsupported way");
    return LLVMBuildBinOp(c->builder, opcode, operands[0], operands[1], "");
}

static LLVMValueRef build_aggregate(struct sl_compile *c, LLVMTypeRef type, LLVMValueRef *members, int count)
{
    LLVMValueRef result = LLVMGetPoison(type);
    for (int i = 0; i < count; i++)
        result = sl_is_vector(type) ? LLVMBuildInsertElement(c->builder, result, members[i], sl_const_i32(c, i), "")
                                    : LLVMBuildInsertValue(c->builder, result, members[i], i, "");
    return result;
}

/* `value` with the variables' addresses loaded, or `value` itself if it holds none. */
static LLVMValueRef resolve(struct sl_ptx *p, const struct sl_map *imports, LLVMValueRef value)
{
    struct sl_compile *c = p->c;
    const struct sl_import *import = sl_map_get(imports, value);
    if (import) {
        LLVMTypeRef global = LLVMPointerTypeInContext(c->context, SL_PTX_GLOBAL_SPACE);
        return LLVMBuildAddrSpaceCast(c->builder, sl_ptx_load_launch(p, global, import->offset), LLVMTypeOf(value), "");
    }
    if (!is_compound(value))
        return value;

    int count = LLVMGetNumOperands(value);
    LLVMValueRef *operands = sl_arena_new(&c->arena, LLVMValueRef, count);
    bool changed = false;
    for (int i = 0; i < count; i++) {
        operands[i] = resolve(p, imports, LLVMGetOperand(value, i));
        changed |= operands[i] != LLVMGetOperand(value, i);
    }
    if (!changed)
        return value;
    return LLVMIsAConstantExpr(value) ? build_expression(c, value, operands, count)
                                      : build_aggregate(c, LLVMTypeOf(value), operands, count);
}

static void resolve_in_function(struct sl_ptx *p, const struct sl_map *imports, LLVMValueRef function)
{
    struct sl_map resolved = {0}; /* a phi needs one value for all edges from one block */
    LLVMValueRef first = sl_first_instruction(function);
    sl_foreach_instruction(inst, function) {
        for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
            LLVMValueRef operand = LLVMGetOperand(inst, i);
            if (!LLVMIsAConstant(operand))
                continue;
            if (!sl_map_get(&resolved, operand)) {
                LLVMPositionBuilderBefore(p->c->builder, first);
                sl_map_set(&p->c->arena, &resolved, operand, resolve(p, imports, operand));
            }
            LLVMSetOperand(inst, i, sl_map_get(&resolved, operand));
        }
    }
}

void sl_ptx_import_variables(struct sl_ptx *p)
{
    struct sl_compile *c = p->c;
    if (!p->imports.count)
        return;
    struct sl_map imports = {0};
    sl_foreach(import, &p->imports) {
        const char *name = sl_arena_printf(&c->arena, SL_VARIABLE_PREFIX "%u", import->variable);
        LLVMValueRef global = LLVMGetNamedGlobal(c->module, name);
        if (global)
            sl_map_set(&c->arena, &imports, global, import);
    }
    sl_foreach_function(function, c->module)
        resolve_in_function(p, &imports, function);
}

/* ---- Local memory */

static bool is_static_local(LLVMValueRef global)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == SL_LOCAL_ADDRESS_SPACE &&
           strcmp(sl_name_of(global), SL_DYNAMIC_LOCAL_NAME) != 0;
}

/* Gives a variable the next place after `*end`. */
static uint64_t place(const struct sl_compile *c, LLVMValueRef global, uint64_t *end)
{
    uint64_t offset = sl_align_up(*end, LLVMPreferredAlignmentOfGlobal(c->layout, global));
    *end = offset + LLVMABISizeOfType(c->layout, LLVMGlobalGetValueType(global));
    return offset;
}

static void move_into(struct sl_compile *c, LLVMValueRef global, LLVMValueRef memory, uint64_t offset)
{
    LLVMReplaceAllUsesWith(global, LLVMConstGEP2(sl_int_type(c, 8), memory, SL_VALUES(sl_const_i64(c, offset))));
}

/* Returns the bytes that they take. */
static uint64_t define_static_locals(struct sl_compile *c)
{
    uint64_t end = 0;
    sl_foreach_global(global, c->module) {
        if (!is_static_local(global))
            continue;
        LLVMTypeRef type = LLVMGlobalGetValueType(global);
        LLVMSetInitializer(global, LLVMGetUndef(type));
        LLVMSetLinkage(global, LLVMInternalLinkage);
        if (LLVMABISizeOfType(c->layout, type) % WIDEST_ACCESS == 0)
            LLVMSetAlignment(global, SL_MAX(LLVMPreferredAlignmentOfGlobal(c->layout, global), WIDEST_ACCESS));
        place(c, global, &end);
    }
    return end;
}

/* CUDA allows more than 48 KiB only as dynamic shared memory, so larger variables go to the start of that. */
void sl_ptx_place_local_memory(struct sl_ptx *p)
{
    struct sl_compile *c = p->c;
    LLVMValueRef arguments = LLVMGetNamedGlobal(c->module, SL_DYNAMIC_LOCAL_NAME);
    bool relocate = define_static_locals(c) > STATIC_LOCAL_LIMIT - DYNAMIC_LOCAL_ALIGNMENT;
    if (!arguments && !relocate)
        return;

    LLVMTypeRef unsized = LLVMArrayType2(sl_int_type(c, 8), 0);
    LLVMValueRef dynamic = LLVMAddGlobalInAddressSpace(c->module, unsized, "dynamic", SL_LOCAL_ADDRESS_SPACE);
    LLVMSetAlignment(dynamic, DYNAMIC_LOCAL_ALIGNMENT);
    uint64_t end = 0;
    sl_foreach_global(global, c->module)
        if (relocate && global != dynamic && is_static_local(global))
            move_into(c, global, dynamic, place(c, global, &end));
    p->relocated_local_bytes = sl_align_up(end, DYNAMIC_LOCAL_ALIGNMENT);
    if (arguments)
        move_into(c, arguments, dynamic, p->relocated_local_bytes);
}

/* ---- Names: those from SPIR-V may hold any character, and PTX allows few. */

static void rename_symbol(struct sl_compile *c, LLVMValueRef symbol, unsigned number)
{
    const char *name = sl_arena_printf(&c->arena, "sealevel_%u", number);
    LLVMSetValueName2(symbol, name, strlen(name));
}

void sl_ptx_rename_symbols(struct sl_ptx *p)
{
    struct sl_compile *c = p->c;
    unsigned count = 0;
    sl_foreach_global(global, c->module) {
        if (!strncmp(sl_name_of(global), SL_VARIABLE_PREFIX, strlen(SL_VARIABLE_PREFIX)) && LLVMGetFirstUse(global))
            sl_fail(c, "a constant holds the address of a program-scope variable, which this device does not support");
        rename_symbol(c, global, count++);
    }
    sl_foreach_function(function, c->module)
        if (function != p->entry && !LLVMIsDeclaration(function))
            rename_symbol(c, function, count++);
}
