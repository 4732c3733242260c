/* MPS_STEP_KERNEL on the host. A thread streams through the rows of one panel of members at a time,
 * with the panel's factors and totals in arrays that stay in the cache. */
#ifndef MPS_EXEC_STEP_HOST_H
#define MPS_EXEC_STEP_HOST_H

#include "exec/launch.h"

enum {
    /* The widest panel: longer runs suit the prefetchers, shorter ones the cached arrays. */
    STEP_PANEL_BYTES = 16 << 10,
    STEP_PANEL_PACKS = STEP_PANEL_BYTES / SIMD_BYTES,
    /* The arrays that every row uses share the first cache with the rows themselves. */
    STEP_HOT_PACKS = (24 << 10) / SIMD_BYTES,
    STEP_ROOM_PACKS = 2 * STEP_HOT_PACKS,
    /* Flat rows are joined until they hold this many packs, to hide the latency of the sums. */
    STEP_LEAST_PACKS = 8,
    /* Sums restart after this many rows, so that small terms are not lost against a long total. */
    STEP_BLOCK_ROWS = 512,
    /* With this many panels a thread, whole panels balance the load and rows need no slicing. */
    STEP_PANELS_PER_PART = 4
};

typedef struct step_job {
    const step_plan *plan;
    step_pass pass;
    const void *args;
} step_job;

/* Rows [at.row, row_end) of at.count members. */
typedef struct step_panel {
    step_at at;
    int64_t slice, row_end;
    int fold; /* rows that are taken as one */
    bool live[STEP_PANEL_PACKS];
    pack room[STEP_ROOM_PACKS];
} step_panel;

/* The length of each array in the room: the factors, then the blocks' totals, then the totals. */
MPS_INLINE int step_pitch(step_counts counts) {
    const int arrays = (int)mps_max(1, counts.factors + step_terms(counts));
    return (int)mps_min(STEP_PANEL_PACKS, STEP_HOT_PACKS / arrays);
}

MPS_INLINE pack *step_factor(step_panel *panel, step_counts counts, int factor) {
    return &panel->room[factor * step_pitch(counts)];
}

MPS_INLINE pack *step_block(step_panel *panel, step_counts counts, int term) {
    return step_factor(panel, counts, counts.factors + term);
}

MPS_INLINE pack *step_total(step_panel *panel, step_counts counts, int term) {
    return step_block(panel, counts, step_terms(counts) + term);
}

/* Members are cut into tiles where the shape asks for it, and tiles into panels. */
typedef struct step_cut {
    int64_t tile, width, per_tile, per_column;
} step_cut;

MPS_INLINE step_cut step_cut_of(const mps_step *shape, step_counts counts) {
    const int64_t tile = shape->panel ? mps_min(shape->panel, shape->members) : shape->members;
    const int64_t per_tile = mps_ceil_div(tile, (int64_t)step_pitch(counts) * PACK_LANES);
    return (step_cut){tile, mps_round_up(mps_ceil_div(tile, per_tile), PACK_LANES), per_tile,
                      mps_ceil_div(shape->members, tile) * per_tile};
}

static inline int step_parts(const mps_context *context, const mps_step *shape,
                             step_counts counts) {
    const int64_t scalars = mps_max(shape->rows, 1) * shape->columns * shape->members;
    return mps_host_parts(context, scalars * (counts.loads + 1) * (int64_t)sizeof(scalar));
}

static inline int64_t step_slices(const mps_context *context, const mps_step *shape,
                                  step_counts counts) {
    const int parts = step_parts(context, shape, counts);
    const int64_t panels = shape->columns * step_cut_of(shape, counts).per_column;
    const bool by_panels = panels >= (int64_t)STEP_PANELS_PER_PART * parts || shape->rows < parts;
    return by_panels ? 1 : parts;
}

/* Panel number `index`, counting through members, columns and then slices. It may be empty. */
KERNEL_OUTLINE void step_find(step_panel *panel, const step_plan *plan, const step_cut *cut,
                              int64_t index) {
    const mps_step *shape = &plan->shape;
    const int64_t within = index % cut->per_column;
    const int64_t tile = within / cut->per_tile * cut->tile;
    const int64_t member = tile + within % cut->per_tile * cut->width;
    const int64_t end = mps_min(mps_min(member + cut->width, tile + cut->tile), shape->members);
    panel->slice = index / cut->per_column / shape->columns;
    panel->at =
        (step_at){mps_part_begin(shape->rows, plan->slices, panel->slice),
                  index / cut->per_column % shape->columns, member, (int)mps_max(end - member, 0)};
    panel->row_end = mps_part_begin(shape->rows, plan->slices, panel->slice + 1);
}

MPS_INLINE step_at step_pack_at(const step_panel *panel, int index) {
    const int first = index * PACK_LANES;
    return (step_at){0, panel->at.column, panel->at.member + first,
                     (int)mps_min(PACK_LANES, panel->at.count - first)};
}

/* Joins flat rows into a whole number of packs, and repeats the factors to match. */
KERNEL_OUTLINE void step_fold(step_panel *panel, step_counts counts) {
    const int members = panel->at.count;
    int fold = PACK_LANES / (int)mps_min(members & -members, PACK_LANES);
    while (fold * members < STEP_LEAST_PACKS * PACK_LANES)
        fold *= 2;
    fold = (int)mps_min(fold, panel->row_end - panel->at.row);
    if (fold < 2 || fold * members > step_pitch(counts) * PACK_LANES)
        return;
    panel->fold = fold;
    const int packs = (int)mps_ceil_div((int64_t)fold * members, PACK_LANES);
    memset(panel->live, true, (size_t)packs);
    for (int factor = 0; factor < counts.factors; factor++) {
        scalar *lanes = (scalar *)step_factor(panel, counts, factor);
        for (int done = members; done < packs * PACK_LANES; done *= 2)
            memcpy(lanes + done, lanes,
                   (size_t)mps_min(done, packs * PACK_LANES - done) * sizeof *lanes);
    }
}

/* Total `term` of a pack of members, over the rows that were folded together. */
KERNEL_OUTLINE pack step_unfold(step_panel *panel, step_counts counts, int term, int index) {
    const scalar *lanes = (const scalar *)(step_total(panel, counts, term) + index);
    const int count = step_pack_at(panel, index).count;
    pack total = pack_load(lanes, count);
    for (int row = 1; row < panel->fold; row++)
        total = step_join(counts, term, total, pack_load(&lanes[row * panel->at.count], count));
    return total;
}

/* Calls `begin` for each pack, and returns how many are live. */
KERNEL_INLINE int step_open(step_panel *panel, step_counts counts, step_begin *begin,
                            const void *args) {
    int live = 0;
    for (int index = 0; index * PACK_LANES < panel->at.count; index++) {
        pack factors[STEP_MAX_PACKS];
        for (int factor = 0; factor < counts.factors; factor++)
            factors[factor] = pack_zero();
        panel->live[index] = begin(args, step_pack_at(panel, index), factors);
        live += panel->live[index];
        for (int factor = 0; factor < counts.factors; factor++)
            step_factor(panel, counts, factor)[index] = factors[factor];
    }
    return live;
}

KERNEL_INLINE void step_visit(step_panel *panel, step_counts counts, step_load *load,
                              step_body *body, const void *args, step_at at, int index) {
    pack factors[STEP_MAX_PACKS];
    pack loaded[STEP_MAX_PACKS];
    pack terms[STEP_MAX_TERMS];
    if (!panel->live[index])
        return;
    KERNEL_UNROLL
    for (int factor = 0; factor < counts.factors; factor++)
        factors[factor] = step_factor(panel, counts, factor)[index];
    load(args, at, loaded);
    body(args, at, factors, loaded, terms);
    KERNEL_UNROLL
    for (int term = 0; term < step_terms(counts); term++) {
        pack *block = step_block(panel, counts, term) + index;
        *block = step_join(counts, term, *block,
                           pack_select(mask_first(at.count), terms[term], (pack){0}));
    }
}

/* Moves the block's sums into the totals. */
KERNEL_OUTLINE void step_restart(step_panel *panel, step_counts counts, int packs) {
    for (int term = 0; term < step_terms(counts); term++)
        for (int index = 0; index < packs; index++) {
            pack *total = step_total(panel, counts, term) + index;
            *total = step_join(counts, term, *total, step_block(panel, counts, term)[index]);
            step_block(panel, counts, term)[index] = pack_zero();
        }
}

KERNEL_INLINE void step_sweep(step_panel *panel, step_counts counts, step_load *load,
                              step_body *body, const void *args) {
    const step_at first = panel->at;
    const int fold = panel->fold;
    const int packs = (int)mps_ceil_div((int64_t)fold * first.count, PACK_LANES);
    for (int array = 0; array < 2 * step_terms(counts); array++)
        memset(step_block(panel, counts, array), 0, (size_t)packs * sizeof(pack));
    for (int64_t row = first.row; row < panel->row_end;) {
        const int64_t end = mps_min(row + (int64_t)STEP_BLOCK_ROWS * fold, panel->row_end);
        for (; row < end; row += fold) {
            const int lanes = (int)mps_min(fold, end - row) * first.count;
            step_at at = {row, first.column, first.member, PACK_LANES};
            int index = 0;
            for (; index < lanes / PACK_LANES; index++, at.member += PACK_LANES)
                step_visit(panel, counts, load, body, args, at, index);
            at.count = lanes % PACK_LANES;
            if (at.count)
                step_visit(panel, counts, load, body, args, at, index);
        }
        if (step_terms(counts) > 0)
            step_restart(panel, counts, packs);
    }
}

/* Total `term` of a pack of members, over the slices. */
KERNEL_OUTLINE pack step_join_slices(const step_plan *plan, step_counts counts, int term,
                                     step_at at) {
    pack total = pack_zero();
    for (int64_t slice = 0; slice < plan->slices; slice++)
        total = step_join(counts, term, total,
                          pack_load(step_partial(plan, counts, slice, term, at), at.count));
    return total;
}

/* Passes a panel's totals on, to the partials or to `end`. */
KERNEL_INLINE void step_close(step_panel *panel, const step_job *job, step_counts counts,
                              step_end *end, const void *args) {
    const step_plan *plan = job->plan;
    const bool ends = job->pass == STEP_END || !plan->partials;
    for (int index = 0; index * PACK_LANES < panel->at.count; index++) {
        const step_at at = step_pack_at(panel, index);
        pack totals[STEP_MAX_TERMS];
        for (int term = 0; term < step_terms(counts); term++) {
            totals[term] = job->pass != STEP_ROWS ? step_join_slices(plan, counts, term, at)
                           : panel->live[index]   ? step_unfold(panel, counts, term, index)
                                                  : pack_zero();
            if (!ends)
                pack_store(step_partial(plan, counts, panel->slice, term, at), totals[term],
                           at.count);
        }
        if (ends && panel->live[index])
            end(args, at, totals);
    }
}

KERNEL_INLINE void step_part(const step_job *job, int part, int parts, step_counts counts,
                             step_begin *begin, step_load *load, step_body *body, step_end *end,
                             const void *args) {
    const step_plan *plan = job->plan;
    const step_cut cut = step_cut_of(&plan->shape, counts);
    const int64_t panels =
        cut.per_column * plan->shape.columns * (job->pass == STEP_ROWS ? plan->slices : 1);
    const int64_t last = mps_part_begin(panels, parts, part + 1);
    step_panel panel;
    for (int64_t index = mps_part_begin(panels, parts, part); index < last; index++) {
        step_find(&panel, plan, &cut, index);
        panel.fold = 1;
        const int live = step_open(&panel, counts, begin, args);
        if (job->pass == STEP_ROWS && live > 0) {
            if (plan->shape.is_flat && cut.per_column == 1 && live * PACK_LANES >= panel.at.count)
                step_fold(&panel, counts);
            step_sweep(&panel, counts, load, body, args);
        }
        if (step_terms(counts) > 0)
            step_close(&panel, job, counts, end, args);
    }
    simd_end_streaming();
}

static inline mps_status step_launch_parts(mps_context *context, const char *label,
                                           step_counts counts, mps_host_body *part, step_job job) {
    mps_step work = job.plan->shape;
    if (job.pass != STEP_ROWS)
        work.rows = job.plan->slices;
    mps_host_launch(context, label, step_parts(context, &work, counts), part, &job);
    return MPS_SUCCESS;
}

#define STEP_CONSTANT static const

#define STEP_LAUNCHER(name, args_type)                                                             \
    static void name##_part(const void *job, int part, int parts) {                                \
        /* A copy, which no store can alias. */                                                    \
        const args_type args = *(const args_type *)((const step_job *)job)->args;                  \
        step_part(job, part, parts, name##_counts, name##_begin_hook, name##_load_hook,            \
                  name##_body_hook, name##_end_hook, &args);                                       \
    }                                                                                              \
    static mps_status name##_launch(mps_context *context, const step_plan *plan, step_pass pass,   \
                                    const void *args) {                                            \
        return step_launch_parts(context, #name, name##_counts, name##_part,                       \
                                 (step_job){plan, pass, args});                                    \
    }

#endif
