/* Accesses to a[i] and a[i + 1] share one address, with an offset in the instruction.
 *
 * LLVM cannot do this for a 32-bit index from SPIR-V before 1.4, which does not say that the sum never wraps. But if
 * it wrapped, the two accesses would lie almost 2^32 elements apart in one allocation, and the variant knows that none
 * is so large. */
#include "compiler/ptx/ptx.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TERMS = 6, FARTHEST_NEIGHBOUR = 1 << 16, MOST_LEADERS = 32 };
_Static_assert(UINT32_MAX - FARTHEST_NEIGHBOUR > SL_LARGE_ALLOCATION, "no wrap");

/* array[extension(sum of terms + constant)] */
struct access {
    LLVMValueRef address;
    uint32_t constant;
    struct family {
        LLVMValueRef array;
        LLVMTypeRef element;
        LLVMValueRef terms[MOST_TERMS]; /* by falling address */
        uint32_t term_count;
        LLVMOpcode extension;
    } family;
};

static bool add_terms(struct access *access, LLVMValueRef value, int depth)
{
    struct family *family = &access->family;
    if (LLVMIsAConstantInt(value)) {
        access->constant += LLVMConstIntGetZExtValue(value);
        return true;
    }
    LLVMOpcode opcode = LLVMIsABinaryOperator(value) ? LLVMGetInstructionOpcode(value) : 0;
    if (depth < MOST_TERMS && (opcode == LLVMAdd || (opcode == LLVMOr && LLVMGetIsDisjoint(value))))
        return add_terms(access, LLVMGetOperand(value, 0), depth + 1) &&
               add_terms(access, LLVMGetOperand(value, 1), depth + 1);
    if (family->term_count == MOST_TERMS)
        return false;
    uint32_t place = family->term_count++;
    for (; place && (uintptr_t)family->terms[place - 1] < (uintptr_t)value; place--)
        family->terms[place] = family->terms[place - 1];
    family->terms[place] = value;
    return true;
}

static bool describe(const struct sl_compile *c, LLVMValueRef address, struct access *access)
{
    if (!LLVMIsAGetElementPtrInst(address) || LLVMGetNumOperands(address) != 2 ||
        LLVMGetPointerAddressSpace(LLVMTypeOf(address)) != SL_PTX_GLOBAL_SPACE)
        return false;
    LLVMValueRef index = LLVMGetOperand(address, 1);
    if ((!LLVMIsASExtInst(index) && !LLVMIsAZExtInst(index)) ||
        LLVMTypeOf(LLVMGetOperand(index, 0)) != sl_int_type(c, 32))
        return false;
    *access = (struct access){.address = address,
                              .family = {.array = LLVMGetOperand(address, 0),
                                         .element = LLVMGetGEPSourceElementType(address),
                                         .extension = LLVMGetInstructionOpcode(index)}};
    return add_terms(access, LLVMGetOperand(index, 0), 0);
}

/* NULL if the two are no neighbours. */
static LLVMValueRef address_from(struct sl_compile *c, const struct access *leader, const struct access *access)
{
    int64_t distance = (int32_t)(access->constant - leader->constant);
    if (memcmp(&leader->family, &access->family, sizeof access->family) != 0 || llabs(distance) > FARTHEST_NEIGHBOUR)
        return NULL;
    return LLVMBuildGEP2(c->builder, access->family.element, leader->address, SL_VALUES(sl_const_i64(c, distance)), "");
}

static void share_in_block(struct sl_compile *c, LLVMBasicBlockRef block)
{
    struct access leaders[MOST_LEADERS], access;
    size_t count = 0;
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block); inst; inst = LLVMGetNextInstruction(inst)) {
        unsigned operand = LLVMIsAStoreInst(inst) ? 1 : 0;
        if ((!LLVMIsALoadInst(inst) && !LLVMIsAStoreInst(inst)) || !describe(c, LLVMGetOperand(inst, operand), &access))
            continue;
        LLVMPositionBuilderBefore(c->builder, inst);
        LLVMValueRef shared = NULL;
        for (size_t i = 0; i < SL_MIN(count, MOST_LEADERS) && !shared; i++)
            shared = address_from(c, &leaders[i], &access);
        if (shared)
            LLVMSetOperand(inst, operand, shared);
        else
            leaders[count++ % MOST_LEADERS] = access;
    }
}

/* LLVM's NVPTX target makes the same step for simple sums, and takes `inbounds` as its proof. */
static void forbid_sharing(struct sl_compile *c)
{
    sl_foreach_function(function, c->module)
        sl_foreach_instruction(inst, function)
            if (LLVMIsAGetElementPtrInst(inst))
                LLVMGEPSetNoWrapFlags(inst, 0);
}

void sl_ptx_share_neighbours_addresses(struct sl_ptx *p)
{
    if (!(p->c->variant.flags & SL_VARIANT_SMALL_ALLOCATIONS)) {
        forbid_sharing(p->c);
        return;
    }
    sl_foreach_block(block, p->entry)
        share_in_block(p->c, block);
}
