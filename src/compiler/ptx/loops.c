/* Finding loops, and choosing how far to unroll them. */
#include "compiler/ptx/ptx.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { SHORT_LOOP = 32, ARITHMETIC_UNROLL_COUNT = 8 };

struct back_edge {
    LLVMBasicBlockRef latch, header;
};

struct search {
    struct sl_compile *c;
    struct sl_map entered, left;
    SL_ARRAY(struct back_edge) edges;
};

static void visit(struct search *s, LLVMBasicBlockRef block)
{
    sl_map_set(&s->c->arena, &s->entered, block, block);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
        LLVMBasicBlockRef successor = LLVMGetSuccessor(terminator, i);
        if (!sl_map_get(&s->entered, successor))
            visit(s, successor);
        else if (!sl_map_get(&s->left, successor))
            sl_array_push(&s->c->arena, &s->edges, (struct back_edge){block, successor});
    }
    sl_map_set(&s->c->arena, &s->left, block, block);
}

static struct search find_back_edges(const struct sl_ptx *p)
{
    struct search s = {.c = p->c};
    visit(&s, LLVMGetEntryBasicBlock(p->entry));
    return s;
}

bool sl_ptx_has_loops(const struct sl_ptx *p)
{
    return find_back_edges(p).edges.count;
}

/* Takes the block's instructions from `room`. */
static bool is_short_arithmetic(LLVMBasicBlockRef block, int *room)
{
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block); inst; inst = LLVMGetNextInstruction(inst))
        if (--*room < 0 || LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst) || LLVMIsAAtomicRMWInst(inst) ||
            LLVMIsAAtomicCmpXchgInst(inst) ||
            (LLVMIsACallInst(inst) && LLVMGetTypeKind(LLVMTypeOf(inst)) == LLVMVoidTypeKind))
            return false;
    return true;
}

/* Whether the loop is one chain of blocks that only compute. */
static bool is_arithmetic_loop(struct back_edge edge)
{
    int room = SHORT_LOOP;
    for (LLVMBasicBlockRef block = edge.latch; is_short_arithmetic(block, &room);) {
        if (block == edge.header)
            return true;
        LLVMValueRef branch = sl_ptx_only_way_in(block);
        if (!branch)
            return false;
        block = LLVMGetInstructionParent(branch);
    }
    return false;
}

static void request_unrolling(struct sl_compile *c, LLVMBasicBlockRef latch)
{
    static const char key[] = "llvm.loop.unroll.count";
    LLVMMetadataRef request[] = {LLVMMDStringInContext2(c->context, key, strlen(key)),
                                 LLVMValueAsMetadata(sl_const_i32(c, ARITHMETIC_UNROLL_COUNT))};
    /* A loop's node starts with itself. */
    LLVMMetadataRef members[] = {LLVMTemporaryMDNode(c->context, NULL, 0),
                                 LLVMMDNodeInContext2(c->context, request, 2)};
    LLVMMetadataRef node = LLVMMDNodeInContext2(c->context, members, SL_COUNT(members));
    LLVMMetadataReplaceAllUsesWith(members[0], node);
    unsigned kind = LLVMGetMDKindIDInContext(c->context, "llvm.loop", strlen("llvm.loop"));
    LLVMSetMetadata(LLVMGetBasicBlockTerminator(latch), kind, LLVMMetadataAsValue(c->context, node));
}

/* Other loops are unrolled four times. More would leave short loops over memory, whose lengths differ from lane to
 * lane, mostly in their remainder. */
void sl_ptx_unroll_arithmetic_loops(struct sl_ptx *p)
{
    struct search s = find_back_edges(p);
    sl_foreach(edge, &s.edges)
        if (is_arithmetic_loop(*edge))
            request_unrolling(p->c, edge->latch);
}

LLVMValueRef sl_ptx_only_way_in(LLVMBasicBlockRef block)
{
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
    return use && !LLVMGetNextUse(use) ? LLVMIsABranchInst(LLVMGetUser(use)) : NULL;
}
