/* What a device provides to the execution layer. src/exec/host.c and src/cuda/ each fill one table.
 */
#ifndef MPS_EXEC_BACKEND_H
#define MPS_EXEC_BACKEND_H

#include "exec/context.h"
#include "exec/copy.h"

struct mps_backend {
    /* Claims the device and describes it in the context. A failure leaves nothing to close. */
    mps_status (*open)(mps_context *context, const mps_context_options *options);
    void (*close)(mps_context *context);

    /* Makes the context's device current, and returns what `leave` needs to undo that. */
    int (*enter)(const mps_context *context);
    void (*leave)(const mps_context *context, int previous);

    mps_status (*fence)(mps_context *context);
    mps_status (*set_stream)(mps_context *context, void *stream);

    /* The system's memory in the spaces that this back end adds. NULL when there is none left. */
    void *(*allocate)(mps_space space, size_t bytes);
    void (*release)(mps_space space, void *block);

    /* These three work on the device's own memory, though `copy` may have the host at one end. */
    mps_status (*zero)(mps_context *context, void *block, size_t bytes);
    mps_status (*copy)(mps_context *context, void *to, const void *from, size_t bytes);
    mps_status (*copy_strided)(mps_context *context, const mps_copy *copy);
};

MPS_BEGIN_C
extern const mps_backend mps_host_backend;
extern const mps_backend mps_cuda_backend;
MPS_END_C

/* The back end whose own memory is `space`. */
static inline const mps_backend *mps_backend_of(const mps_context *context, mps_space space) {
    return space == MPS_SPACE_DEVICE ? context->backend : &mps_host_backend;
}

#endif
