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
            if (LLVMCanValueUseFastMathFlags(inst))
                LLVMSetFastMathFlags(inst, LLVMGetFastMathFlags(inst) & (LLVMFastMathNoNaNs | LLVMFastMathNoInfs));
    }
}
