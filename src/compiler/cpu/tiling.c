/* Where a step along x is a step from row to row of an array, as in a transposition, the neighbours in y use the same
 * cache lines. A whole row of the range would have pushed those out again. */
#include "compiler/cpu/shape.h"

enum { SHORTEST_ROW = 64 /* elements */ };

static bool multiplies_by_row_length(LLVMValueRef inst)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(inst);
    if (opcode != LLVMMul && opcode != LLVMShl)
        return false;
    if (!LLVMIsAConstantInt(LLVMGetOperand(inst, 1)))
        return opcode == LLVMMul;
    uint64_t constant = sl_integer_bits(inst) ? sl_constant_operand(inst, 1) : 0;
    /* A shift by 32 only extends a sign. */
    return (opcode == LLVMMul ? constant : (uint32_t)(UINT64_C(1) << constant % 64)) >= SHORTEST_ROW;
}

static bool has_second_dimension(LLVMValueRef function)
{
    sl_foreach_instruction(inst, function)
        if (sl_primitive_of(inst) == SL_PRIMITIVE_GLOBAL_ID && sl_constant_operand(inst, 0) == 1)
            return true;
    return false;
}

bool sl_steps_across_rows(const struct sl_shapes *s)
{
    struct sl_cpu_kernel *k = s->kernel;
    sl_value_array work = {0};
    struct sl_map seen = {0};
    sl_foreach_instruction(inst, k->function)
        if (sl_address_operand(inst) >= 0 && !sl_is_in_scratch(k, LLVMGetOperand(inst, sl_address_operand(inst))))
            sl_array_push(&k->c->arena, &work, LLVMGetOperand(inst, sl_address_operand(inst)));
    while (work.count) {
        LLVMValueRef value = work.items[--work.count];
        struct sl_shape shape = sl_shape_of(s, value);
        if ((!shape.varying && !shape.offsets) || sl_address_operand(value) >= 0 || sl_map_get(&seen, value))
            continue;
        if (multiplies_by_row_length(value))
            return has_second_dimension(k->function);
        sl_map_set(&k->c->arena, &seen, value, value);
        for (unsigned i = 0; i < sl_value_operand_count(value); i++)
            sl_array_push(&k->c->arena, &work, LLVMGetOperand(value, i));
    }
    return false;
}
