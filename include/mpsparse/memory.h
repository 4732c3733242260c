/* Labelled raw memory, and the allocator behind everything that a context's objects hold. */
#ifndef MPSPARSE_MEMORY_H
#define MPSPARSE_MEMORY_H

#include <mpsparse/types.h>

/* `allocate` returns memory aligned to 64 bytes, or NULL. `space` is never MPS_SPACE_DEFAULT. On a
 * GPU context, that GPU is current during both calls, and work that uses a block may still be
 * queued on the context's stream when `release` gets it. A call may come from one of
 * the library's threads. The zero value is the system's. */
typedef struct mps_allocator {
    void *(*allocate)(void *state, mps_space space, size_t bytes);
    void (*release)(void *state, mps_space space, void *block, size_t bytes);
    void *state;
} mps_allocator;

/* The default allocator, for one that counts or limits to pass its requests to. */
MPS_API mps_allocator mps_system_allocator(void);

/* Uninitialised room for `count` elements of `size` bytes. The label is copied, and may be NULL. */
MPS_API mps_status mps_memory_allocate(mps_context *context, const char *label, mps_space space,
                                       int64_t count, size_t size, void **block);

/* Frees a block from mps_memory_allocate on the same context. Accepts NULL. */
MPS_API void mps_memory_free(mps_context *context, void *block);

/* Copies between any two spaces. */
MPS_API mps_status mps_memory_copy(mps_context *context, void *to, mps_space to_space,
                                   const void *from, mps_space from_space, size_t bytes);

typedef struct mps_memory_usage {
    int64_t bytes;       /* held now, the workspace pool included */
    int64_t peak_bytes;  /* the most held at once */
    int64_t allocations; /* made so far */
} mps_memory_usage;

MPS_API mps_memory_usage mps_memory_get_usage(mps_context *context, mps_space space);

/* Frees the workspace that the context keeps so that repeated calls allocate nothing. */
MPS_API void mps_memory_trim(mps_context *context);

#endif
