/* Solves members one at a time, with their rows in the lanes. That needs a cache only a pack's
 * share as large, and no lane waits for a slower member. Several are copied together, since they
 * share cache lines. */
#ifndef MPS_SOLVE_KRYLOV_KERNELS_BY_ROWS_H
#define MPS_SOLVE_KRYLOV_KERNELS_BY_ROWS_H

#include "solve/krylov/kernels/resident_job.h"

enum {
    SQUARES_AHEAD = 4 /* that copies fetch: about the latency of memory */
};

/* The members [first, first + count), whose copies are `pitch` packs apart. */
typedef struct spread {
    int64_t first, pitch;
    int count;
} spread;

KERNEL_INLINE void store_square(pack *square, spread members, pack *to) {
    transpose_packs(square);
    KERNEL_UNROLL
    for (int member = 0; member < PACK_LANES; member++)
        if (member < members.count)
            to[member * members.pitch] = square[member];
}

/* Lane l of each member's pack i comes from row rows[i][l] of v, or is zero if that is negative. */
static void spread_rows(const mps_operand *v, const int32_t *rows, int64_t packs, spread members,
                        pack *to) {
    const scalar *from = operand_at(v, 0, 0, members.first);
    const int64_t stride = v->row_stride, member_stride = v->member_stride;
    for (int64_t i = 0; i < packs; i++, rows += PACK_LANES) {
        const int32_t *later = rows + (i + SQUARES_AHEAD < packs ? SQUARES_AHEAD * PACK_LANES : 0);
        pack square[PACK_LANES];
        KERNEL_UNROLL
        for (int lane = 0; lane < PACK_LANES; lane++) {
            pack_prefetch(from, later[lane] * stride);
            square[lane] = rows[lane] < 0 ? pack_zero()
                                          : load_members(from + rows[lane] * stride, member_stride,
                                                         members.count);
        }
        store_square(square, members, to + i);
    }
}

static void spread_values(const resident_job *job, spread members, pack *to) {
    const int32_t *entry = job->sliced->entries;
    const plain_values plain = plain_entries_of(job->a, members.first, members.count);
    if (plain.first) {
        const mps_operand values = {(void *)plain.first, plain.stride, 0, 1};
        members.first = 0;
        spread_rows(&values, entry, job->items, members, to);
        return;
    }
    for (int64_t item = 0; item < job->items; item++) {
        pack square[PACK_LANES];
        for (int lane = 0; lane < PACK_LANES; lane++, entry++)
            square[lane] = *entry < 0
                               ? pack_zero()
                               : operator_entry(job->a, *entry, members.first, members.count);
        store_square(square, members, to + item);
    }
}

static void spread_system(const schedule *s, const resident_job *job, spread members, pack *copy) {
    const mps_round *round = job->round;
    const int32_t *order = job->sliced->order;
    spread_rows(&round->b, order, job->lines, members, part_of(s, copy, COPY_B));
    spread_rows(&round->x, order, job->lines, members, part_of(s, copy, COPY_X));
    if (round->diagonal.data)
        spread_rows(&round->diagonal, order, job->lines, members, part_of(s, copy, COPY_DIAGONAL));
    spread_values(job, members, part_of(s, copy, COPY_VALUES));
}

static void collect_x(const resident_job *job, spread members, const pack *x) {
    const int32_t *row = job->sliced->order;
    for (int64_t line = 0; line < job->lines; line++) {
        pack square[PACK_LANES];
        KERNEL_UNROLL
        for (int member = 0; member < PACK_LANES; member++)
            square[member] = x[member < members.count ? line + member * members.pitch : line];
        transpose_packs(square);
        for (int lane = 0; lane < PACK_LANES; lane++, row++)
            if (*row >= 0)
                pack_store(operand_at(&job->round->x, *row, 0, members.first), square[lane],
                           members.count);
    }
}

/* All lanes of a pack stand for the same system. */
static void solve_by_rows(schedule *s, const resident_job *job, int64_t first, int count,
                          pack *copies) {
    static const int32_t same[PACK_LANES] = {0};
    const spread members = {first, copy_packs(job->lines, job->items), count};
    bool is_copied = false;
    for (int member = 0; member < count && !mps_watch_has_cancelled(job->watch); member++) {
        const selection chosen = {first + member, same, PACK_LANES, false};
        if (!any_is_open(job->round, chosen))
            continue;
        if (!is_copied)
            spread_system(s, job, members, copies);
        is_copied = true;
        solve_copy(s, job, chosen, copies + member * members.pitch);
    }
    if (is_copied)
        collect_x(job, members, part_of(s, copies, COPY_X));
}

#endif
