/* A fused step: a loop over rows and packs of members that loads, computes and stores, joins a few
 * terms over the rows for each member, and hands the totals to an epilogue. Nothing waits for the
 * device, and the order of the sums depends only on the shape, the device and the thread count.
 *
 *     bool begin(const args *, step_at, pack *factors);
 *     void load(const args *, step_at, pack *loaded);
 *     void body(const args *, step_at, const pack *factors, const pack *loaded, pack *terms);
 *     void end(const args *, step_at, const pack *totals);
 *     MPS_STEP_KERNEL(name, args, begin, load, body, end, .factors = 1, .loads = 2, .sums = 1)
 *
 * stamps `mps_status name(mps_context *, mps_step, const args *)` around four KERNEL_INLINE hooks.
 *
 * - `begin` reads what is the same in every row. It may run many times for a pack, and stores
 *   nothing. If it returns false, the pack is skipped: no other hook runs for it.
 * - `load` reads a row's inputs. A GPU thread loads several rows before the first body, which keeps
 *   the memory busy. A body may load more, but must not store what `begin` or another row reads.
 * - `body` sets every term: the sums, then the maxima. These are of real quantities that are not
 *   negative, and NaN wins. Terms in lanes past `count` are ignored.
 * - `end` runs once for each pack after all of its rows, even if there are none, and may store what
 *   `begin` reads for that pack alone. It never runs in a step without terms.
 *
 * step_no_begin, step_no_load and step_no_end stand in for hooks that a step does not need. */
#ifndef MPS_EXEC_STEP_H
#define MPS_EXEC_STEP_H

#include "exec/context.h"

enum {
    STEP_MAX_PACKS = 12, /* of factors, and of loads */
    STEP_MAX_TERMS = 8
};

/* Joins totals in place with those of other processes. They are scalars where the context computes:
 * `sums` to add, followed by `maxima`. Skipped packs give zeros. */
typedef struct mps_all_reduce {
    mps_status (*join)(void *state, mps_context *context, mps_dtype dtype, void *totals,
                       int64_t sums, int64_t maxima);
    void *state;
} mps_all_reduce;

typedef struct mps_step {
    int64_t rows, members;
    int64_t columns; /* independent repeats, each with its own totals; 0 counts as 1 */
    int64_t panel;   /* as in mps_lanes; no pack then straddles two panels */
    /* Says that to `load` and `body`, member m of row r + 1 is also member `members` + m of row r,
     * as in a gapless [row][member] array. The host then runs its packs on across rows, which fills
     * the lanes however few the members are. Values for each member must come through `begin`. */
    bool is_flat;
    const mps_all_reduce *all_reduce; /* if set, runs before `end` */
} mps_step;

/* What follows is for kernel texts; their callers need only the shape above. */
#ifdef MPS_VARIANT_SUFFIX
#include "exec/pack.h"

/* `count` members from `member` on. The row is 0 in `begin` and `end`. */
typedef struct step_at {
    int64_t row, column, member;
    int count;
} step_at;

/* Name these in this order, as nvcc insists. */
typedef struct step_counts {
    int factors, loads, sums, maxima;
} step_counts;

/* The rows are cut into slices. Unless one slice leads straight to `end`, they leave their totals
 * in `partials`, as [slice][term][column][member]. */
typedef struct step_plan {
    mps_step shape;
    int64_t slices;
    scalar *partials;
} step_plan;

typedef enum step_pass {
    STEP_ROWS,
    STEP_JOIN, /* the slices into slice 0 */
    STEP_END   /* the slices into `end` */
} step_pass;

typedef bool step_begin(const void *, step_at, pack *);
typedef void step_load(const void *, step_at, pack *);
typedef void step_body(const void *, step_at, const pack *, const pack *, pack *);
typedef void step_end(const void *, step_at, const pack *);
typedef mps_status step_launch(mps_context *, const step_plan *, step_pass, const void *);

#define step_no_begin(args, at, factors) ((void)(args), (void)(at), (void)(factors), true)
#define step_no_load(args, at, loaded) ((void)(args), (void)(at), (void)(loaded))
#define step_no_end step_no_load

/* Follows the name of a parameter that a hook has no use for. */
#define STEP_UNUSED __attribute__((unused))

MPS_INLINE int step_terms(step_counts counts) {
    return counts.sums + counts.maxima;
}

KERNEL_INLINE pack step_join(step_counts counts, int term, pack a, pack b) {
    return term < counts.sums ? pack_add(a, b) : pack_max(a, b);
}

KERNEL_INLINE scalar *step_partial(const step_plan *plan, step_counts counts, int64_t slice,
                                   int term, step_at at) {
    const int64_t array = slice * step_terms(counts) + term;
    return plan->partials + (array * plan->shape.columns + at.column) * plan->shape.members +
           at.member;
}

#ifdef __CUDACC__
#include "cuda/step.cuh"
#else
#include "exec/step_host.h"
#endif

static inline mps_status step_in_passes(mps_context *context, step_plan *plan, step_counts counts,
                                        step_launch *launch, const void *args) {
    const mps_all_reduce *all_reduce = plan->shape.all_reduce;
    const int64_t each = plan->shape.columns * plan->shape.members;
    MPS_TRY(MPS_TAKE(context, context->space, plan->slices * step_terms(counts) * each,
                     &plan->partials));
    MPS_TRY(launch(context, plan, STEP_ROWS, args));
    if (all_reduce) {
        if (plan->slices > 1)
            MPS_TRY(launch(context, plan, STEP_JOIN, args));
        plan->slices = 1;
        MPS_TRY(all_reduce->join(all_reduce->state, context,
                                 mps_scalar_type(SCALAR_IS_COMPLEX, SCALAR_IS_DOUBLE),
                                 plan->partials, counts.sums * each, counts.maxima * each));
    }
    return launch(context, plan, STEP_END, args);
}

static inline mps_status step_run(mps_context *context, mps_step shape, step_counts counts,
                                  step_launch *launch, const void *args) {
    if (shape.members == 0 || (shape.rows == 0 && step_terms(counts) == 0))
        return MPS_SUCCESS;
    shape.columns = mps_max(shape.columns, 1);
    step_plan plan = {shape, step_slices(context, &shape, counts), NULL};
    if (step_terms(counts) == 0 || (plan.slices == 1 && !shape.all_reduce))
        return launch(context, &plan, STEP_ROWS, args);
    const mps_mark mark = mps_workspace_mark(context);
    const mps_status status = step_in_passes(context, &plan, counts, launch, args);
    mps_workspace_rewind(context, mark);
    return status;
}

#define MPS_STEP_KERNEL(name, args_type, begin, load, body, end, ...)                              \
    STEP_CONSTANT step_counts name##_counts = {__VA_ARGS__};                                       \
    KERNEL_INLINE bool name##_begin_hook(const void *args, step_at at, pack *factors) {            \
        return begin((const args_type *)args, at, factors);                                        \
    }                                                                                              \
    KERNEL_INLINE void name##_load_hook(const void *args, step_at at, pack *loaded) {              \
        load((const args_type *)args, at, loaded);                                                 \
    }                                                                                              \
    KERNEL_INLINE void name##_body_hook(const void *args, step_at at, const pack *factors,         \
                                        const pack *loaded, pack *terms) {                         \
        body((const args_type *)args, at, factors, loaded, terms);                                 \
    }                                                                                              \
    KERNEL_INLINE void name##_end_hook(const void *args, step_at at, const pack *totals) {         \
        end((const args_type *)args, at, totals);                                                  \
    }                                                                                              \
    STEP_LAUNCHER(name, args_type)                                                                 \
    static mps_status name(mps_context *context, mps_step shape, const args_type *args) {          \
        return step_run(context, shape, name##_counts, name##_launch, args);                       \
    }

#endif
#endif
