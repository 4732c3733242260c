/* One worker's share of a level of a program. The host and the GPU differ only in who the workers
 * are, and in how they wait for each other between levels. */
#ifndef MPS_SOLVE_DIRECT_KERNELS_LEVELS_H
#define MPS_SOLVE_DIRECT_KERNELS_LEVELS_H

#include "mpvector/operand.h"
#include "solve/direct/kernels/programs.h"
#include "solve/direct/kernels/reader.h"
#include "solve/direct/kernels/tasks.h"

enum {
#ifdef __CUDACC__
    COPIES_AT_ONCE = sizeof(scalar) > 8 ? 4 : 8 /* loads in flight */
#else
    COPIES_AT_ONCE = 1
#endif
};

/* The host asks for a copy's inputs and outputs so many items ahead, as they lie too far apart for
 * the processor to guess. */
enum {
    COPIES_AHEAD = 32
};

/* Worker `index` of `workers`, on one pack of a unit. */
typedef struct worker {
    int index, workers;
    int64_t first, column; /* the pack's first member in the factors */
    slots factors, unknowns;
    int64_t member; /* that of its first live lane in the operands, or -1 if none is live */
    /* The live lanes, if they lead the pack and are neighbours in the operands too. Otherwise 0,
     * and copies go lane by lane. */
    int count;
    /* Memory would idle during the tasks, so each asks for so many entries of the next pack. */
    int fetches;
    const scalar *next;
    int64_t next_stride;
} worker;

/* The member in the operands of one of the factors' members, or -1 if the job leaves it out. */
KERNEL_INLINE int64_t operand_member(const mps_lu_job *job, int64_t column, int64_t m) {
    const int64_t member = m < job->members ? job->origin + (job->list ? job->list[m] : m) : -1;
    if (member < 0 || member >= job->operand_members)
        return -1;
    return !job->status || job->status[column * job->pitch + member] == MPS_RUNNING ? member : -1;
}

/* Whether members [m, m + count) are all in the job, and neighbours in the operands. */
KERNEL_INLINE bool is_all_live(const mps_lu_job *job, int64_t column, int64_t m, int count) {
    const int64_t member = job->origin + m;
    if (job->list || m + count > job->members || member < 0 ||
        member + count > job->operand_members)
        return false;
    int32_t others = 0;
    for (int k = 0; job->status && k < count; k++)
        others |= job->status[column * job->pitch + member + k] ^ MPS_RUNNING;
    return others == 0;
}

KERNEL_INLINE worker worker_on(const mps_lu_job *job, int64_t unit, int lane, int width,
                               bool is_shared, int index, int workers) {
    const int64_t column = unit < job->tiles ? 0 : unit / job->tiles;
    const int64_t tile = unit - column * job->tiles;
    const int lanes = (int)mps_min(width, PACK_LANES);
    worker me = {index,
                 workers,
                 tile * width + lane,
                 column,
                 {(scalar *)job->factors + tile * job->slots * width + lane, width, lanes},
                 {(scalar *)job->unknowns + unit * job->rows * width + lane, width, lanes},
                 -1,
                 0,
                 0,
                 NULL,
                 0};
    if (is_shared) {
        const slots shared = {(scalar *)job->factors, 1, 0};
        me.factors = shared;
    }
    if (PACK_LANES > 1 && is_all_live(job, column, me.first, lanes)) {
        me.member = job->origin + me.first;
        me.count = lanes;
        return me;
    }
    for (int k = 0; k < lanes; k++) {
        const int64_t member = operand_member(job, column, me.first + k);
        if (member < 0)
            continue;
        me.member = me.member < 0 ? member : me.member;
        me.count = me.count == k && member == me.member + k ? k + 1 : 0;
    }
    return me;
}

/* Tasks first, first + step, ... before `end`. A GPU's workers take turns, and the host's threads
 * take a stretch each. */
typedef struct turns {
    int64_t first, end;
    int step;
} turns;

KERNEL_INLINE turns turns_of(const worker *me, int64_t begin, int64_t end) {
    turns mine = {begin + me->index, end, me->workers};
#ifndef __CUDACC__
    if (me->workers > 1) {
        mine.first = begin + mps_part_begin(end - begin, me->workers, me->index);
        mine.end = begin + mps_part_begin(end - begin, me->workers, me->index + 1);
    }
    mine.step = 1;
#endif
    return mine;
}

/* The k-th turn from `first`, or `first` again past the end: no branch then parts the loads. */
KERNEL_INLINE int64_t turn_or_first(turns mine, int64_t first, int k) {
    return first + k * mine.step < mine.end ? first + k * mine.step : first;
}

KERNEL_INLINE void copy_entries(const mps_lu_job *job, const worker *me, const reader *matrix,
                                bool is_plain, int batch) {
    const turns mine = turns_of(me, 0, job->entries);
    for (int64_t first = mine.first; first < mine.end; first += batch * mine.step) {
        pack value[COPIES_AT_ONCE];
        int32_t target[COPIES_AT_ONCE];
        const int64_t ahead = mps_min(first + COPIES_AHEAD, mine.end - 1);
        if (is_plain)
            pack_prefetch(matrix->plain.first, ahead * matrix->plain.stride);
        pack_prefetch(me->factors.data, (int64_t)job->targets[ahead] * me->factors.width);
        KERNEL_UNROLL
        for (int k = 0; k < batch; k++) {
            value[k] = reader_get(matrix, is_plain, turn_or_first(mine, first, k));
            target[k] = job->targets[turn_or_first(mine, first, k)];
        }
        KERNEL_UNROLL
        for (int k = 0; k < batch; k++)
            slot_put(me->factors, target[k], value[k]);
    }
}

KERNEL_INLINE void load_matrix(const mps_lu_job *job, const worker *me) {
    const reader matrix = reader_open(&job->values, me->member, me->count);
    if (matrix.plain.first)
        copy_entries(job, me, &matrix, true, COPIES_AT_ONCE);
    else
        copy_entries(job, me, &matrix, false, 1);
    const turns mine = turns_of(me, job->entries, job->slots);
    for (int64_t k = mine.first; k < mine.end; k += mine.step)
        slot_put(me->factors, job->targets[k], pack_zero());
}

/* Copies b to the unknowns or, `outward`, those to x. A^H x = b is A^T conj(x) = conj(b). */
KERNEL_INLINE void copy_unknowns(const mps_lu_job *job, const worker *me, bool outward) {
    const turns mine = turns_of(me, 0, job->rows);
    const mps_operand *v = outward ? &job->x : &job->b;
    scalar *vector = operand_at(v, 0, me->column, me->member);
    const int32_t *rows = outward ? job->x_rows : job->b_rows;
    for (int64_t first = mine.first; first < mine.end; first += COPIES_AT_ONCE * mine.step) {
        pack value[COPIES_AT_ONCE];
        scalar *at[COPIES_AT_ONCE];
        const int32_t ahead = rows[mps_min(first + COPIES_AHEAD, mine.end - 1)];
        pack_prefetch(vector, ahead * v->row_stride);
        KERNEL_UNROLL
        for (int k = 0; k < COPIES_AT_ONCE; k++) {
            const int64_t pivot = turn_or_first(mine, first, k);
            at[k] = vector + rows[pivot] * v->row_stride;
            value[k] = outward ? slot_get(me->unknowns, pivot)
                               : load_members(at[k], v->member_stride, me->count);
        }
        KERNEL_UNROLL
        for (int k = 0; k < COPIES_AT_ONCE; k++) {
            if (first + k * mine.step >= mine.end)
                break;
            pack copy = pack_conj_if(value[k], job->conjugates);
            if (outward && job->adds)
                copy = pack_add(load_members(at[k], v->member_stride, me->count), copy);
            if (outward)
                store_members(at[k], v->member_stride, copy, me->count);
            else
                slot_put(me->unknowns, first + k * mine.step, copy);
        }
    }
}

typedef enum copy_kind {
    COPY_MATRIX,
    COPY_B,
    COPY_X
} copy_kind;

KERNEL_INLINE void copy_pack(const mps_lu_job *job, const worker *me, copy_kind kind) {
    if (kind == COPY_MATRIX)
        load_matrix(job, me);
    else
        copy_unknowns(job, me, kind == COPY_X);
}

/* Dead lanes take a live lane's inputs, so that no stray number slows the arithmetic. */
KERNEL_OUTLINE void copy_lanes(const mps_lu_job *job, worker me, copy_kind kind) {
    for (int lane = 0; lane < me.unknowns.count; lane++) {
        const int64_t member = operand_member(job, me.column, me.first + lane);
        worker one = me;
        one.member = member < 0 ? me.member : member;
        one.count = one.factors.count = one.unknowns.count = 1;
        (kind == COPY_MATRIX ? &one.factors : &one.unknowns)->data += lane;
        if (member >= 0 || kind != COPY_X)
            copy_pack(job, &one, kind);
    }
}

KERNEL_INLINE void copy_level(const mps_lu_job *job, const worker *me, copy_kind kind) {
    if (PACK_LANES == 1 || me->count > 0)
        copy_pack(job, me, kind);
    else
        copy_lanes(job, *me, kind);
}

KERNEL_INLINE void fetch_ahead(const worker *me, int64_t task) {
    for (int k = 0; k < me->fetches; k++)
        pack_prefetch(me->next, (task * me->fetches + k) * me->next_stride);
}

KERNEL_INLINE void run_sums(const mps_lu_program *program, int32_t first_level, int32_t end_level,
                            const worker *me, slots y) {
    const turns mine =
        turns_of(me, program->levels[first_level].sum, program->levels[end_level].sum);
    for (int64_t task = mine.first; task < mine.end; task += mine.step) {
        if (!program->patches)
            fetch_ahead(me, task);
        run_sum(program->sums[task], program->terms, me->factors, y);
    }
}

KERNEL_INLINE void run_patches(const mps_lu_program *program, int32_t level, const worker *me) {
    const turns mine = turns_of(me, program->levels[level].patch, program->levels[level + 1].patch);
    for (int64_t task = mine.first; task < mine.end; task += mine.step) {
        fetch_ahead(me, task);
        run_patch(program->patches[task], program->runs, me->factors);
    }
}

#endif
