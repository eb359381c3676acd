/* The checking mode: each access and barrier first calls the back end, before any optimisation has drawn conclusions
 * from a fault. See program/check_abi.h. */
#include "compiler/cpu/kernel.h"
#include "program/check_abi.h"

#include <string.h>

struct origin {
    enum sl_origin_kind kind;
    LLVMValueRef start;
    LLVMValueRef size;
};

static LLVMValueRef add_constant(struct sl_compile *c, LLVMValueRef value)
{
    LLVMValueRef global = LLVMAddGlobal(c->module, LLVMTypeOf(value), "check");
    LLVMSetInitializer(global, value);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(global, true);
    return global;
}

static LLVMValueRef build_place(struct sl_compile *c, LLVMValueRef inst)
{
    LLVMValueRef line = sl_get_metadata(c, inst, SL_LINE_METADATA);
    const char *text = "";
    if (line) {
        unsigned length;
        const char *file = LLVMGetMDString(LLVMGetOperand(line, 0), &length);
        text = sl_arena_printf(&c->arena, "%.*s:%u", (int)length, file, (unsigned)sl_constant_operand(line, 1));
    }
    return add_constant(c, LLVMConstStringInContext2(c->context, text, strlen(text), false));
}

static LLVMValueRef build_item(struct sl_compile *c)
{
    LLVMValueRef item = sl_const_i64(c, 0);
    for (unsigned dimension = 3; dimension--;) {
        item = LLVMBuildMul(c->builder, item, sl_const_i64(c, c->variant.group_size[dimension]), "");
        item = LLVMBuildAdd(c->builder, item,
                            sl_build_primitive(c, SL_PRIMITIVE_LOCAL_ID, SL_VALUES(sl_const_i32(c, dimension))), "");
    }
    return LLVMBuildTrunc(c->builder, item, sl_int_type(c, 32), "");
}

static struct origin find_origin(struct sl_cpu_kernel *k, LLVMValueRef address)
{
    struct sl_compile *c = k->c;
    LLVMValueRef first_step = NULL;
    LLVMValueRef pointer = address;
    for (; LLVMIsAGetElementPtrInst(pointer); pointer = LLVMGetOperand(pointer, 0))
        first_step = pointer;
    struct origin origin = {SL_ORIGIN_POINTER, pointer, sl_const_i64(c, 0)};
    sl_value_array roots = sl_pointer_roots(c, address);
    if (roots.count != 1)
        return origin;

    LLVMValueRef root = roots.items[0];
    if (LLVMIsAAllocaInst(root)) {
        uint64_t size = LLVMABISizeOfType(c->layout, LLVMGetAllocatedType(root)) * sl_constant_operand(root, 0);
        return (struct origin){SL_ORIGIN_PRIVATE, root, sl_const_i64(c, size)};
    }
    if (root == LLVMGetNamedGlobal(c->module, SL_DYNAMIC_LOCAL_NAME)) {
        bool is_argument =
            first_step && LLVMIsAConstant(pointer) && sl_reads_arguments(k, LLVMGetOperand(first_step, 1));
        return is_argument ? (struct origin){SL_ORIGIN_LOCAL_ARGUMENT, first_step, LLVMGetOperand(first_step, 1)}
                           : origin;
    }
    if (LLVMIsAGlobalVariable(root) && (sl_is_local_variable(root) || !LLVMIsDeclaration(root)))
        return (struct origin){sl_is_local_variable(root) ? SL_ORIGIN_LOCAL : SL_ORIGIN_CONSTANT,
                               LLVMConstPointerCast(root, sl_pointer_type(c)),
                               sl_const_i64(c, LLVMABISizeOfType(c->layout, LLVMGlobalGetValueType(root)))};
    return origin;
}

/* Replaces the address in an operand with the one that the back end answers. */
static LLVMValueRef check_operand(struct sl_cpu_kernel *k, LLVMValueRef inst, unsigned operand, LLVMValueRef size,
                                  unsigned flags, LLVMValueRef value)
{
    struct sl_compile *c = k->c;
    LLVMValueRef address = LLVMGetOperand(inst, operand);
    struct origin origin = find_origin(k, address);
    LLVMValueRef site = LLVMConstStructInContext(
        c->context, SL_VALUES(build_place(c, inst), sl_const_i32(c, flags), sl_const_i32(c, origin.kind)), false);
    LLVMValueRef is_local = LLVMBuildZExt(c->builder, sl_build_primitive(c, SL_PRIMITIVE_IS_LOCAL, SL_VALUES(address)),
                                          sl_int_type(c, 32), "");
    LLVMValueRef checked = sl_build_host_call(
        c, "sl_host_check_access", sl_pointer_type(c),
        SL_VALUES(add_constant(c, site), address, size, origin.start, origin.size, value, build_item(c), is_local));
    LLVMSetOperand(inst, operand, checked);
    return checked;
}

static void check_access(struct sl_cpu_kernel *k, LLVMValueRef inst)
{
    struct sl_compile *c = k->c;
    LLVMValueRef moved = LLVMIsALoadInst(inst) ? inst : LLVMGetOperand(inst, LLVMIsAStoreInst(inst) ? 0 : 1);
    LLVMTypeRef type = LLVMTypeOf(moved);
    bool is_plain =
        (LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst)) && LLVMGetOrdering(inst) == LLVMAtomicOrderingNotAtomic;
    unsigned flags = (LLVMIsALoadInst(inst) ? 0 : SL_ACCESS_WRITES) | (is_plain ? 0 : SL_ACCESS_ATOMIC);
    LLVMValueRef value = sl_const_i64(c, 0);
    if (LLVMIsAStoreInst(inst) && sl_fills_vectors(c, type)) {
        LLVMTypeRef bits = sl_int_type(c, LLVMSizeOfTypeInBits(c->layout, type));
        value = LLVMBuildCast(c->builder, sl_is_pointer(type) ? LLVMPtrToInt : LLVMBitCast, moved, bits, "");
        value = LLVMBuildZExtOrBitCast(c->builder, LLVMBuildFreeze(c->builder, value, ""), sl_int_type(c, 64), "");
        flags |= SL_ACCESS_HAS_VALUE;
    }
    check_operand(k, inst, sl_address_operand(inst), sl_const_i64(c, LLVMStoreSizeOfType(c->layout, type)), flags,
                  value);
}

static void check_block(struct sl_cpu_kernel *k, LLVMValueRef inst)
{
    struct sl_compile *c = k->c;
    LLVMValueRef length = LLVMGetOperand(inst, 2);
    LLVMValueRef size = LLVMBuildZExtOrBitCast(c->builder, length, sl_int_type(c, 64), "");
    for (unsigned operand = 0; operand < (LLVMIsAMemSetInst(inst) ? 1U : 2U); operand++) {
        LLVMValueRef checked = check_operand(k, inst, operand, size, SL_ACCESS_BLOCK | (operand ? 0 : SL_ACCESS_WRITES),
                                             sl_const_i64(c, 0));
        length = LLVMBuildSelect(c->builder, LLVMBuildIsNull(c->builder, checked, ""),
                                 LLVMConstNull(LLVMTypeOf(length)), length, "");
    }
    LLVMSetOperand(inst, 2, length);
}

static void check_instruction(struct sl_cpu_kernel *k, LLVMValueRef function, LLVMValueRef inst)
{
    struct sl_compile *c = k->c;
    LLVMTypeRef nothing = LLVMVoidTypeInContext(c->context);
    enum sl_primitive primitive = sl_primitive_of(inst);
    if (sl_address_operand(inst) >= 0 && !sl_reads_arguments(k, inst))
        check_access(k, inst);
    else if (LLVMIsAMemIntrinsic(inst))
        check_block(k, inst);
    else if (sl_is_barrier(inst))
        sl_build_host_call(c, "sl_host_check_barrier", nothing, SL_VALUES(build_place(c, inst), build_item(c)));
    else if (LLVMIsAReturnInst(inst) && function == k->function)
        sl_build_host_call(c, "sl_host_check_barrier", nothing,
                           SL_VALUES(LLVMConstNull(sl_pointer_type(c)), build_item(c)));
    else if (primitive == SL_PRIMITIVE_SUB_GROUP_BARRIER || sl_is_collective(primitive))
        sl_build_host_call(c, "sl_host_check_sub_group_barrier", nothing,
                           SL_VALUES(sl_build_primitive(c, SL_PRIMITIVE_SUB_GROUP_ID, NULL, 0), build_item(c)));
    else if (LLVMIsAGetElementPtrInst(inst))
        LLVMGEPSetNoWrapFlags(inst, 0);
}

void sl_insert_checks(struct sl_cpu_kernel *k)
{
    sl_foreach_function(function, k->c->module) {
        sl_foreach_instruction(inst, function) {
            LLVMPositionBuilderBefore(k->c->builder, inst);
            check_instruction(k, function, inst);
        }
    }
}
