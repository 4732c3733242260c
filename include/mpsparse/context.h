/* A context is one device: the host with a thread count, or a GPU with a stream. It owns the
 * allocator, a workspace pool and the text of the last error.
 *
 * Calls on one context, or on its objects, must not overlap in time; only destroying objects is
 * safe from any thread. Separate contexts are independent.
 *
 * On a GPU, calls queue their work on the stream and return, unless their description says that
 * they wait. Any call that reads or writes host memory is done with it when it returns. */
#ifndef MPSPARSE_CONTEXT_H
#define MPSPARSE_CONTEXT_H

#include <mpsparse/memory.h>
#include <mpsparse/types.h>
#include <stdio.h>

typedef enum mps_device {
    MPS_DEVICE_CPU,
    MPS_DEVICE_CUDA
} mps_device;

/* The zero value is the host, with OpenMP's thread count and its best instruction set. */
typedef struct mps_context_options {
    mps_device device;
    int gpu;      /* the CUDA device ordinal */
    void *stream; /* a cudaStream_t, borrowed; NULL is CUDA's legacy default stream */
    int threads;  /* host threads; 0 takes omp_get_max_threads() */
    /* "baseline", "avx2" or "avx512" on x86-64, "neon" on AArch64. NULL takes the environment
     * variable MPS_ISA or, without it, the widest that the processor has. */
    const char *isa;
    mps_allocator allocator;
} mps_context_options;

typedef struct mps_message {
    char text[512];
} mps_message;

/* `options` may be NULL. A failure leaves no context to hold the cause, so it goes to `why`, which
 * may be NULL too. A GPU that is not there is MPS_ERROR_NO_DEVICE, never a fall-back to the host.
 */
MPS_API mps_status mps_context_create(const mps_context_options *options, mps_context **context,
                                      mps_message *why);

/* Objects may outlive their context, but can then only be destroyed. Accepts NULL. */
MPS_API void mps_context_destroy(mps_context *context);

/* The cause of the last failure, valid until the next call on the context. */
MPS_API const char *mps_context_error(const mps_context *context);

typedef struct mps_context_info {
    mps_device device;
    int gpu; /* -1 on the host */
    void *stream;
    int threads;
    const char *isa;     /* the host kernels' instruction set */
    const char *name;    /* the GPU's, or "CPU" */
    int multiprocessors; /* 0 on the host */
    int64_t cache_bytes; /* the L2 cache: of the GPU, or of one core */
} mps_context_info;

MPS_API mps_context_info mps_context_get_info(const mps_context *context);

/* Prints the version, the build's back ends and the context's device. */
MPS_API void mps_context_print(const mps_context *context, FILE *stream);

/* 0 takes omp_get_max_threads(). OpenMP's own settings are left alone. */
MPS_API mps_status mps_context_set_threads(mps_context *context, int threads);

/* How many threads can run at once: the host's, or all that the GPU can keep resident. */
MPS_API int mps_context_concurrency(const mps_context *context);

/* The debug serial switch, which starts on if the environment has MPS_SERIAL=1. While it is on,
 * users' kernels and the library's run on one thread of the host or GPU, in index order (tile by
 * tile, in a tiled range). A user's teams keep their size and run one at a time. GPU kernels of the
 * library's that need a whole block are unchanged. */
MPS_API mps_status mps_context_set_serial(mps_context *context, bool serial);

/* Later work goes on `stream`, ordered after the work so far by an event. Does not wait. */
MPS_API mps_status mps_context_set_stream(mps_context *context, void *stream);

/* Waits for all of the context's work, and reports any fault of the device. */
MPS_API mps_status mps_context_fence(mps_context *context);

/* The shape of the context's latest kernel launch. The host counts one block of its threads. */
typedef struct mps_launch_shape {
    int64_t blocks;
    int threads[3];
    int shared_bytes; /* dynamic shared memory in each GPU block */
} mps_launch_shape;

MPS_API mps_launch_shape mps_context_last_launch(const mps_context *context);

/* Wall-clock time of finished work: both calls wait for the device. */
typedef struct mps_timer {
    mps_context *context;
    double start;
} mps_timer;

MPS_API mps_status mps_timer_start(mps_context *context, mps_timer *timer);
MPS_API mps_status mps_timer_read(const mps_timer *timer, double *seconds);

#endif
