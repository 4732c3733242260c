/* A program while it is being written: tasks in the order of the textbook algorithm. */
#ifndef MPS_SOLVE_DIRECT_DRAFT_H
#define MPS_SOLVE_DIRECT_DRAFT_H

#include "solve/direct/program.h"

typedef struct mps_list {
    void *data;
    int64_t count, capacity;
} mps_list;

/* After a failure `status` is set and additions are dropped, so writers check it only at the end.
 */
typedef struct mps_draft {
    mps_context *context;
    mps_status status;
    mps_list sums, terms, patches, runs;
    mps_list sum_levels, patch_levels;
    int64_t open_term, open_run; /* the first that belong to no task yet */
    int32_t last_level;
} mps_draft;

void mps_draft_add_term(mps_draft *draft, int64_t factor, int64_t operand);

/* Lengthens the previous run instead, where this one continues it. Slot `zeros` marks a gap. */
void mps_draft_add_run(mps_draft *draft, const mps_lu_run *run, int32_t zeros);

/* These make a task of the terms or runs added since the last. */
void mps_draft_add_sum(mps_draft *draft, int64_t target, int64_t pivot, int32_t level);
void mps_draft_add_patch(mps_draft *draft, mps_lu_patch patch, int32_t level);

/* Sorts the tasks by level, moves them to where the context computes, and frees the draft. The
 * first and last levels count as so many tasks. */
mps_status mps_draft_finish(mps_draft *draft, int64_t copies_in, int64_t copies_out,
                            mps_lu_program *program);

/* Accepts a zeroed program, and zeroes it. */
void mps_lu_program_free(mps_context *context, mps_lu_program *program);

static inline bool mps_draft_has_terms(const mps_draft *draft) {
    return draft->terms.count > draft->open_term;
}

#endif
