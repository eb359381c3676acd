/* Accesses to a[i] and a[i + 1] share one address, with an offset in the instruction. And the address of
 * a[(y + 1) * n + x] is one step from that of a[y * n + x].
 *
 * LLVM cannot do this for a 32-bit index from SPIR-V before 1.4, which does not say that the sum never wraps. But if
 * it wrapped, the two accesses would lie almost 2^32 elements apart in one allocation, and the variant knows that none
 * is so large. */
#include "compiler/ptx/ptx.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TERMS = 6, FARTHEST_NEIGHBOUR = 1 << 16, MOST_LEADERS = 48 };
_Static_assert(UINT32_MAX - 2 * FARTHEST_NEIGHBOUR > SL_LARGE_ALLOCATION, "no wrap");

/* A value, or the product of two. */
struct term {
    uintptr_t greater, lesser;
};

/* array[extension(sum of terms + constant + steps * stride)] */
struct access {
    LLVMValueRef address;
    uint32_t constant, steps;
    LLVMValueRef stride;
    struct access *earlier; /* the next leader, whose address is known wherever this one's is */
    bool is_skippable;      /* its address is computed before a branch that may go around the access */
    bool has_followers, is_secured;
    struct family {
        LLVMValueRef array;
        LLVMTypeRef element;
        struct term terms[MOST_TERMS]; /* sorted */
        uint32_t term_count;
        LLVMOpcode extension;
    } family;
};

static bool is_sum(LLVMValueRef value)
{
    LLVMOpcode opcode = LLVMIsABinaryOperator(value) ? LLVMGetInstructionOpcode(value) : 0;
    return opcode == LLVMAdd || (opcode == LLVMOr && LLVMGetIsDisjoint(value));
}

static bool add_term(struct family *family, LLVMValueRef a, LLVMValueRef b)
{
    struct term term = {SL_MAX((uintptr_t)a, (uintptr_t)b), SL_MIN((uintptr_t)a, (uintptr_t)b)};
    if (family->term_count == MOST_TERMS)
        return false;
    uint32_t place = family->term_count++;
    for (; place && memcmp(&family->terms[place - 1], &term, sizeof term) < 0; place--)
        family->terms[place] = family->terms[place - 1];
    family->terms[place] = term;
    return true;
}

static bool add_product(struct access *access, LLVMValueRef product)
{
    LLVMValueRef factors[] = {LLVMGetOperand(product, 0), LLVMGetOperand(product, 1)};
    for (int i = 0; i < 2 && !access->stride; i++) {
        if (is_sum(factors[i]) && LLVMIsAConstantInt(LLVMGetOperand(factors[i], 1))) {
            access->steps = LLVMConstIntGetZExtValue(LLVMGetOperand(factors[i], 1));
            access->stride = factors[!i];
            factors[i] = LLVMGetOperand(factors[i], 0);
        }
    }
    return add_term(&access->family, factors[0], factors[1]);
}

static bool add_terms(struct access *access, LLVMValueRef value, int depth)
{
    if (LLVMIsAConstantInt(value)) {
        access->constant += LLVMConstIntGetZExtValue(value);
        return true;
    }
    if (depth < MOST_TERMS && is_sum(value))
        return add_terms(access, LLVMGetOperand(value, 0), depth + 1) &&
               add_terms(access, LLVMGetOperand(value, 1), depth + 1);
    if (LLVMIsABinaryOperator(value) && LLVMGetInstructionOpcode(value) == LLVMMul)
        return add_product(access, value);
    return add_term(&access->family, value, NULL);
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

static bool are_related(const struct access *a, const struct access *b)
{
    return memcmp(&a->family, &b->family, sizeof a->family) == 0 &&
           (!a->stride || !b->stride || a->stride == b->stride);
}

/* An allocation has fewer than 2^31 elements only if they are larger than a byte. */
static bool has_wide_elements(const struct sl_compile *c, const struct access *access)
{
    return LLVMABISizeOfType(c->layout, access->family.element) > 1;
}

/* Each gives the elements from the leader to the access, or NULL if it does not apply. A leader that was skipped may
 * have any index, but a signed one wraps only near 2^31, which is too far from the array's start. */
static LLVMValueRef constant_distance(struct sl_compile *c, const struct access *leader, const struct access *access)
{
    int64_t distance = (int32_t)(access->constant - leader->constant);
    if (leader->steps != access->steps || llabs(distance) > FARTHEST_NEIGHBOUR ||
        (leader->is_skippable && (access->family.extension != LLVMSExt || !has_wide_elements(c, access))))
        return NULL;
    return sl_const_i64(c, distance);
}

static LLVMValueRef strided_distance(struct sl_compile *c, const struct access *leader, const struct access *access)
{
    if (leader->constant != access->constant || access->steps - leader->steps != 1 || leader->is_skippable ||
        !has_wide_elements(c, access))
        return NULL;
    return LLVMBuildSExt(c->builder, access->stride ? access->stride : leader->stride, sl_int_type(c, 64), "");
}

typedef LLVMValueRef distance_function(struct sl_compile *c, const struct access *leader, const struct access *access);

static bool derive_address(struct sl_compile *c, struct access *leader, struct access *access,
                           distance_function *find_distance)
{
    for (int i = 0; leader && i < MOST_LEADERS; i++, leader = leader->earlier) {
        LLVMValueRef distance = are_related(leader, access) ? find_distance(c, leader, access) : NULL;
        if (distance) {
            leader->has_followers = true;
            access->address =
                LLVMBuildGEP2(c->builder, access->family.element, leader->address, SL_VALUES(distance), "");
            return true;
        }
    }
    return false;
}

/* `leaders` has the latest of each block. */
static void add_leader(struct sl_compile *c, struct sl_map *leaders, LLVMBasicBlockRef block, struct access access)
{
    struct access *leader = sl_arena_new(&c->arena, struct access, 1);
    *leader = access;
    leader->earlier = sl_map_get(leaders, block);
    sl_map_set(&c->arena, leaders, block, leader);
}

static LLVMBasicBlockRef only_predecessor(LLVMBasicBlockRef block)
{
    LLVMValueRef branch = sl_ptx_only_way_in(block);
    return branch ? LLVMGetInstructionParent(branch) : NULL;
}

/* The block's predecessor, or the start of the `if` that it ends. NULL for anything else. */
static LLVMBasicBlockRef near_dominator(LLVMBasicBlockRef block)
{
    LLVMBasicBlockRef from[2] = {NULL};
    unsigned count = 0;
    sl_foreach_use(use, LLVMBasicBlockAsValue(block)) {
        if (count == SL_COUNT(from))
            return NULL;
        from[count++] = LLVMGetInstructionParent(LLVMGetUser(use));
    }
    if (count < 2 || only_predecessor(from[1]) == from[0])
        return from[0];
    return only_predecessor(from[0]) == from[1] ? from[1] : NULL;
}

static void share_in_block(struct sl_compile *c, struct sl_map *leaders, LLVMBasicBlockRef block)
{
    LLVMBasicBlockRef above = near_dominator(block);
    if (above && sl_map_get(leaders, above))
        sl_map_set(&c->arena, leaders, block, sl_map_get(leaders, above));
    struct access access;
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block); inst; inst = LLVMGetNextInstruction(inst)) {
        unsigned operand = LLVMIsAStoreInst(inst) ? 1 : 0;
        if ((!LLVMIsALoadInst(inst) && !LLVMIsAStoreInst(inst)) || !describe(c, LLVMGetOperand(inst, operand), &access))
            continue;
        LLVMPositionBuilderBefore(c->builder, inst);
        if (!derive_address(c, sl_map_get(leaders, block), &access, constant_distance)) {
            derive_address(c, sl_map_get(leaders, block), &access, strided_distance);
            add_leader(c, leaders, block, access);
            access.is_skippable = true;
            if (LLVMGetInstructionParent(access.address) == above)
                add_leader(c, leaders, above, access);
        }
        LLVMSetOperand(inst, operand, access.address);
    }
}

/* What LLVM has concluded from a guard, that a sum never wraps or never carries and so may be an `or`, does not hold
 * where the access is skipped. */
static void make_plain_sums(struct sl_compile *c, LLVMValueRef value, int depth)
{
    bool is_product = LLVMIsABinaryOperator(value) && LLVMGetInstructionOpcode(value) == LLVMMul;
    if (depth > MOST_TERMS + 1 || (!is_sum(value) && !is_product))
        return;
    for (int i = 0; i < 2; i++)
        make_plain_sums(c, LLVMGetOperand(value, i), depth + 1);
    if (LLVMGetInstructionOpcode(value) == LLVMOr) {
        LLVMPositionBuilderBefore(c->builder, value);
        sl_replace_instruction(value, LLVMBuildAdd(c->builder, LLVMGetOperand(value, 0), LLVMGetOperand(value, 1), ""));
    } else {
        LLVMSetNSW(value, false);
        LLVMSetNUW(value, false);
    }
}

static void secure_skippable_leaders(struct sl_compile *c, struct access *leader)
{
    for (; leader && !leader->is_secured; leader = leader->earlier) {
        if (leader->is_skippable && leader->has_followers)
            make_plain_sums(c, LLVMGetOperand(LLVMGetOperand(leader->address, 1), 0), 0);
        leader->is_secured = true;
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
    /* Brings the addresses of guarded accesses out before their branches. */
    sl_run_passes(p->c, "function(speculative-execution,early-cse)");
    struct sl_map leaders = {0};
    sl_foreach_block(block, p->entry)
        share_in_block(p->c, &leaders, block);
    /* Only now, since the leaders name the instructions that this replaces. */
    sl_foreach_block(block, p->entry)
        secure_skippable_leaders(p->c, sl_map_get(&leaders, block));
}
