/* The life of a context, its settings, its description and its timer. */
#include "exec/backend.h"
#include "exec/profile.h"
#include <mpsparse/distribution.h>
#include <omp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void mps_set_error(mps_context *context, const char *format, ...) {
    mps_message message; /* apart from the old text, which an argument may quote */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    context->error = message;
}

extern __typeof__(mps_set_error) mps_context_set_error __attribute__((alias("mps_set_error")));

#ifndef MPS_HAVE_CUDA
int mps_gpu_count(void) {
    return 0;
}
#endif

const char *mps_context_error(const mps_context *context) {
    return context ? context->error.text : "the context is NULL";
}

static mps_status select_backend(mps_context *context, mps_device device) {
    if (device == MPS_DEVICE_CPU) {
        context->backend = &mps_host_backend;
        return MPS_SUCCESS;
    }
    if (device != MPS_DEVICE_CUDA)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a kind of device", (int)device);
#ifdef MPS_HAVE_CUDA
    context->backend = &mps_cuda_backend;
    return MPS_SUCCESS;
#else
    return MPS_FAIL(context, MPS_ERROR_NO_DEVICE, "no GPU: libmpsparse was built without CUDA");
#endif
}

static mps_status read_switch(mps_context *context, const char *name, bool *on) {
    const char *text = getenv(name);
    *on = text && strcmp(text, "1") == 0;
    if (*on || !text || !*text || strcmp(text, "0") == 0)
        return MPS_SUCCESS;
    return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s is \"%s\"; expected 0 or 1", name, text);
}

static mps_status open_context(mps_context *context, const mps_context_options *options) {
    const mps_allocator *allocator = &options->allocator;
    if (!allocator->allocate != !allocator->release)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "an allocator needs allocate and release");
    context->ledger.allocator = allocator->allocate ? *allocator : mps_system_allocator();
    MPS_TRY(mps_context_set_threads(context, options->threads));
    MPS_TRY(mps_isa_select(context, options->isa));
    MPS_TRY(select_backend(context, options->device));
    MPS_TRY(read_switch(context, "MPS_SERIAL", &context->serial));
    MPS_TRY(read_switch(context, "MPS_PROFILE", &context->prints_profile));
    context->ledger.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    context->ledger.references = 1;
    if (context->prints_profile)
        MPS_TRY(mps_profile_start(context));
    return context->backend->open(context, options);
}

static mps_status refuse(mps_message *why, mps_status status, const char *text) {
    if (why)
        snprintf(why->text, sizeof why->text, "%s", text);
    return status;
}

mps_status mps_context_create(const mps_context_options *options, mps_context **context,
                              mps_message *why) {
    static const mps_context_options defaults = {0};
    if (!context)
        return refuse(why, MPS_ERROR_ARGUMENT, "mps_context_create: context is NULL");
    *context = calloc(1, sizeof **context);
    if (!*context)
        return refuse(why, MPS_ERROR_MEMORY, "out of host memory for the context");
    const mps_status status = open_context(*context, options ? options : &defaults);
    if (status != MPS_SUCCESS) {
        refuse(why, status, (*context)->error.text);
        if ((*context)->ledger.profile)
            mps_profile_stop(*context);
        free(*context);
        *context = NULL;
    }
    return status;
}

void mps_context_destroy(mps_context *context) {
    if (!context)
        return;
    mps_memory_trim(context);
    if (context->prints_profile)
        mps_profile_print(context, stderr);
    mps_profile_stop(context);
    mps_ledger_release(context);
}

void mps_context_close(mps_context *context) {
    context->backend->close(context);
    pthread_mutex_destroy(&context->ledger.lock);
    free(context);
}

mps_context_info mps_context_get_info(const mps_context *context) {
    if (!context)
        return (mps_context_info){0};
    return (mps_context_info){
        .device = mps_on_gpu(context) ? MPS_DEVICE_CUDA : MPS_DEVICE_CPU,
        .gpu = context->gpu.ordinal,
        .stream = context->gpu.stream,
        .threads = context->threads,
        .isa = mps_isa_name(context->isa),
        .name = context->name,
        .multiprocessors = context->gpu.multiprocessors,
        .cache_bytes = context->cache_bytes,
    };
}

void mps_context_print(const mps_context *context, FILE *stream) {
    if (!context || !stream)
        return;
    fprintf(stream, "libmpsparse %s, built for", MPS_VERSION);
    for (int target = 0; target < MPS_TARGETS; target++)
        if (mps_target_is_built((mps_target)target))
            fprintf(stream, " %s", mps_isa_name((mps_target)target));
    fprintf(stream, "\n  host: OpenMP, %d thread%s, %s\n", context->threads,
            context->threads == 1 ? "" : "s", mps_isa_name(context->isa));
    if (mps_on_gpu(context))
        fprintf(stream, "  GPU %d: %s, %d multiprocessors, %" PRId64 " MiB of L2\n",
                context->gpu.ordinal, context->name, context->gpu.multiprocessors,
                context->cache_bytes >> 20);
}

mps_status mps_context_set_threads(mps_context *context, int threads) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    if (threads < 0 || threads > MPS_MAX_THREADS)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "threads is %d; expected 0 to %d", threads,
                        MPS_MAX_THREADS);
    context->threads = threads ? threads : (int)mps_min(omp_get_max_threads(), MPS_MAX_THREADS);
    return MPS_SUCCESS;
}

int mps_context_concurrency(const mps_context *context) {
    if (!context)
        return 0;
    const mps_gpu *gpu = &context->gpu;
    return mps_on_gpu(context) ? gpu->multiprocessors * gpu->resident_threads : context->threads;
}

mps_status mps_context_set_serial(mps_context *context, bool serial) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    context->serial = serial;
    return MPS_SUCCESS;
}

mps_status mps_context_set_stream(mps_context *context, void *stream) {
    return context ? context->backend->set_stream(context, stream) : MPS_ERROR_ARGUMENT;
}

mps_status mps_context_fence(mps_context *context) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_TRY(context->backend->fence(context));
    return mps_fault_report(context, "outside a kernel");
}

mps_launch_shape mps_context_last_launch(const mps_context *context) {
    return context ? context->last_launch : (mps_launch_shape){0};
}

mps_status mps_timer_start(mps_context *context, mps_timer *timer) {
    MPS_TRY(mps_context_fence(context));
    MPS_REQUIRE(context, timer);
    *timer = (mps_timer){context, omp_get_wtime()};
    return MPS_SUCCESS;
}

mps_status mps_timer_read(const mps_timer *timer, double *seconds) {
    if (!timer)
        return MPS_ERROR_ARGUMENT;
    MPS_TRY(mps_context_fence(timer->context));
    MPS_REQUIRE(timer->context, seconds);
    *seconds = omp_get_wtime() - timer->start;
    return MPS_SUCCESS;
}
