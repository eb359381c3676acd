/* Which refinement runs a work-item depends on timing, so all must round alike. This uses the kernel's leave to fuse
 * operations before the refinements part ways, and then withdraws every freedom that could change a result's bits. */
#include "compiler/cpu/kernel.h"

static bool has_opcode(LLVMValueRef value, LLVMOpcode opcode)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == opcode;
}

static bool may_contract(LLVMValueRef inst)
{
    return LLVMGetFastMathFlags(inst) & LLVMFastMathAllowContract;
}

static bool is_fusable_product(LLVMValueRef value, LLVMValueRef sum)
{
    return has_opcode(value, LLVMFMul) && may_contract(value) && !LLVMGetNextUse(LLVMGetFirstUse(value)) &&
           LLVMGetInstructionParent(value) == LLVMGetInstructionParent(sum);
}

static void fuse(struct sl_compile *c, LLVMValueRef sum)
{
    unsigned side = !is_fusable_product(LLVMGetOperand(sum, 0), sum);
    LLVMValueRef product = LLVMGetOperand(sum, side);
    if (!is_fusable_product(product, sum))
        return;
    LLVMValueRef operands[] = {LLVMGetOperand(product, 0), LLVMGetOperand(product, 1), LLVMGetOperand(sum, !side)};
    if (has_opcode(sum, LLVMFSub))
        operands[side ? 0 : 2] = LLVMBuildFNeg(c->builder, operands[side ? 0 : 2], "");
    sl_replace_instruction(sum, sl_build_simple_intrinsic(c, "llvm.fmuladd", operands, SL_COUNT(operands)));
    LLVMInstructionEraseFromParent(product);
}

/* LLVM would fuse it where the operands turn out to be constants. */
static void take_apart(struct sl_compile *c, LLVMValueRef call)
{
    LLVMValueRef product = LLVMBuildFMul(c->builder, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), "");
    sl_replace_instruction(call, LLVMBuildFAdd(c->builder, product, LLVMGetOperand(call, 2), ""));
}

/* NULL for an instruction whose flags cannot change a result that is a number. */
static LLVMValueRef build_without_flags(struct sl_compile *c, LLVMValueRef inst)
{
    unsigned count = sl_value_operand_count(inst);
    LLVMValueRef operands[3] = {0};
    if (LLVMIsAPHINode(inst) || count > SL_COUNT(operands))
        return NULL;
    for (unsigned i = 0; i < count; i++)
        operands[i] = LLVMGetOperand(inst, i);
    if (LLVMIsABinaryOperator(inst))
        return LLVMBuildBinOp(c->builder, LLVMGetInstructionOpcode(inst), operands[0], operands[1], "");
    if (LLVMIsASelectInst(inst))
        return LLVMBuildSelect(c->builder, operands[0], operands[1], operands[2], "");
    if (has_opcode(inst, LLVMFNeg))
        return LLVMBuildFNeg(c->builder, operands[0], "");
    return LLVMIsAIntrinsicInst(inst) ? sl_build_call(c, LLVMGetCalledValue(inst), operands, count) : NULL;
}

/* The C API can add flags to an instruction, but not take any away. */
static void withdraw_freedoms(struct sl_compile *c, LLVMValueRef inst)
{
    LLVMFastMathFlags flags = LLVMCanValueUseFastMathFlags(inst) ? LLVMGetFastMathFlags(inst) : 0;
    LLVMFastMathFlags kept = flags & (LLVMFastMathNoNaNs | LLVMFastMathNoInfs);
    LLVMPositionBuilderBefore(c->builder, inst);
    LLVMValueRef plain = flags == kept ? NULL : build_without_flags(c, inst);
    if (LLVMIsAInstruction(plain))
        LLVMSetFastMathFlags(plain, kept);
    if (plain)
        sl_replace_instruction(inst, plain);
}

void sl_settle_rounding(struct sl_cpu_kernel *k)
{
    struct sl_compile *c = k->c;
    sl_foreach_function(function, c->module) {
        sl_foreach_instruction(inst, function) {
            LLVMPositionBuilderBefore(c->builder, inst);
            if (!k->isa.fuses && sl_calls_intrinsic(inst, "llvm.fmuladd."))
                take_apart(c, inst);
            else if (k->isa.fuses && (has_opcode(inst, LLVMFAdd) || has_opcode(inst, LLVMFSub)) && may_contract(inst))
                fuse(c, inst);
        }
        sl_foreach_instruction(inst, function)
            withdraw_freedoms(c, inst);
    }
}