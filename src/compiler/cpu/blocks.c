/* Neighbouring fields at addresses with no pattern, such as a float4 at a computed index. One access for each lane
 * moves all the fields, and a transposition sorts them: far cheaper than a gather or scatter for each field. */
#include "compiler/cpu/widen.h"

enum { LOOK_AHEAD = 64 /* instructions */ };

/* Alternates the elements of one half of each block of `a` and `b`. */
static LLVMValueRef interleave_halves(struct sl_compile *c, LLVMValueRef a, LLVMValueRef b, unsigned block,
                                      unsigned half)
{
    unsigned lanes = sl_lane_count(a);
    int64_t indices[SL_MAX_LANES];
    for (unsigned i = 0; i < lanes; i++)
        indices[i] = i % 2 * lanes + i / block * block + half * block / 2 + i % block / 2;
    return sl_build_permute(c, a, b, indices, lanes);
}

/* Transposes each square that the rows' blocks of `count` elements form. */
static void transpose(struct sl_compile *c, LLVMValueRef *rows, unsigned count)
{
    for (unsigned width = 1; width < count; width *= 2) {
        LLVMValueRef mixed[SL_BLOCK_BYTES];
        for (unsigned row = 0; row < count; row++)
            mixed[row] = interleave_halves(c, rows[row / 2], rows[row / 2 + count / 2], count, row % 2);
        for (unsigned row = 0; row < count; row++)
            rows[row] = mixed[row];
    }
}

void sl_load_blocks(struct sl_compile *c, LLVMTypeRef block, const LLVMValueRef *addresses, unsigned lanes,
                    LLVMValueRef *fields)
{
    unsigned count = LLVMGetVectorSize(block);
    for (unsigned row = 0; row < count; row++) {
        LLVMValueRef pieces[SL_MAX_LANES];
        for (unsigned lane = row; lane < lanes; lane += count)
            pieces[lane / count] = sl_build_load(c, block, addresses[lane], 1);
        fields[row] = sl_build_concat(c, pieces, lanes / count);
    }
    transpose(c, fields, count);
}

struct sl_addresses sl_spill_addresses(struct sl_widener *w, LLVMValueRef address)
{
    struct sl_compile *c = w->c;
    struct sl_addresses spilled = {0};
    LLVMValueRef lanes;
    if (sl_mask_is_full(w) && sl_build_indexed(w, address, &spilled.indexed))
        lanes = spilled.indexed.indices;
    else
        lanes = sl_build_blend(w, sl_lanes(w, address), sl_build_broadcast(c, sl_build_harmless_address(w), w->lanes));
    if (!w->address_slot) {
        w->address_slot = sl_build_slot(c, LLVMArrayType2(sl_pointer_type(c), w->lanes));
        LLVMSetAlignment(w->address_slot, SL_SLOT_ALIGNMENT);
    }
    sl_build_store(c, lanes, w->address_slot, SL_SLOT_ALIGNMENT);
    return spilled;
}

LLVMValueRef sl_load_address(struct sl_widener *w, const struct sl_addresses *spilled, LLVMValueRef lane)
{
    struct sl_compile *c = w->c;
    LLVMTypeRef type = spilled->indexed.base ? sl_int_type(c, 32) : sl_pointer_type(c);
    LLVMValueRef loaded =
        LLVMBuildLoad2(c->builder, type, sl_build_element_address(c, type, w->address_slot, lane), "");
    /* Loading a lane back is cheaper than extracting it, which LLVM would do instead. */
    LLVMSetVolatile(loaded, true);
    if (!spilled->indexed.base)
        return loaded;
    return sl_build_element_address(c, sl_int_type(c, 8 * spilled->indexed.scale), spilled->indexed.base, loaded);
}

static LLVMValueRef address_of(LLVMValueRef access)
{
    return LLVMGetOperand(access, sl_address_operand(access));
}

static LLVMTypeRef type_of(LLVMValueRef access)
{
    return LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
}

static bool is_plain_like(const struct sl_widener *w, LLVMValueRef inst, LLVMValueRef first)
{
    return LLVMGetInstructionOpcode(inst) == LLVMGetInstructionOpcode(first) && !LLVMGetVolatile(inst) &&
           LLVMGetOrdering(inst) == LLVMAtomicOrderingNotAtomic && sl_fills_vectors(w->c, type_of(inst)) &&
           !sl_is_pointer(type_of(inst)) &&
           LLVMStoreSizeOfType(w->c->layout, type_of(inst)) == LLVMStoreSizeOfType(w->c->layout, type_of(first));
}

/* The accesses that follow `first` in the code and in memory: as many as fit a block, and a power of two. */
static unsigned find_fields(struct sl_widener *w, LLVMValueRef first, LLVMValueRef *fields)
{
    if (!is_plain_like(w, first, first))
        return 0;
    uint64_t size = LLVMStoreSizeOfType(w->c->layout, type_of(first));
    unsigned most = SL_MIN(SL_BLOCK_BYTES / size, w->lanes);
    unsigned count = 0;
    LLVMValueRef inst = first;
    for (unsigned seen = 0; inst && seen < LOOK_AHEAD && count < most; seen++, inst = LLVMGetNextInstruction(inst)) {
        if (is_plain_like(w, inst, first) &&
            (inst == first || sl_lies_after(w, address_of(inst), address_of(first), count * size)))
            fields[count++] = inst;
        else if (sl_has_effects(inst) || (LLVMIsAStoreInst(first) && LLVMIsALoadInst(inst)))
            break;
    }
    while (!sl_is_power_of_two(count))
        count--;
    return count;
}

LLVMValueRef sl_try_block_load(struct sl_widener *w, LLVMValueRef load)
{
    struct sl_compile *c = w->c;
    LLVMValueRef loads[SL_BLOCK_BYTES];
    unsigned count = find_fields(w, load, loads);
    if (count < 2)
        return NULL;
    sl_remark(c, "transposed: a load of %u fields from addresses with no pattern", count);
    struct sl_addresses spilled = sl_spill_addresses(w, address_of(load));
    LLVMValueRef addresses[SL_MAX_LANES];
    for (unsigned lane = 0; lane < w->lanes; lane++)
        addresses[lane] = sl_load_address(w, &spilled, sl_const_i64(c, lane));
    LLVMValueRef fields[SL_BLOCK_BYTES];
    sl_load_blocks(c, LLVMVectorType(LLVMTypeOf(load), count), addresses, w->lanes, fields);
    for (unsigned i = 1; i < count; i++) {
        sl_set_lanes(w, loads[i],
                     LLVMBuildBitCast(c->builder, fields[i], sl_vector_like(fields[i], LLVMTypeOf(loads[i])), ""));
        sl_wide_of(w, loads[i])->is_done = true;
    }
    return fields[0];
}

static void store_blocks(struct sl_widener *w, const LLVMValueRef *stores, unsigned count)
{
    struct sl_compile *c = w->c;
    sl_remark(c, "transposed: a store of %u fields to addresses with no pattern", count);
    LLVMValueRef rows[SL_BLOCK_BYTES];
    for (unsigned i = 0; i < count; i++)
        rows[i] = LLVMBuildBitCast(c->builder, sl_lanes(w, LLVMGetOperand(stores[i], 0)),
                                   LLVMVectorType(type_of(stores[0]), w->lanes), "");
    transpose(c, rows, count);
    struct sl_addresses spilled = sl_spill_addresses(w, address_of(stores[0]));
    for (unsigned lane = 0; lane < w->lanes; lane++)
        sl_build_store(c, sl_build_slice(c, rows[lane % count], lane - lane % count, count),
                       sl_load_address(w, &spilled, sl_const_i64(c, lane)), 1);
}

bool sl_try_block_store(struct sl_widener *w, LLVMValueRef store)
{
    LLVMValueRef stores[SL_BLOCK_BYTES];
    unsigned count = find_fields(w, w->first_waiting_store ? w->first_waiting_store : store, stores);
    if (count < 2)
        return false;
    bool is_last = store == stores[count - 1];
    w->first_waiting_store = is_last ? NULL : stores[0];
    if (is_last)
        store_blocks(w, stores, count);
    return true;
}
