/* The host's strided copy, which is also its transposition: planes in blocks that fit the cache. */
#include "exec/copy_vectors.h"
#include "exec/launch.h"
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Elements in a block: enough to hide the cost of finding it. */
    BLOCK = 8192,
    /* Source lines that a transposition reads at once: more would crowd the L1 cache. */
    TRANSPOSED_LINES = 64,
    /* A transposition turns a strip at a time, of STRIP bytes or more. From a few lines it takes
     * short runs, which overlap reads with writes best. From more it takes long ones, since lines a
     * power of two apart would evict each other's prefetches. */
    STRIP = 1024,
    FEW_LINES = 8,
    SHORT_RUN = 128,
    LONG_RUN = 512,
    /* Short rows, far apart, that are read at once when planes interleave in the source. */
    INTERLEAVED_ROWS = 16,
    /* The processor's own prefetching follows rows of more bytes than this. */
    SHORT_ROW = 1024,
    /* Bytes of a line that are asked for ahead of their use: about the memory's latency. */
    READ_AHEAD = 256
};

typedef struct {
    mps_copy copy;
    int outer, inner;
    int64_t blocks;
    int64_t planes; /* if above 1, a block is repeated on this many planes of axis 1 */
    bool streams;
} blocked_copy;

/* Any strides, one element at a time, with the block's longer axis innermost. */
MPS_INLINE void copy_elements(const mps_copy *copy, mps_copy_block block, conversion types) {
    const bool down = block.inner < VECTOR_BYTES && block.outer > block.inner;
    const int fast = down ? MPS_COPY_OUTER : MPS_COPY_INNER;
    const int slow = down ? MPS_COPY_INNER : MPS_COPY_OUTER;
    const int64_t to_step = copy->to_step[fast];
    const int64_t from_step = copy->from_step[fast];
    const int length = down ? block.outer : block.inner;
    for (int i = 0; i < (down ? block.inner : block.outer); i++) {
        char *to = block.to + i * copy->to_step[slow];
        const char *from = block.from + i * copy->from_step[slow];
#pragma GCC unroll 4
        for (int j = 0; j < length; j++)
            move_one(to + j * to_step, from + j * from_step, types);
    }
}

/* Whether the block can be written past the cache: in aligned vectors that fill whole lines. */
MPS_INLINE bool can_stream(const blocked_copy *job, mps_copy_block block, int64_t size) {
    const int64_t to_row = job->copy.to_step[MPS_COPY_OUTER];
    const int64_t bytes = block.inner * size;
    if (to_row == bytes)
        return job->streams && (uintptr_t)block.to % VECTOR_BYTES == 0;
    return job->streams &&
           ((uintptr_t)block.to | (uintptr_t)(to_row | bytes)) % MPS_CACHE_LINE == 0;
}

/* Rows that are contiguous on both sides and at least a vector long. The last vector of each
 * overlaps the one before. */
MPS_INLINE void copy_rows(const blocked_copy *job, mps_copy_block block, conversion types,
                          bool streams) {
    const mps_copy *copy = &job->copy;
    const int64_t to_size = (int64_t)mps_element_size(types.to);
    const int64_t from_size = (int64_t)mps_element_size(types.from);
    const int64_t to_row = copy->to_step[MPS_COPY_OUTER];
    const int64_t from_row = copy->from_step[MPS_COPY_OUTER];
    const int64_t last = block.inner - VECTOR_BYTES / to_size;
    const bool short_rows = block.inner * to_size <= SHORT_ROW;
    const int64_t ahead = job->planes > 1 ? job->outer : INTERLEAVED_ROWS;
    for (int i = 0; i < block.outer; i++) {
        char *to = block.to + i * to_row;
        const char *from = block.from + i * from_row;
        if (short_rows)
            prefetch(from, job->planes > FEW_LINES ? copy->from_step[1] : ahead * from_row,
                     block.inner * from_size);
        if (short_rows && !streams)
            prefetch(to, job->planes > FEW_LINES ? copy->to_step[1] : ahead * to_row,
                     block.inner * to_size);
#pragma GCC unroll 4
        for (int64_t j = 0; j < last; j += VECTOR_BYTES / to_size)
            put(to + j * to_size, load(from + j * from_size, types), streams);
        put(to + last * to_size, load(from + last * from_size, types), streams);
    }
}

/* Asks for a run that will be read after line j's: further along it or, of many lines, a later
 * one's.
 */
MPS_INLINE void prefetch_after(mps_copy_block strip, int64_t j, int64_t from_line, int64_t run) {
    const int64_t later = j + FEW_LINES;
    if (strip.inner <= FEW_LINES)
        prefetch(strip.from, j * from_line + READ_AHEAD, run);
    else if (later < strip.inner)
        prefetch(strip.from, later * from_line, run);
    else
        prefetch(strip.from, (later - strip.inner) * from_line + run, run);
}

/* Transposes a strip into rows `to_row` apart. The last squares overlap those before them. */
MPS_INLINE void turn_strip(mps_copy_block strip, int64_t to_row, int64_t from_line,
                           conversion types) {
    const int64_t to_size = (int64_t)mps_element_size(types.to);
    const int64_t from_size = (int64_t)mps_element_size(types.from);
    const int64_t side = VECTOR_BYTES / to_size;
    if (strip.inner < side || strip.outer < side) {
        for (int64_t j = 0; j < strip.inner; j++)
#pragma GCC unroll 4
            for (int64_t i = 0; i < strip.outer; i++)
                move_one(strip.to + i * to_row + j * to_size,
                         strip.from + j * from_line + i * from_size, types);
        return;
    }
    for (int64_t line = 0; line < strip.inner; line += side) {
        const int64_t j = mps_min(line, strip.inner - side);
        char *to = strip.to + j * to_size;
        const char *from = strip.from + j * from_line;
        for (int64_t k = 0; k < side; k++)
            prefetch_after(strip, j + k, from_line, strip.outer * from_size);
        const int64_t last = strip.outer - side;
        for (int64_t i = 0; i < last; i += side)
            turn_square(to + i * to_row, to_row, from + i * from_size, from_line, types);
        turn_square(to + last * to_row, to_row, from + last * from_size, from_line, types);
    }
}

static void stream_bytes(char *to, const char *from, int64_t bytes) {
    int64_t done = 0;
#pragma GCC unroll 4
    for (; done + VECTOR_BYTES <= bytes; done += VECTOR_BYTES)
        stream(to + done, load(from + done, (conversion){MPS_UINT8, MPS_UINT8}));
    if (done < bytes)
        memcpy(to + done, from + done, (size_t)(bytes - done));
}

/* The destination is contiguous along the inner axis and the source along the outer one. A strip
 * that is to be streamed is turned in a buffer, from which its lines leave whole. */
MPS_INLINE void transpose(const blocked_copy *job, mps_copy_block block, conversion types) {
    alignas(MPS_CACHE_LINE) char buffer[TRANSPOSED_LINES * LONG_RUN + 2 * STRIP];
    const int64_t to_size = (int64_t)mps_element_size(types.to);
    const int64_t to_row = job->copy.to_step[MPS_COPY_OUTER];
    const int64_t row_bytes = block.inner * to_size;
    const int64_t run = block.inner <= FEW_LINES ? SHORT_RUN : LONG_RUN;
    const int64_t rows = mps_round_up(mps_ceil_div(STRIP, row_bytes), run / to_size);
    const bool streams = can_stream(job, block, to_size);
    for (int64_t first = 0; first < block.outer; first += rows) {
        char *to = block.to + first * to_row;
        const mps_copy_block strip = {streams ? buffer : to,
                                      block.from + first * (int64_t)mps_element_size(types.from),
                                      (int)mps_min(rows, block.outer - first), block.inner};
        turn_strip(strip, streams ? row_bytes : to_row, job->copy.from_step[MPS_COPY_INNER], types);
        if (streams && to_row == row_bytes)
            stream_bytes(to, buffer, strip.outer * row_bytes);
        else if (streams)
            for (int64_t i = 0; i < strip.outer; i++)
                stream_bytes(to + i * to_row, buffer + i * row_bytes, row_bytes);
    }
}

/* For a conversion that `load` can do. */
MPS_INLINE void copy_by_vectors(const blocked_copy *job, mps_copy_block block, conversion types) {
    const mps_copy *copy = &job->copy;
    const int64_t to_size = (int64_t)mps_element_size(types.to);
    const int64_t from_size = (int64_t)mps_element_size(types.from);
    const bool packed = copy->to_step[MPS_COPY_INNER] == to_size;
    const int64_t bytes = block.inner * to_size;
    const bool rows =
        packed && copy->from_step[MPS_COPY_INNER] == from_size && bytes >= VECTOR_BYTES;
    if (rows && bytes % VECTOR_BYTES == 0 && can_stream(job, block, to_size))
        copy_rows(job, block, types, true);
    else if (rows)
        copy_rows(job, block, types, false);
    else if (packed && copy->transposes && copy->from_step[MPS_COPY_OUTER] == from_size &&
             to_size > 1)
        transpose(job, block, types);
    else
        copy_elements(copy, block, types);
}

static void copy_block(const blocked_copy *job, mps_copy_block block) {
    const conversion types = {job->copy.to_type, job->copy.from_type};
    const size_t size = types.to == types.from ? mps_element_size(types.to) : 0;
    if (size == 1)
        copy_by_vectors(job, block, (conversion){MPS_UINT8, MPS_UINT8});
    else if (size == 4)
        copy_by_vectors(job, block, (conversion){MPS_INT32, MPS_INT32});
    else if (size == 8)
        copy_by_vectors(job, block, (conversion){MPS_INT64, MPS_INT64});
    else if (size == 16)
        copy_by_vectors(job, block, (conversion){MPS_COMPLEX128, MPS_COMPLEX128});
    else if (types.to == MPS_FLOAT32 && types.from == MPS_FLOAT64)
        copy_by_vectors(job, block, (conversion){MPS_FLOAT32, MPS_FLOAT64});
    else if (types.to == MPS_COMPLEX64 && types.from == MPS_COMPLEX128)
        copy_by_vectors(job, block, (conversion){MPS_COMPLEX64, MPS_COMPLEX128});
    else if (types.to == MPS_FLOAT64 && types.from == MPS_FLOAT32)
        copy_elements(&job->copy, block, (conversion){MPS_FLOAT64, MPS_FLOAT32});
    else
        copy_elements(&job->copy, block, types);
}

static void copy_part(const void *args, int part, int parts) {
    const blocked_copy *job = args;
    const mps_copy *copy = &job->copy;
    const int64_t end = mps_part_begin(job->blocks, parts, part + 1);
    for (int64_t index = mps_part_begin(job->blocks, parts, part); index < end; index++) {
        const mps_copy_block block = mps_copy_find_block(copy, job->outer, job->inner, index);
        for (int64_t plane = 0; plane < job->planes; plane++)
            copy_block(job, (mps_copy_block){block.to + plane * copy->to_step[1],
                                             block.from + plane * copy->from_step[1], block.outer,
                                             block.inner});
    }
    end_streaming();
}

mps_status mps_host_copy_strided(mps_context *context, const mps_copy *copy) {
    blocked_copy job = {.copy = *copy, .planes = 1};
    job.inner =
        (int)mps_min(copy->extent[MPS_COPY_INNER], copy->transposes ? TRANSPOSED_LINES : BLOCK);
    job.outer = (int)mps_min(copy->extent[MPS_COPY_OUTER],
                             mps_power_of_two(BLOCK / job.inner)); /* whole lines */
    /* Planes that interleave on either side, as member tiles do, advance together. */
    if (!copy->transposes && copy->extent[1] > 1 &&
        copy->extent[MPS_COPY_OUTER] > INTERLEAVED_ROWS &&
        (llabs(copy->from_step[1]) < llabs(copy->from_step[MPS_COPY_OUTER]) ||
         llabs(copy->to_step[1]) < llabs(copy->to_step[MPS_COPY_OUTER]))) {
        job.planes = copy->extent[1];
        job.copy.extent[1] = 1;
        job.outer = (int)mps_min(job.outer, INTERLEAVED_ROWS);
    }
    job.blocks = mps_copy_count_blocks(&job.copy, job.outer, job.inner);
    const int64_t bytes =
        job.blocks * job.planes * job.outer * job.inner * (int64_t)mps_dtype_size(copy->to_type);
    job.streams = bytes >= MPS_STREAMED_BYTES;
    mps_host_launch(context, "deep copy", mps_host_parts(context, bytes), copy_part, &job);
    return MPS_SUCCESS;
}
