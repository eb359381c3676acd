/* Instructions that stay scalar: they run once for the gang, or once for each part. */
#include "compiler/cpu/widen.h"

/* A base may belong to an idle lane, for which the program promised nothing. */
static void drop_promises(LLVMValueRef inst)
{
    switch (LLVMGetInstructionOpcode(inst)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
    case LLVMTrunc:
        LLVMSetNSW(inst, false);
        LLVMSetNUW(inst, false);
        break;
    case LLVMLShr:
    case LLVMAShr: LLVMSetExact(inst, false); break;
    case LLVMZExt: LLVMSetNNeg(inst, false); break;
    case LLVMGetElementPtr: LLVMGEPSetNoWrapFlags(inst, 0); break;
    default: break;
    }
}

LLVMValueRef sl_build_safe_address(struct sl_widener *w, LLVMValueRef address, unsigned part)
{
    if (sl_mask_is_full(w))
        return address;
    unsigned lanes = w->shapes.gang.part_lanes;
    LLVMValueRef is_on = sl_build_any(w->c, sl_build_slice(w->c, w->mask, part * lanes, lanes));
    return LLVMBuildSelect(w->c->builder, is_on, address, LLVMGetParam(w->function, SL_PARAMETER_LOCAL), "");
}

static LLVMValueRef build_base(struct sl_widener *w, LLVMValueRef inst, const struct sl_shape *shape, unsigned part)
{
    unsigned count = sl_value_operand_count(inst);
    LLVMValueRef *operands = sl_arena_new(&w->c->arena, LLVMValueRef, count);
    bool takes_bases = shape->stepped && !LLVMIsASelectInst(inst);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        operands[i] =
            takes_bases ? sl_base(w, operand, part) : sl_value_in_lane(w, operand, part * w->shapes.gang.part_lanes);
    }
    if (takes_bases && LLVMGetInstructionOpcode(inst) == LLVMOr && LLVMGetIsDisjoint(inst))
        return LLVMBuildAdd(w->c->builder, operands[0], operands[1], "");
    if (LLVMIsALoadInst(inst) && shape->per_part)
        operands[0] = sl_build_safe_address(w, operands[0], part);

    LLVMValueRef base = sl_build_copy(w->c, inst);
    for (unsigned i = 0; i < count; i++)
        LLVMSetOperand(base, i, operands[i]);
    if (shape->stepped)
        drop_promises(base);
    /* A range or `noundef` need not hold of what an idle part loads. */
    if (shape->per_part)
        sl_drop_metadata(base);
    return base;
}

/* Whether the low bits of the first operand stay within their range from the lowest lane to the highest. */
static LLVMValueRef build_no_wrap(struct sl_widener *w, LLVMValueRef inst, unsigned bits, unsigned part)
{
    LLVMBuilderRef builder = w->c->builder;
    LLVMValueRef operand = LLVMGetOperand(inst, 0);
    struct sl_shape shape = sl_shape_of(&w->shapes, operand);
    struct sl_range range = sl_offset_range(&w->shapes, &shape);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(inst);
    uint64_t bias = opcode == LLVMSExt || opcode == LLVMAShr ? UINT64_C(1) << (bits - 1) : 0;
    uint64_t largest = UINT64_MAX >> (64 - bits);

    LLVMTypeRef type = LLVMTypeOf(operand);
    LLVMValueRef lowest = LLVMBuildAdd(builder, sl_base(w, operand, part), sl_const_int(type, range.least + bias), "");
    lowest = LLVMBuildAnd(builder, lowest, sl_const_int(type, largest), "");
    LLVMValueRef fits =
        LLVMBuildICmp(builder, LLVMIntULE, lowest, sl_const_int(type, largest - (range.most - range.least)), "");
    /* The base of an idle part may be poison. */
    return shape.per_part ? LLVMBuildFreeze(builder, fits, "") : fits;
}

static LLVMValueRef build_guard(struct sl_widener *w, LLVMValueRef inst, const struct sl_shape *shape)
{
    LLVMValueRef guard = NULL;
    for (unsigned i = 0; i < sl_value_operand_count(inst); i++)
        guard = sl_build_both(w->c, guard, sl_guard(w, LLVMGetOperand(inst, i)));
    for (unsigned part = 0; shape->guard_bits && part < sl_base_count(w, shape); part++)
        guard = sl_build_both(w->c, guard, build_no_wrap(w, inst, shape->guard_bits, part));
    return guard;
}

void sl_build_bases(struct sl_widener *w, LLVMValueRef inst)
{
    struct sl_shape shape = sl_shape_of(&w->shapes, inst);
    struct sl_wide *wide = sl_wide_of(w, inst);
    wide->bases = sl_arena_new(&w->c->arena, LLVMValueRef, sl_base_count(w, &shape));
    for (unsigned part = 0; part < sl_base_count(w, &shape); part++)
        wide->bases[part] = build_base(w, inst, &shape, part);
    if (sl_is_guarded(&shape))
        wide->guard = build_guard(w, inst, &shape);
}
