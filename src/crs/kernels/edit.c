/* Sums, diagonals, scalings and Dirichlet rows, on any stored form. */
#include "crs/kernels/edit.h"
#include "crs/kernels/input.h"
#include "mpvector/operand.h"

/* How far ahead the host asks for values: about the latency of its memory. */
enum {
    SCATTERED_AHEAD = 16,
    SLOTS_AHEAD = 48
};

/* The slots that share the search for a member's lane. On the host they must stay in L1. */
enum {
    GATHERED_SLOTS = PACK_LANES == 1 ? 1 : 16
};

/* The slot that stores an entry, or a negative number if its mirror image is stored instead. */
KERNEL_INLINE int64_t own_slot(const mps_edit *job, int64_t entry) {
    return job->a.slot_of ? job->a.slot_of[entry] : entry;
}

/* slot = term + beta slot */
KERNEL_INLINE void update_slot(const mps_edit *job, int64_t slot, step_at at, pack term) {
    if (!mps_factor_equals(&job->beta, 0))
        term = factor_madd(factor_read(&job->beta, at),
                           slot_load(&job->a, slot, at.member, at.count), term);
    slot_store(&job->a, slot, at.member, term, at.count);
}

/* The entry of x that goes into a slot, or -1. */
KERNEL_INLINE int64_t entry_for(const mps_edit *job, int64_t slot) {
    const int64_t place = job->pairs ? job->pairs[slot].lower : slot;
    return job->map ? job->map[place] : place;
}

KERNEL_INLINE void add_body(const mps_edit *job, int64_t slot, int64_t member, int count) {
    const step_at at = {0, 0, member, count};
    const int64_t entry = entry_for(job, slot);
    if (entry < 0 && mps_factor_equals(&job->beta, 1))
        return;
    const bool is_plain =
        PACK_LANES > 1 && entry >= 0 && job->x.members > 1 && !job->x.terms && !job->x.slot_of;
    if (is_plain)
        slot_prefetch(&job->x, entry_for(job, mps_min(slot + SCATTERED_AHEAD, job->a.slots - 1)),
                      member);
    const pack x = pack_conj_if(is_plain ? slot_load(&job->x, entry, member, count)
                                         : input_entry(&job->x, entry, member, count),
                                job->conjugates);
    update_slot(job, slot, at, entry < 0 ? x : factor_times(factor_read(&job->alpha, at), x));
}
MPS_LANES_KERNEL(add, mps_edit)

/* Both matrices store this variant's scalars. */
KERNEL_INLINE void gather_runs_body(const mps_edit *job, int64_t run, int64_t member, int count) {
    const int64_t first = run * GATHERED_SLOTS, end = mps_min(first + GATHERED_SLOTS, job->a.slots);
    for (int lane = 0; lane < count; lane++) {
        const mps_lane from = mps_values_lane(&job->x, job->map[member + lane]);
        const mps_lane to = mps_values_lane(&job->a, member + lane);
        const scalar *source = (const scalar *)job->x.data + from.offset;
        scalar *target = (scalar *)job->a.data + to.offset;
        for (int64_t slot = first; slot < end; slot++) {
            if (PACK_LANES > 1)
                pack_prefetch(source, (slot + GATHERED_SLOTS) * from.stride);
            target[slot * to.stride] = source[slot * from.stride];
        }
    }
}
MPS_LANES_KERNEL(gather_runs, mps_edit)

static mps_status gather(mps_context *context, mps_lanes shape, const mps_edit *job) {
    shape.rows = mps_ceil_div(shape.rows, GATHERED_SLOTS);
    return gather_runs(context, shape, job);
}

/* Diagonal entries are too unevenly spaced for the host's prefetchers. */
KERNEL_INLINE void fetch_later_diagonal(const mps_edit *job, int64_t row, int64_t member) {
    const int64_t later = row + SCATTERED_AHEAD;
    if (PACK_LANES > 1 && later < mps_min(job->csr.rows, job->csr.columns) &&
        job->map[later] >= 0 && !job->a.terms && member < job->a.members)
        slot_prefetch(&job->a, own_slot(job, job->map[later]), member);
}

KERNEL_INLINE void get_diagonal_body(const mps_edit *job, int64_t row, int64_t member, int count) {
    const step_at at = {row, 0, member, count};
    fetch_later_diagonal(job, row, member);
    operand_write(&job->left, at, input_entry(&job->a, job->map[row], member, count));
}
MPS_LANES_KERNEL(get_diagonal, mps_edit)

KERNEL_INLINE void set_diagonal_body(const mps_edit *job, int64_t row, int64_t member, int count) {
    const step_at at = {row, 0, member, count};
    fetch_later_diagonal(job, row, member);
    update_slot(job, own_slot(job, job->map[row]), at, factor_read(&job->alpha, at));
}
MPS_LANES_KERNEL(set_diagonal, mps_edit)

KERNEL_INLINE void scale_sides_body(const mps_edit *job, int64_t row, int64_t member, int count) {
    step_at at = {row, 0, member, count};
    const pack left = job->left.data ? operand_read(&job->left, at) : pack_zero();
    const int64_t end = job->csr.row_offsets[row + 1];
    for (int64_t entry = job->csr.row_offsets[row]; entry < end; entry++) {
        const int64_t slot = own_slot(job, entry);
        if (slot < 0)
            return;
        slot_prefetch(&job->a, slot + SLOTS_AHEAD, member);
        pack value = slot_load(&job->a, slot, member, count);
        at.row = job->csr.column_indices[entry];
        if (job->left.data)
            value = pack_mul(left, value);
        if (job->right.data)
            value = pack_mul(value, operand_read(&job->right, at));
        slot_store(&job->a, slot, member, value, count);
    }
}
MPS_LANES_KERNEL(scale_sides, mps_edit)

/* b_i = g_i in a fixed row. Where columns are cleared too, b_i -= sum of a_ij g_j in the others. */
KERNEL_INLINE void fix_rhs_body(const mps_edit *job, int64_t row, int64_t member, int count) {
    for (int64_t column = 0; column < job->columns; column++) {
        const step_at at = {row, column, member, count};
        step_at given = {job->map[row], column, member, count};
        if (given.row >= 0) {
            operand_write(&job->right, at,
                          job->left.data ? operand_read(&job->left, given) : pack_zero());
            continue;
        }
        if (!job->keeps_symmetry || !job->left.data)
            return;
        pack b = operand_read(&job->right, at);
        for (int64_t entry = job->csr.row_offsets[row]; entry < job->csr.row_offsets[row + 1];
             entry++) {
            given.row = job->map[job->csr.column_indices[entry]];
            if (given.row >= 0)
                b = factor_madd(pack_neg(operand_read(&job->left, given)),
                                input_entry(&job->a, entry, member, count), b);
        }
        operand_write(&job->right, at, b);
    }
}
MPS_LANES_KERNEL(fix_rhs, mps_edit)

KERNEL_INLINE void fix_rows_body(const mps_edit *job, int64_t row, int64_t member, int count) {
    const bool is_fixed = job->map[row] >= 0;
    if (!is_fixed && !job->keeps_symmetry)
        return;
    for (int64_t entry = job->csr.row_offsets[row]; entry < job->csr.row_offsets[row + 1];
         entry++) {
        const int32_t column = job->csr.column_indices[entry];
        if ((is_fixed || job->map[column] >= 0) && own_slot(job, entry) >= 0)
            slot_store(&job->a, own_slot(job, entry), member, pack_real(column == row), count);
    }
}
MPS_LANES_KERNEL(fix_rows, mps_edit)

MPS_KERNEL_TABLE(mps_edit_kernels) = {add,         gather,  get_diagonal, set_diagonal,
                                      scale_sides, fix_rhs, fix_rows};
