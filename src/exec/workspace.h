/* Scratch memory for the length of a call. Blocks are taken as from a stack and given back by
 * rewinding it. They stay with the context, so a call that repeats allocates nothing:
 *
 *     const mps_mark mark = mps_workspace_mark(context);
 *     const mps_status status = work_that_takes_blocks(context);
 *     mps_workspace_rewind(context, mark);
 *
 * Work queued on the context's stream may go on using a block after the rewind. */
#ifndef MPS_EXEC_WORKSPACE_H
#define MPS_EXEC_WORKSPACE_H

#include "exec/base.h"

enum {
    MPS_WORKSPACE_DEPTH = 32
};

/* Index 0 is for host memory and 1 for device memory. */
typedef struct mps_mark {
    int depth[2];
} mps_mark;

typedef struct mps_workspace {
    mps_mark top;
    struct {
        void *block;
        int64_t bytes;
    } slots[2][MPS_WORKSPACE_DEPTH];
} mps_workspace;

MPS_BEGIN_C

mps_mark mps_workspace_mark(const mps_context *context);
void mps_workspace_rewind(mps_context *context, mps_mark mark);

/* Uninitialised room on the host (MPS_SPACE_HOST) or else where the context computes. */
mps_status mps_workspace_take(mps_context *context, mps_space space, int64_t count, size_t size,
                              void **block);

/* Points `*block`, a host array, at its twin where the context computes: a copy in the workspace on
 * a GPU, and itself on the host. */
mps_status mps_workspace_send(mps_context *context, int64_t count, size_t size, void **block);

MPS_END_C

#define MPS_TAKE(context, space, count, pointer)                                                   \
    mps_workspace_take(context, space, count, sizeof **(pointer), (void **)(pointer))
#define MPS_SEND(context, count, pointer)                                                          \
    mps_workspace_send(context, count, sizeof **(pointer), (void **)(pointer))

/* The status of a call that takes blocks, after giving them back. A NULL context is an error. */
#define MPS_IN_WORKSPACE(context, call)                                                            \
    __extension__({                                                                                \
        mps_context *const owner_ = (context);                                                     \
        mps_status status_ = MPS_ERROR_ARGUMENT;                                                   \
        if (owner_) {                                                                              \
            const mps_mark mark_ = mps_workspace_mark(owner_);                                     \
            status_ = (call);                                                                      \
            mps_workspace_rewind(owner_, mark_);                                                   \
        }                                                                                          \
        status_;                                                                                   \
    })

#endif
