/* The inside of a context, and how failures are reported through it. */
#ifndef MPS_EXEC_CONTEXT_H
#define MPS_EXEC_CONTEXT_H

#include "exec/base.h"
#include "exec/isa.h"
#include "exec/memory.h"
#include "exec/workspace.h"
#include <mpsparse/context.h>
#include <mpsparse/detail/bounds.h>

/* More threads than this is a mistake, and libgomp ends the process when it cannot start one. */
enum {
    MPS_MAX_THREADS = 1024
};

typedef struct mps_backend mps_backend;

typedef struct mps_gpu {
    int ordinal; /* -1 on the host */
    void *stream;
    void *event; /* orders one stream after another */
    int multiprocessors;
    int resident_threads; /* on one multiprocessor */
    int shared_bytes;     /* the most shared memory that a block can ask for */
} mps_gpu;

struct mps_context {
    const mps_backend *backend;
    mps_space space;   /* where it computes: MPS_SPACE_HOST or MPS_SPACE_DEVICE */
    mps_target target; /* which kernels run there */
    mps_target isa;    /* which kernels run on the host */
    int threads;
    bool serial;         /* the debug switch: launches run on one thread */
    bool prints_profile; /* when it is destroyed */
    int64_t cache_bytes;
    char name[64];
    mps_gpu gpu;
    mps_launch_shape last_launch;
    mps_message error;
    mps_status fault_status; /* of a bad access that is still to be reported */
    mps_message fault;
    mps_workspace workspace;
    mps_ledger ledger;
};

MPS_BEGIN_C

/* Sets the context's error text. */
__attribute__((format(printf, 2, 3))) void mps_set_error(mps_context *context, const char *format,
                                                         ...);

/* Keeps the first bad access that the bounds check catches, from any thread; with no context,
 * prints it. The report fails if there is one, and clears it. */
void mps_fault_raise(mps_context *context, const mps_fault *fault);
mps_status mps_fault_report(mps_context *context, const char *label);

/* Releases the device and the struct, once the user and all allocations have let go of it. */
void mps_context_close(mps_context *context);

MPS_END_C

/* `return MPS_FAIL(context, MPS_ERROR_SHAPE, "x has %d rows", rows);` */
#define MPS_FAIL(context, status, ...) (mps_set_error(context, __VA_ARGS__), status)

/* Returns early with a failed call's status. */
#define MPS_TRY(call)                                                                              \
    do {                                                                                           \
        const mps_status tried_ = (call);                                                          \
        if (tried_ != MPS_SUCCESS)                                                                 \
            return tried_;                                                                         \
    } while (0)

/* Returns early if an argument is NULL. */
#define MPS_REQUIRE(context, pointer)                                                              \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s: %s is NULL", __func__, #pointer);    \
    } while (0)

static inline bool mps_on_gpu(const mps_context *context) {
    return context->space == MPS_SPACE_DEVICE;
}

#endif
