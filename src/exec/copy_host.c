/* The host's strided copy, which is also its transposition: planes in blocks that fit the cache. */
#include "exec/copy.h"
#include "exec/launch.h"
#include <string.h>

enum {
    /* Elements in a block. */
    BLOCK = 8192,
    /* Source lines that a transposition reads at once: more would defeat the prefetcher. */
    TRANSPOSED_LINES = 32
};

typedef struct {
    mps_copy copy;
    int outer, inner;
    int64_t blocks;
} blocked_copy;

/* With `size` nonzero the elements are copied as they are; otherwise they are converted. */
MPS_INLINE void copy_block(const mps_copy *copy, mps_copy_block block, size_t size,
                           mps_dtype to_type, mps_dtype from_type) {
    const int64_t to_step = copy->to_step[MPS_COPY_INNER];
    const int64_t from_step = copy->from_step[MPS_COPY_INNER];
    for (int i = 0; i < block.outer; i++) {
        char *to = block.to + i * copy->to_step[MPS_COPY_OUTER];
        const char *from = block.from + i * copy->from_step[MPS_COPY_OUTER];
        for (int j = 0; j < block.inner; j++, to += to_step, from += from_step)
            if (size)
                memcpy(to, from, size);
            else
                mps_scalar_write(to, to_type, mps_scalar_read(from, from_type));
    }
}

static void copy_part(const void *args, int part, int parts) {
    const blocked_copy *job = args;
    const mps_copy *copy = &job->copy;
    const mps_dtype to = copy->to_type;
    const mps_dtype from = copy->from_type;
    const size_t size = to == from ? mps_dtype_size(to) : 0;
    const int64_t end = mps_part_begin(job->blocks, parts, part + 1);
    for (int64_t index = mps_part_begin(job->blocks, parts, part); index < end; index++) {
        const mps_copy_block block = mps_copy_find_block(copy, job->outer, job->inner, index);
        /* Each call has constants of its own, for which the compiler makes a loop. */
        if (size == 1)
            copy_block(copy, block, 1, to, from);
        else if (size == 4)
            copy_block(copy, block, 4, to, from);
        else if (size == 8)
            copy_block(copy, block, 8, to, from);
        else if (size == 16)
            copy_block(copy, block, 16, to, from);
        else if (to == MPS_FLOAT32 && from == MPS_FLOAT64)
            copy_block(copy, block, 0, MPS_FLOAT32, MPS_FLOAT64);
        else
            copy_block(copy, block, 0, to, from);
    }
}

mps_status mps_host_copy_strided(mps_context *context, const mps_copy *copy) {
    blocked_copy job = {.copy = *copy};
    job.inner =
        (int)mps_min(copy->extent[MPS_COPY_INNER], copy->transposes ? TRANSPOSED_LINES : BLOCK);
    job.outer = (int)mps_min(copy->extent[MPS_COPY_OUTER], BLOCK / job.inner);
    job.blocks = mps_copy_count_blocks(copy, job.outer, job.inner);
    const int64_t bytes =
        job.blocks * job.outer * job.inner * (int64_t)mps_dtype_size(copy->to_type);
    mps_host_launch(context, "deep copy", mps_host_parts(context, bytes), copy_part, &job);
    return MPS_SUCCESS;
}
