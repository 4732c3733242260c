/* Writes the forward and back substitutions as one program, which works in place on the right-hand
 * side in pivot order.
 *
 * (L U + F) x = b takes the blocks from last to first: L y = b - F x, then U x = y. The transposed
 * system takes them from first to last: U^T y = b - F^T x, then L^T x = y. */
#include "solve/direct/draft.h"
#include "solve/direct/shape.h"

typedef struct writer {
    const mps_lu_shape *shape;
    bool transposed;
    mps_draft draft;
    /* The factor that the forward pass reads by its own lines, and the one that the back pass reads
     * across them. `entry_of` leads from the second to its slots. */
    mps_csr forward, back;
    int64_t forward_slot, back_slot;
    int32_t *entry_of;
    int32_t *written, *read; /* the last level that does so, for each unknown */
} writer;

/* Adds the terms of unknown k from the back factor that lie within its block, or those outside. */
static void add_back_terms(writer *w, int64_t k, bool within) {
    const int32_t *block_start = w->shape->block_start;
    for (int64_t e = w->back.row_offsets[k + 1] - 1; e >= w->back.row_offsets[k]; e--) {
        const int32_t other = w->back.column_indices[e];
        if ((block_start[other] == block_start[k]) == within)
            mps_draft_add_term(&w->draft, w->back_slot + w->entry_of[e], other);
    }
}

/* The sum must follow those that write its operands, and those that read the value it replaces. */
static void add_sum(writer *w, int64_t k, bool divides) {
    mps_draft *draft = &w->draft;
    if (!divides && !mps_draft_has_terms(draft))
        return;
    const mps_lu_term *terms = draft->terms.data;
    int64_t level = mps_max(w->written[k], w->read[k]) + 1;
    for (int64_t t = draft->open_term; t < draft->terms.count; t++)
        level = mps_max(level, w->written[terms[t].operand] + 1);
    for (int64_t t = draft->open_term; t < draft->terms.count; t++)
        w->read[terms[t].operand] = (int32_t)mps_max(w->read[terms[t].operand], level);
    w->written[k] = (int32_t)level;
    mps_draft_add_sum(draft, k, divides ? k : LU_KEEP, (int32_t)level);
}

/* The last unknown has no terms in the back pass, so the forward pass finishes it. */
static void solve_block(writer *w, int64_t first, int64_t end) {
    for (int64_t k = first; k < end; k++) {
        add_back_terms(w, k, false);
        for (int64_t e = w->forward.row_offsets[k]; e < w->forward.row_offsets[k + 1]; e++)
            mps_draft_add_term(&w->draft, w->forward_slot + e, w->forward.column_indices[e]);
        add_sum(w, k, w->transposed || k == end - 1);
    }
    for (int64_t k = end - 2; k >= first; k--) {
        add_back_terms(w, k, true);
        add_sum(w, k, !w->transposed);
    }
}

static mps_status write_tasks(writer *w) {
    mps_context *context = w->draft.context;
    const mps_lu_shape *shape = w->shape;
    MPS_TRY(mps_csr_transpose(context, w->transposed ? &shape->lower : &shape->upper, &w->back,
                              &w->entry_of));
    MPS_TRY(
        MPS_ALLOCATE_ZEROED(context, "LU levels", MPS_SPACE_HOST, 2 * shape->rows, &w->written));
    w->read = w->written + shape->rows;
    for (int64_t done = 0; done < shape->rows;) {
        const int64_t first = w->transposed ? done : shape->block_start[shape->rows - done - 1];
        const int64_t end = mps_lu_end_of(shape, shape->block_start, first);
        solve_block(w, first, end);
        done += end - first;
    }
    return w->draft.status;
}

mps_status mps_lu_write_substitution(mps_context *context, const mps_lu_shape *shape,
                                     bool transposed, mps_lu_program *program) {
    const int64_t lower = mps_lu_lower_slot(shape), upper = mps_lu_upper_slot(shape);
    writer w = {.shape = shape,
                .transposed = transposed,
                .draft = {.context = context},
                .forward = transposed ? shape->upper : shape->lower,
                .forward_slot = transposed ? upper : lower,
                .back_slot = transposed ? lower : upper};
    w.draft.status = write_tasks(&w);
    mps_csr_free(context, &w.back);
    mps_memory_free(context, w.entry_of);
    mps_memory_free(context, w.written);
    return mps_draft_finish(&w.draft, shape->rows, shape->rows, program);
}
