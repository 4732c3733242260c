/* The host back end. Its work is finished when a call returns, so there is nothing to order. */
#include "exec/backend.h"
#include "exec/launch.h"
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    /* From here on, rounding a block to huge pages wastes little and saves many TLB misses. */
    HUGE_BLOCK = 4 * HUGE_PAGE,
    /* Assumed where the system does not say. */
    USUAL_CACHE = 1 << 20
};

/* A child forked while libgomp's threads are alive hangs in its first parallel region. Either kind
 * of pause ends them; a hard one would also shut down LLVM's libomp, and hang the fork there. */
static void end_threads_before_fork(void) {
    omp_pause_resource_all(omp_pause_soft);
}

__attribute__((constructor)) static void register_fork_handler(void) {
    pthread_atfork(end_threads_before_fork, NULL, NULL);
}

static mps_status host_open(mps_context *context, const mps_context_options *options) {
    if (options->stream || options->gpu)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "a GPU ordinal or a stream needs the device MPS_DEVICE_CUDA");
    const long cache = sysconf(_SC_LEVEL2_CACHE_SIZE);
    context->cache_bytes = cache > 0 ? cache : USUAL_CACHE;
    context->space = MPS_SPACE_HOST;
    context->target = context->isa;
    context->gpu.ordinal = -1;
    snprintf(context->name, sizeof context->name, "CPU");
    return MPS_SUCCESS;
}

static void host_close(mps_context *context) {
    (void)context;
}

static int host_enter(const mps_context *context) {
    return context->gpu.ordinal;
}

static void host_leave(const mps_context *context, int previous) {
    (void)context;
    (void)previous;
}

static mps_status host_fence(mps_context *context) {
    (void)context;
    return MPS_SUCCESS;
}

static mps_status host_set_stream(mps_context *context, void *stream) {
    return stream ? MPS_FAIL(context, MPS_ERROR_ARGUMENT, "a host context takes no stream")
                  : MPS_SUCCESS;
}

static void *host_allocate(mps_space space, size_t bytes) {
    (void)space;
    const bool huge = bytes >= HUGE_BLOCK;
    void *block = NULL;
    if (posix_memalign(&block, huge ? HUGE_PAGE : MPS_CACHE_LINE, bytes) != 0)
        return NULL;
    if (huge)
        madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}

static void host_release(mps_space space, void *block) {
    (void)space;
    free(block);
}

typedef struct {
    char *to;
    const char *from; /* NULL writes zeros */
    int64_t bytes;
} byte_copy;

static void write_part(const void *args, int part, int parts) {
    const byte_copy *copy = args;
    const int64_t begin = mps_part_begin(copy->bytes, parts, part);
    const size_t bytes = (size_t)(mps_part_begin(copy->bytes, parts, part + 1) - begin);
    if (copy->from)
        memcpy(copy->to + begin, copy->from + begin, bytes);
    else
        memset(copy->to + begin, 0, bytes);
}

/* In parallel, which also spreads a new block's pages over the threads' memory nodes. */
static mps_status host_copy(mps_context *context, void *to, const void *from, size_t bytes) {
    const byte_copy copy = {to, from, (int64_t)bytes};
    mps_host_launch(context, from ? "copy" : "zero", mps_host_parts(context, copy.bytes),
                    write_part, &copy);
    return MPS_SUCCESS;
}

static mps_status host_zero(mps_context *context, void *block, size_t bytes) {
    return host_copy(context, block, NULL, bytes);
}

const mps_backend mps_host_backend = {
    .open = host_open,
    .close = host_close,
    .enter = host_enter,
    .leave = host_leave,
    .fence = host_fence,
    .set_stream = host_set_stream,
    .allocate = host_allocate,
    .release = host_release,
    .zero = host_zero,
    .copy = host_copy,
    .copy_strided = mps_host_copy_strided,
};
