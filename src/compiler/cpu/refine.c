/* What the driver's tuner may vary. Integer arguments that stay the same from launch to launch become constants:
 * divisions turn into multiplications, short loops unroll, and strides are known. */
#include "compiler/cpu/shape.h"

enum { WORD_BYTES = sizeof(uint32_t), DEEPEST = 3 };

static bool is_id(LLVMValueRef function)
{
    enum sl_primitive primitive = sl_primitive_of(function);
    return primitive == SL_PRIMITIVE_GLOBAL_ID || primitive == SL_PRIMITIVE_LOCAL_ID ||
           primitive == SL_PRIMITIVE_GROUP_ID;
}

/* Kernels written for warps use such accesses in place of barriers, and need the width that they first worked with. */
static bool has_volatile_local_access(const struct sl_cpu_kernel *k)
{
    sl_foreach_instruction(inst, k->function)
        if ((LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst)) && LLVMGetVolatile(inst) &&
            sl_memory_of(k, LLVMGetOperand(inst, sl_address_operand(inst))) & SL_MEMORY_LOCAL)
            return true;
    return false;
}

bool sl_may_refine(const struct sl_cpu_kernel *k)
{
    const struct sl_compile *c = k->c;
    return !k->isa.one_lane && !(c->build_flags & (SL_BUILD_UNOPTIMIZED | SL_BUILD_DEBUG_INFO)) &&
           !(c->kernel->flags & (SL_KERNEL_USES_PRINTF | SL_KERNEL_USES_DEVICE_BARRIER)) && sl_calls_any(c, is_id) &&
           !has_volatile_local_access(k);
}

/* False unless the pointer leads to a constant place among the arguments. */
static bool find_offset(const struct sl_cpu_kernel *k, LLVMValueRef pointer, uint64_t *offset)
{
    for (*offset = 0; LLVMIsAGetElementPtrInst(pointer); pointer = LLVMGetOperand(pointer, 0)) {
        unsigned count;
        struct sl_gep_term *terms = sl_gep_terms(k->c, pointer, &count);
        for (unsigned i = 0; i < count; i++) {
            if (terms[i].index && !LLVMIsAConstantInt(terms[i].index))
                return false;
            *offset += terms[i].bytes * (terms[i].index ? (uint64_t)LLVMConstIntGetSExtValue(terms[i].index) : 1);
        }
    }
    return pointer == LLVMGetParam(k->function, 0);
}

/* A pointer inside a struct is often loaded as an integer. */
static bool becomes_pointer(LLVMValueRef value, unsigned depth)
{
    sl_foreach_use(use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAIntToPtrInst(user) || (depth && sl_integer_bits(user) == 64 && sl_is_integer(LLVMTypeOf(user)) &&
                                          becomes_pointer(user, depth - 1)))
            return true;
    }
    return false;
}

bool sl_fix_arguments(struct sl_cpu_kernel *k)
{
    const struct sl_refinement *refinement = &k->c->refinement;
    uint64_t room = SL_MIN(k->c->kernel->argument_bytes, sizeof refinement->words);
    bool changed = false;
    sl_foreach_instruction(inst, k->function) {
        uint64_t offset;
        if (!LLVMIsALoadInst(inst) || !sl_is_integer(LLVMTypeOf(inst)) || !sl_integer_bits(inst) ||
            !find_offset(k, LLVMGetOperand(inst, 0), &offset) || becomes_pointer(inst, DEEPEST))
            continue;
        uint64_t size = LLVMStoreSizeOfType(k->c->layout, LLVMTypeOf(inst));
        if (offset >= room || sl_align_up(offset + size, WORD_BYTES) > room)
            continue;
        uint64_t words = (UINT64_C(2) << (offset + size - 1) / WORD_BYTES) - (UINT64_C(1) << offset / WORD_BYTES);
        k->leeway.words |= words;
        if (words & ~refinement->fixed_words)
            continue;
        uint64_t value = 0;
        memcpy(&value, (const char *)refinement->words + offset, size);
        sl_replace_instruction(inst, sl_const_int(LLVMTypeOf(inst), value));
        changed = true;
    }
    return changed;
}
