/* Solves members a pack at a time, with one in each lane. */
#ifndef MPS_SOLVE_KRYLOV_KERNELS_BY_MEMBERS_H
#define MPS_SOLVE_KRYLOV_KERNELS_BY_MEMBERS_H

#include "solve/krylov/kernels/resident_job.h"

enum {
    /* Threads claim up to a tile of lanes at a time. */
    MOST_CLAIM = MPS_TILE_BYTES / sizeof(scalar),
    /* Picking a pack's members out of a tile costs about this many iterations, and saves about half
     * of those that packs of neighbours would spend idle. */
    SORTING_ITERATIONS = 2,
    SAMPLED_ROWS = 16, /* for a guess at difficulty: more guess better, and cost more */
    ROWS_AHEAD = 16    /* that copies fetch: about the latency of memory */
};

/* Rows of an operand lie far apart, where the processor's own prefetching does not follow. */
KERNEL_INLINE void fetch_ahead(const scalar *from, int64_t stride, selection chosen) {
    const int lines = chosen.is_run ? 1 : MPS_TILE_BYTES / MPS_CACHE_LINE;
    for (int line = 0; line < lines; line++)
        pack_prefetch(from,
                      ROWS_AHEAD * stride + line * (int64_t)(MPS_CACHE_LINE / sizeof(scalar)));
}

static void copy_rows_in(const mps_operand *v, int64_t rows, selection chosen, pack *to) {
    const int64_t stride = v->row_stride, member_stride = v->member_stride;
    const scalar *from = operand_at(v, 0, 0, chosen.first);
    int32_t picked[PACK_LANES] = {0};
    memcpy(picked, chosen.lanes, (size_t)chosen.count * sizeof *picked);
    for (int64_t row = 0; row < rows; row++, from += stride) {
        fetch_ahead(from, stride, chosen);
        to[row] = chosen.is_run ? load_members(from, member_stride, chosen.count)
                                : pack_gather(from, picked, 1, PACK_LANES);
    }
}

static void copy_matrix_in(const resident_job *job, selection chosen, pack *values) {
    const mps_entries *a = job->a;
    const plain_values plain = plain_entries_of(a, chosen.first, chosen.count);
    if (plain.first && !a->rows.entries) {
        const mps_operand entries = {(void *)plain.first, plain.stride, 0, 1};
        chosen.first = 0;
        copy_rows_in(&entries, job->items, chosen, values);
        return;
    }
    for (int64_t item = 0; item < job->items; item++) {
        const int64_t entry = entry_of_item(&a->rows, item);
        values[item] = chosen.is_run ? operator_entry(a, entry, chosen.first, chosen.count)
                                     : pack_gather(plain.first + entry * plain.stride, chosen.lanes,
                                                   1, PACK_LANES);
    }
}

static void copy_in(const schedule *s, const resident_job *job, selection chosen, pack *copy) {
    const mps_round *round = job->round;
    copy_rows_in(&round->b, job->lines, chosen, part_of(s, copy, COPY_B));
    copy_rows_in(&round->x, job->lines, chosen, part_of(s, copy, COPY_X));
    if (round->diagonal.data)
        copy_rows_in(&round->diagonal, job->lines, chosen, part_of(s, copy, COPY_DIAGONAL));
    copy_matrix_in(job, chosen, part_of(s, copy, COPY_VALUES));
}

static void copy_out(const mps_round *round, selection chosen, const pack *x) {
    for (int64_t row = 0; row < round->rows; row++) {
        scalar *to = operand_at(&round->x, row, 0, chosen.first);
        if (chosen.is_run)
            pack_store(to, x[row], chosen.count);
        for (int lane = 0; !chosen.is_run && lane < PACK_LANES; lane++)
            to[chosen.lanes[lane]] = ((const scalar *)&x[row])[lane];
    }
}

static void solve_selected(schedule *s, const resident_job *job, selection chosen, pack *copy) {
    if (!any_is_open(job->round, chosen) || mps_watch_has_cancelled(job->watch))
        return;
    copy_in(s, job, chosen, copy);
    solve_copy(s, job, chosen, copy);
    copy_out(job->round, chosen, part_of(s, copy, COPY_X));
}

/* A pack iterates until its last member is done, so members of like difficulty belong together.
 * The guess at it is the size of a few rows after preconditioning: the less a diagonal dominates,
 * the more iterations. */
static void sort_by_difficulty(const resident_job *job, int64_t first, int count, int32_t *order) {
    const mps_round *round = job->round;
    const mps_rows *rows = &job->a->rows;
    const int64_t step = mps_ceil_div(round->rows, SAMPLED_ROWS) | 1;
    real keys[MOST_CLAIM];
    for (int lane = 0; lane < count; lane += PACK_LANES) {
        pack key = pack_zero();
        for (step_at at = {step / 2, 0, first + lane, PACK_LANES}; at.row < round->rows;
             at.row += step) {
            const pack weight = pack_magnitude(round_diagonal(round, at));
            for (int64_t item = rows->offsets[at.row]; item < rows->offsets[at.row + 1]; item++) {
                const pack a =
                    operator_entry(job->a, entry_of_item(rows, item), at.member, at.count);
                key = pack_add(key, pack_mul_real(pack_magnitude(a), weight));
            }
        }
        for (int k = 0; k < PACK_LANES; k++)
            keys[lane + k] = lane_of(key, k);
    }
    for (int lane = 0; lane < count; lane++) {
        int place = lane;
        for (; place > 0 && keys[order[place - 1]] > keys[lane]; place--)
            order[place] = order[place - 1];
        order[place] = lane;
    }
}

/* Whether these members, as packs of neighbours, would idle for long enough to be worth sorting. */
static bool is_uneven(const int32_t *iterations, int count) {
    int64_t idle = 0;
    for (int first = 0; first + PACK_LANES <= count; first += PACK_LANES) {
        int64_t most = 0;
        for (int lane = first; lane < first + PACK_LANES; lane++) {
            most = mps_max(most, iterations[lane]);
            idle -= iterations[lane];
        }
        idle += most * PACK_LANES;
    }
    return idle > (int64_t)2 * SORTING_ITERATIONS * count;
}

static void solve_by_members(schedule *s, const resident_job *job, int64_t first, int count,
                             bool sorts, pack *copy) {
    int32_t order[MOST_CLAIM];
    sorts = sorts && count > PACK_LANES && count % PACK_LANES == 0 &&
            plain_entries_of(job->a, first, count).first;
    for (int lane = 0; lane < count; lane++)
        order[lane] = lane;
    if (sorts)
        sort_by_difficulty(job, first, count, order);
    for (int lane = 0; lane < count; lane += PACK_LANES) {
        const selection chosen = {sorts ? first : first + lane, sorts ? order + lane : order,
                                  (int)mps_min(PACK_LANES, count - lane), !sorts};
        solve_selected(s, job, chosen, copy);
    }
}

#endif
