/* The ledger of a context's allocations, and typed shorthands for making them. */
#ifndef MPS_EXEC_MEMORY_H
#define MPS_EXEC_MEMORY_H

#include "exec/base.h"
#include <mpsparse/memory.h>
#include <pthread.h>

enum {
    MPS_SPACES = MPS_SPACE_PINNED + 1,
    MPS_LABEL_BYTES = 64,
    MPS_LEDGER_BUCKETS = 1024
};

typedef struct mps_allocation {
    struct mps_allocation *next; /* in its bucket */
    void *block;
    size_t bytes;
    mps_space space;
    char label[MPS_LABEL_BYTES];
} mps_allocation;

typedef struct mps_profile mps_profile;

/* A hash table of live blocks by address. Each block keeps the context alive. */
typedef struct mps_ledger {
    mps_allocator allocator;
    pthread_mutex_t lock; /* objects may be destroyed from any thread */
    int64_t references;   /* the user's, and one a block */
    mps_memory_usage usage[MPS_SPACES];
    mps_profile *profile; /* NULL unless one is being kept */
    mps_allocation *buckets[MPS_LEDGER_BUCKETS];
} mps_ledger;

/* Memory that is used again while it is large enough. */
typedef struct mps_room {
    void *data;
    int64_t bytes;
} mps_room;

MPS_BEGIN_C

/* Drops the user's reference to the context. */
void mps_ledger_release(mps_context *context);

/* Replaces MPS_SPACE_DEFAULT, and refuses a space that the context does not have. */
mps_status mps_space_resolve(mps_context *context, mps_space *space);

/* As mps_memory_allocate, but zeroed. */
mps_status mps_memory_allocate_zeroed(mps_context *context, const char *label, mps_space space,
                                      int64_t count, size_t size, void **block);

/* Allocates a block in `space` and copies `from` into it. */
mps_status mps_memory_clone(mps_context *context, const char *label, mps_space space, size_t bytes,
                            const void *from, mps_space from_space, void **block);

/* Moves a host block to where the context computes, and updates the pointer. NULL stays NULL. After
 * a failure the block is still the caller's, on the host. */
mps_status mps_memory_move(mps_context *context, const char *label, size_t bytes, void **block);

/* Makes the room at least so large. What it held is lost if it has to grow. */
mps_status mps_room_reserve(mps_context *context, const char *label, mps_space space, int64_t bytes,
                            mps_room *room);

MPS_END_C

/* `MPS_ALLOCATE(context, "offsets", MPS_SPACE_HOST, rows + 1, &offsets)`, sized by the pointer. */
#define MPS_ALLOCATE(context, label, space, count, pointer)                                        \
    mps_memory_allocate(context, label, space, count, sizeof **(pointer), (void **)(pointer))
#define MPS_ALLOCATE_ZEROED(context, label, space, count, pointer)                                 \
    mps_memory_allocate_zeroed(context, label, space, count, sizeof **(pointer), (void **)(pointer))
#define MPS_UPLOAD(context, label, count, from, pointer)                                           \
    mps_memory_clone(context, label, MPS_SPACE_DEFAULT, (size_t)(count) * sizeof **(pointer),      \
                     from, MPS_SPACE_HOST, (void **)(pointer))
#define MPS_DOWNLOAD(context, label, count, from, pointer)                                         \
    mps_memory_clone(context, label, MPS_SPACE_HOST, (size_t)(count) * sizeof **(pointer), from,   \
                     MPS_SPACE_DEFAULT, (void **)(pointer))
#define MPS_MOVE(context, label, count, pointer)                                                   \
    mps_memory_move(context, label, (size_t)(count) * sizeof **(pointer), (void **)(pointer))

#endif
