/* What a kernel needs of the device. One that could never be launched is refused when its module is built. */
#include "compiler/lower/frontend.h"
#include "compiler/ptx/ptx.h"
#include "compiler/request.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { FRAME_ALIGNMENT = 8, RETURN_ADDRESS_BYTES = 8, REGISTER_BYTES = 4 };

static uint64_t private_limit(const struct sl_target *target)
{
    uint32_t limit = target->max_private_memory;
    return limit && limit < SL_PTX_MAX_PRIVATE_BYTES ? limit : SL_PTX_MAX_PRIVATE_BYTES;
}

static uint64_t private_bytes(const struct sl_compile *c, LLVMValueRef function)
{
    uint64_t end = 0;
    sl_foreach_instruction(inst, function)
        if (LLVMIsAAllocaInst(inst))
            end = sl_align_up(end, LLVMGetAlignment(inst)) + LLVMABISizeOfType(c->layout, LLVMGetAllocatedType(inst));
    return end;
}

void sl_ptx_check_private_memory(const struct sl_ptx *p)
{
    struct sl_compile *c = p->c;
    uint64_t deepest = 0;
    sl_foreach_function(function, c->module)
        if (function != p->entry)
            deepest = SL_MAX(deepest, private_bytes(c, function));
    uint64_t needed = private_bytes(c, p->entry) + deepest;
    if (needed > private_limit(c->target))
        sl_fail(c,
                "the kernel \"%s\" needs %" PRIu64 " bytes of private memory; the device has %" PRIu64
                " for a work-item",
                c->kernel->name, needed, private_limit(c->target));
}

/* ---- Recursion */

struct liveness {
    struct sl_compile *c;
    LLVMValueRef value;
    struct sl_map searched; /* for each block, the last value that was followed to its end */
};

/* Whether a call lies on some way from the value's definition to just after `inst`. */
static bool outlives_call(struct liveness *l, LLVMValueRef inst, LLVMBasicBlockRef block)
{
    for (; inst; inst = LLVMGetPreviousInstruction(inst)) {
        if (inst == l->value)
            return false;
        if (sl_ptx_calls_defined_function(inst))
            return true;
    }
    sl_foreach_use(use, LLVMBasicBlockAsValue(block)) {
        LLVMBasicBlockRef from = LLVMGetInstructionParent(LLVMGetUser(use));
        if (sl_map_get(&l->searched, from) == l->value)
            continue;
        sl_map_set(&l->c->arena, &l->searched, from, l->value);
        if (outlives_call(l, LLVMGetLastInstruction(from), from))
            return true;
    }
    return false;
}

static uint64_t saved_bytes(struct liveness *l, LLVMValueRef value)
{
    l->value = value;
    sl_foreach_use(use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        bool is_saved = false;
        for (unsigned i = 0; LLVMIsAPHINode(user) && i < LLVMCountIncoming(user); i++) {
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(user, i);
            is_saved |= LLVMGetIncomingValue(user, i) == value && outlives_call(l, LLVMGetLastInstruction(from), from);
        }
        if (is_saved || (!LLVMIsAPHINode(user) &&
                         outlives_call(l, LLVMGetPreviousInstruction(user), LLVMGetInstructionParent(user))))
            return sl_align_up(LLVMABISizeOfType(l->c->layout, LLVMTypeOf(value)), REGISTER_BYTES);
    }
    return 0;
}

/* Only NVIDIA's assembler knows a frame's size. It holds private memory, the registers that outlive a call, and a few
 * of the assembler's own. */
static uint64_t estimate_frame(struct sl_compile *c, LLVMValueRef function)
{
    enum { SPARE_BYTES = 16 };
    struct liveness l = {.c = c};
    uint64_t saved = RETURN_ADDRESS_BYTES;
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        saved += saved_bytes(&l, LLVMGetParam(function, i));
    bool calls = false;
    sl_foreach_instruction(inst, function) {
        saved += saved_bytes(&l, inst);
        calls |= sl_ptx_calls_defined_function(inst);
    }
    return calls ? sl_align_up(private_bytes(c, function) + saved + saved / 4 + SPARE_BYTES, FRAME_ALIGNMENT) : 0;
}

uint64_t sl_ptx_estimate_recursive_frame(const struct sl_ptx *p)
{
    uint64_t largest = 0;
    sl_foreach_function(function, p->c->module)
        if (p->c->recurses && function != p->entry && !LLVMIsDeclaration(function))
            largest = SL_MAX(largest, estimate_frame(p->c, function));
    return largest;
}

/* ---- The check of a module */

/* The front end's figure counts every variable, even those that end up in registers. Only compiling tells. */
static void check_by_compiling(struct sl_compile *c, const struct sl_linked_program *program, uint32_t index)
{
    struct sl_variant variant = {0};
    memcpy(variant.group_size, sl_linked_program_info(program)->kernels[index].required_group_size,
           sizeof variant.group_size);
    struct sl_compile trial;
    sl_compile_init(&trial, c->target, c->build_flags);
    char failure[512] = "";
    if (!sl_answer_compile(&trial, program, index, &variant, false))
        snprintf(failure, sizeof failure, "%s", trial.failure);
    sl_compile_finish(&trial);
    if (*failure)
        sl_fail(c, "%s", failure);
}

void sl_ptx_check_kernels(struct sl_compile *c, const struct sl_linked_program *program)
{
    const struct sl_program_info *info = sl_linked_program_info(program);
    for (uint32_t i = 0; i < info->kernel_count; i++) {
        const struct sl_kernel_info *kernel = &info->kernels[i];
        const uint32_t *size = kernel->required_group_size;
        if (kernel->argument_bytes > SL_PTX_MAX_ARGUMENT_BYTES)
            sl_fail(c, "the arguments of the kernel \"%s\" take %u bytes; the device allows %d", kernel->name,
                    kernel->argument_bytes, SL_PTX_MAX_ARGUMENT_BYTES);
        if (size[2] > SL_PTX_MAX_GROUP_DEPTH ||
            (uint64_t)size[0] * size[1] > c->target->max_group_size / SL_MAX(size[2], 1))
            sl_fail(c,
                    "the kernel \"%s\" requires groups of %u x %u x %u; the device allows %u work-items, and %d in z",
                    kernel->name, size[0], size[1], size[2], c->target->max_group_size, SL_PTX_MAX_GROUP_DEPTH);
        if (kernel->private_memory_bytes > private_limit(c->target) && !info->import_count)
            check_by_compiling(c, program, i);
    }
}
