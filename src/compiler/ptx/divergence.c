/* Which blocks may run with only a part of a sub-group.
 *
 * A value varies if it depends on the work-item. A branch on such a value makes every block divergent that it can reach
 * before its immediate post-dominator, and all that those blocks compute varies. When in doubt, a block is divergent.
 */
#include "compiler/ptx/ptx.h"

struct node {
    LLVMBasicBlockRef block; /* NULL for the function's exit */
    SL_ARRAY(struct node *) successors, predecessors;
    struct node *post_dominator;
    size_t order;            /* from 1, in a post-order of the reversed graph; 0 if it never reaches the exit */
    const struct node *fork; /* the last one whose region was found to hold this node */
};

struct analysis {
    struct sl_compile *c;
    struct sl_map nodes;
    SL_ARRAY(struct node *) post_order;
    struct sl_map varying;
    SL_ARRAY(LLVMValueRef) work;
    struct sl_map divergent;
};

static void connect(struct analysis *a, struct node *from, struct node *to)
{
    sl_array_push(&a->c->arena, &from->successors, to);
    sl_array_push(&a->c->arena, &to->predecessors, from);
}

static struct node *build_graph(struct analysis *a, LLVMValueRef function)
{
    struct node *exit = sl_arena_new(&a->c->arena, struct node, 1);
    sl_foreach_block(block, function) {
        struct node *node = sl_arena_new(&a->c->arena, struct node, 1);
        node->block = block;
        sl_map_set(&a->c->arena, &a->nodes, block, node);
    }
    sl_foreach_block(block, function) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        struct node *node = sl_map_get(&a->nodes, block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
            connect(a, node, sl_map_get(&a->nodes, LLVMGetSuccessor(terminator, i)));
        if (!node->successors.count)
            connect(a, node, exit);
    }
    return exit;
}

static void number_nodes(struct analysis *a, struct node *node)
{
    node->order = SIZE_MAX;
    sl_foreach(predecessor, &node->predecessors)
        if (!(*predecessor)->order)
            number_nodes(a, *predecessor);
    sl_array_push(&a->c->arena, &a->post_order, node);
    node->order = a->post_order.count;
}

static struct node *common_post_dominator(struct node *a, struct node *b)
{
    while (a && a != b) {
        if (a->order < b->order)
            a = a->post_dominator;
        else
            b = b->post_dominator;
    }
    return b;
}

/* Cooper, Harvey and Kennedy's iteration, on the reversed graph. */
static void find_post_dominators(struct analysis *a, struct node *exit)
{
    number_nodes(a, exit);
    exit->post_dominator = exit;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = a->post_order.count - 1; i-- > 0;) {
            struct node *node = a->post_order.items[i], *common = NULL;
            sl_foreach(successor, &node->successors)
                if ((*successor)->post_dominator)
                    common = common_post_dominator(common, *successor);
            changed |= common != node->post_dominator;
            node->post_dominator = common;
        }
    }
}

static void mark_varying(struct analysis *a, LLVMValueRef inst)
{
    if (sl_map_get(&a->varying, inst))
        return;
    sl_map_set(&a->c->arena, &a->varying, inst, inst);
    sl_array_push(&a->c->arena, &a->work, inst);
}

static void mark_region(struct analysis *a, const struct node *fork, struct node *from)
{
    sl_foreach(successor, &from->successors) {
        struct node *node = *successor;
        if (node->fork == fork || !node->block)
            continue;
        node->fork = fork;
        if (node == fork->post_dominator) {
            sl_foreach_phi(phi, node->block)
                mark_varying(a, phi);
            continue;
        }
        sl_map_set(&a->c->arena, &a->divergent, node->block, node);
        for (LLVMValueRef inst = LLVMGetFirstInstruction(node->block); inst; inst = LLVMGetNextInstruction(inst))
            if (!LLVMIsATerminatorInst(inst))
                mark_varying(a, inst);
        mark_region(a, fork, node);
    }
}

static bool varies_by_itself(LLVMValueRef inst)
{
    switch (sl_primitive_of(inst)) {
    case SL_PRIMITIVE_GLOBAL_SIZE:
    case SL_PRIMITIVE_GLOBAL_OFFSET:
    case SL_PRIMITIVE_GROUP_SIZE:
    case SL_PRIMITIVE_GROUP_ID:
    case SL_PRIMITIVE_GROUP_COUNT:
    case SL_PRIMITIVE_SUB_GROUP_ID: return false;
    default: break;
    }
    if (LLVMIsACallInst(inst)) {
        LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(inst));
        return !callee || !LLVMGetIntrinsicID(callee);
    }
    if (LLVMIsALoadInst(inst))
        return LLVMGetVolatile(inst) || LLVMGetOrdering(inst) != LLVMAtomicOrderingNotAtomic;
    return LLVMIsAAllocaInst(inst) || LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst);
}

struct sl_map sl_ptx_find_divergent_blocks(struct sl_compile *c, LLVMValueRef function)
{
    struct analysis a = {.c = c};
    find_post_dominators(&a, build_graph(&a, function));
    sl_foreach_instruction(inst, function)
        if (varies_by_itself(inst))
            mark_varying(&a, inst);

    while (a.work.count) {
        LLVMValueRef inst = a.work.items[--a.work.count];
        sl_foreach_use(use, inst)
            mark_varying(&a, LLVMGetUser(use));
        if (LLVMIsATerminatorInst(inst)) {
            struct node *fork = sl_map_get(&a.nodes, LLVMGetInstructionParent(inst));
            mark_region(&a, fork, fork);
        }
    }
    return a.divergent;
}
