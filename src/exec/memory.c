/* Labelled allocation through the context's allocator, with a ledger of what is alive. */
#include "exec/backend.h"
#include "exec/profile.h"

static const mps_backend *system_owner(mps_space space) {
#ifdef MPS_HAVE_CUDA
    if (space != MPS_SPACE_HOST)
        return &mps_cuda_backend;
#endif
    (void)space;
    return &mps_host_backend;
}

static void *system_allocate(void *state, mps_space space, size_t bytes) {
    (void)state;
    return system_owner(space)->allocate(space, bytes);
}

static void system_release(void *state, mps_space space, void *block, size_t bytes) {
    (void)state;
    (void)bytes;
    system_owner(space)->release(space, block);
}

mps_allocator mps_system_allocator(void) {
    return (mps_allocator){system_allocate, system_release, NULL};
}

mps_status mps_space_resolve(mps_context *context, mps_space *space) {
    if ((unsigned)*space >= MPS_SPACES)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a memory space", (int)*space);
    if (*space == MPS_SPACE_DEVICE && !mps_on_gpu(context))
        return MPS_FAIL(context, MPS_ERROR_SPACE, "device memory needs a GPU context");
    if (*space == MPS_SPACE_DEFAULT || !mps_on_gpu(context))
        *space = context->space;
    return MPS_SUCCESS;
}

static mps_allocation **bucket_of(mps_ledger *ledger, const void *block) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return &ledger->buckets[((uintptr_t)block * golden_ratio >> 40) % MPS_LEDGER_BUCKETS];
}

static void enter_in_ledger(mps_ledger *ledger, mps_allocation *record) {
    pthread_mutex_lock(&ledger->lock);
    mps_allocation **bucket = bucket_of(ledger, record->block);
    record->next = *bucket;
    *bucket = record;
    mps_memory_usage *usage = &ledger->usage[record->space];
    usage->bytes += (int64_t)record->bytes;
    usage->peak_bytes = mps_max(usage->peak_bytes, usage->bytes);
    usage->allocations++;
    mps_profile_count_bytes(ledger, record->label, (int64_t)record->bytes);
    ledger->references++;
    pthread_mutex_unlock(&ledger->lock);
}

/* The block's record, or NULL if the ledger has none. */
static mps_allocation *strike_from_ledger(mps_ledger *ledger, const void *block) {
    pthread_mutex_lock(&ledger->lock);
    mps_allocation **link = bucket_of(ledger, block);
    while (*link && (*link)->block != block)
        link = &(*link)->next;
    mps_allocation *record = *link;
    if (record) {
        *link = record->next;
        ledger->usage[record->space].bytes -= (int64_t)record->bytes;
        mps_profile_count_bytes(ledger, record->label, -(int64_t)record->bytes);
    }
    pthread_mutex_unlock(&ledger->lock);
    return record;
}

void mps_ledger_release(mps_context *context) {
    pthread_mutex_lock(&context->ledger.lock);
    const bool last = --context->ledger.references == 0;
    pthread_mutex_unlock(&context->ledger.lock);
    if (last)
        mps_context_close(context);
}

mps_status mps_memory_allocate(mps_context *context, const char *label, mps_space space,
                               int64_t count, size_t size, void **block) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, block);
    *block = NULL;
    label = label ? label : "unlabelled";
    MPS_TRY(mps_space_resolve(context, &space));
    if (count < 0)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "\"%s\": the count %" PRId64 " is negative",
                        label, count);
    int64_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        return MPS_FAIL(context, MPS_ERROR_LIMIT,
                        "\"%s\": %" PRId64 " elements of %zu bytes overflow a 64-bit size", label,
                        count, size);
    bytes = mps_max(bytes, 1); /* so that every block has an address of its own */

    const mps_allocator *allocator = &context->ledger.allocator;
    const int previous = context->backend->enter(context);
    mps_allocation *record = allocator->allocate(allocator->state, MPS_SPACE_HOST, sizeof *record);
    void *room = record ? allocator->allocate(allocator->state, space, (size_t)bytes) : NULL;
    if (record && !room)
        allocator->release(allocator->state, MPS_SPACE_HOST, record, sizeof *record);
    context->backend->leave(context, previous);
    if (!room)
        return MPS_FAIL(context, MPS_ERROR_MEMORY,
                        "out of %s memory: \"%s\" needs %" PRId64 " bytes",
                        space == MPS_SPACE_DEVICE ? "device" : "host", label, bytes);

    *record = (mps_allocation){.block = room, .bytes = (size_t)bytes, .space = space};
    snprintf(record->label, sizeof record->label, "%s", label);
    enter_in_ledger(&context->ledger, record);
    *block = room;
    return MPS_SUCCESS;
}

/* Frees a new block if filling it failed. */
static mps_status keep_if(mps_status status, mps_context *context, void **block) {
    if (status != MPS_SUCCESS) {
        mps_memory_free(context, *block);
        *block = NULL;
    }
    return status;
}

mps_status mps_memory_allocate_zeroed(mps_context *context, const char *label, mps_space space,
                                      int64_t count, size_t size, void **block) {
    MPS_TRY(mps_space_resolve(context, &space));
    MPS_TRY(mps_memory_allocate(context, label, space, count, size, block));
    return keep_if(mps_backend_of(context, space)->zero(context, *block, (size_t)count * size),
                   context, block);
}

void mps_memory_free(mps_context *context, void *block) {
    mps_allocation *record = context && block ? strike_from_ledger(&context->ledger, block) : NULL;
    if (!record)
        return;
    const mps_allocator *allocator = &context->ledger.allocator;
    const int previous = context->backend->enter(context);
    allocator->release(allocator->state, record->space, block, record->bytes);
    allocator->release(allocator->state, MPS_SPACE_HOST, record, sizeof *record);
    context->backend->leave(context, previous);
    mps_ledger_release(context);
}

mps_status mps_memory_copy(mps_context *context, void *to, mps_space to_space, const void *from,
                           mps_space from_space, size_t bytes) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_TRY(mps_space_resolve(context, &to_space));
    MPS_TRY(mps_space_resolve(context, &from_space));
    if (bytes == 0)
        return MPS_SUCCESS;
    MPS_REQUIRE(context, to);
    MPS_REQUIRE(context, from);
    if (to_space == MPS_SPACE_HOST && from_space == MPS_SPACE_HOST)
        return mps_host_backend.copy(context, to, from, bytes);
    MPS_TRY(context->backend->copy(context, to, from, bytes));
    const bool touches_host = to_space != MPS_SPACE_DEVICE || from_space != MPS_SPACE_DEVICE;
    return touches_host ? mps_context_fence(context) : MPS_SUCCESS;
}

mps_status mps_memory_clone(mps_context *context, const char *label, mps_space space, size_t bytes,
                            const void *from, mps_space from_space, void **block) {
    MPS_TRY(mps_memory_allocate(context, label, space, (int64_t)bytes, 1, block));
    return keep_if(mps_memory_copy(context, *block, space, from, from_space, bytes), context,
                   block);
}

mps_status mps_memory_move(mps_context *context, const char *label, size_t bytes, void **block) {
    if (!mps_on_gpu(context) || !*block)
        return MPS_SUCCESS;
    void *moved = NULL;
    MPS_TRY(
        mps_memory_clone(context, label, MPS_SPACE_DEVICE, bytes, *block, MPS_SPACE_HOST, &moved));
    mps_memory_free(context, *block);
    *block = moved;
    return MPS_SUCCESS;
}

mps_memory_usage mps_memory_get_usage(mps_context *context, mps_space space) {
    mps_memory_usage usage = {0};
    if (context && (unsigned)space < MPS_SPACES) {
        pthread_mutex_lock(&context->ledger.lock);
        usage = context->ledger.usage[space == MPS_SPACE_DEFAULT ? context->space : space];
        pthread_mutex_unlock(&context->ledger.lock);
    }
    return usage;
}

mps_status mps_room_reserve(mps_context *context, const char *label, mps_space space, int64_t bytes,
                            mps_room *room) {
    if (room->data && room->bytes >= bytes)
        return MPS_SUCCESS;
    mps_memory_free(context, room->data);
    *room = (mps_room){0};
    MPS_TRY(mps_memory_allocate(context, label, space, bytes, 1, &room->data));
    room->bytes = bytes;
    return MPS_SUCCESS;
}
