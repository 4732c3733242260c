/* The host's strided copy, which is also its transposition: planes in blocks that fit the cache.
 * It waits on memory, not on arithmetic, so the 16-byte vectors of every processor are enough. */
#include "exec/copy.h"
#include "exec/launch.h"
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

enum {
    /* Elements in a block: enough to hide the cost of finding it. */
    BLOCK = 8192,
    /* Source lines that a transposition reads at once: more would crowd the L1 cache. */
    TRANSPOSED_LINES = 64,
    /* A transposition turns a strip at a time: a multiple of STRIP_BYTES from each line, and STRIP
     * bytes or more in all. Longer strips cost fewer steps, and shorter ones overlap reads with
     * writes better. */
    STRIP_BYTES = 128,
    STRIP = 1024,
    /* Short rows, far apart, that are read at once when planes interleave in the source. */
    INTERLEAVED_ROWS = 16,
    /* The processor's own prefetching follows rows of more bytes than this. */
    SHORT_ROW = 1024,
    /* Bytes of a line that are asked for ahead of their use: about the memory's latency. */
    READ_AHEAD = 256,
    /* A larger destination would not stay in the cache, so it is written without being read. */
    STREAMED_BYTES = 16 << 20,
    VECTOR_BYTES = 16
};

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef double double_quad __attribute__((vector_size(2 * VECTOR_BYTES)));

typedef struct {
    mps_copy copy;
    int outer, inner;
    int64_t blocks;
    int64_t planes; /* if above 1, a block is repeated on this many planes of axis 1 */
    bool streams;
} blocked_copy;

/* What happens to an element. Where this is a constant, the compiler makes loops of its own. */
typedef struct {
    mps_dtype to, from;
} conversion;

MPS_INLINE void move_one(char *to, const char *from, conversion types) {
    if (types.to == types.from)
        memcpy(to, from, mps_element_size(types.to));
    else
        mps_scalar_write(to, types.to, mps_scalar_read(from, types.from));
}

/* A vector of the destination's elements, which are the source's or those rounded to float. */
MPS_INLINE floats load(const char *from, conversion types) {
    if (types.to == types.from) {
        floats bits;
        memcpy(&bits, from, sizeof bits);
        return bits;
    }
    double_quad wide;
    memcpy(&wide, from, sizeof wide);
    return __builtin_convertvector(wide, floats);
}

MPS_INLINE void store(char *to, floats value) {
    memcpy(to, &value, sizeof value);
}

/* An aligned store that bypasses the cache, and the fence that must follow the last. */
#ifdef __SSE2__
MPS_INLINE void stream(char *to, floats value) {
    _mm_stream_ps((float *)to, value);
}
#define end_streaming _mm_sfence
#else
#define stream store
#define end_streaming()
#endif

MPS_INLINE void put(char *to, floats value, bool streams) {
    if (streams)
        stream(to, value);
    else
        store(to, value);
}

MPS_INLINE floats low_halves(floats a, floats b) {
    return (floats)__builtin_shufflevector((doubles)a, (doubles)b, 0, 2);
}

MPS_INLINE floats high_halves(floats a, floats b) {
    return (floats)__builtin_shufflevector((doubles)a, (doubles)b, 1, 3);
}

/* Transposes a square whose side is one vector. */
MPS_INLINE void turn_square(char *to, int64_t to_row, const char *from, int64_t from_line,
                            conversion types) {
    const floats a = load(from, types);
    if (mps_element_size(types.to) == VECTOR_BYTES) {
        store(to, a);
        return;
    }
    const floats b = load(from + from_line, types);
    if (mps_element_size(types.to) == sizeof(double)) {
        store(to, low_halves(a, b));
        store(to + to_row, high_halves(a, b));
        return;
    }
    const floats c = load(from + 2 * from_line, types);
    const floats d = load(from + 3 * from_line, types);
    const floats ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    const floats ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    const floats cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
    const floats cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    store(to, low_halves(ab_low, cd_low));
    store(to + to_row, high_halves(ab_low, cd_low));
    store(to + 2 * to_row, low_halves(ab_high, cd_high));
    store(to + 3 * to_row, high_halves(ab_high, cd_high));
}

/* The address may be past the array, so it is formed as an integer. */
MPS_INLINE void prefetch(const char *base, int64_t offset, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += MPS_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)(offset + done))); // NOLINT
}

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
    const int64_t next = (job->planes > 1 ? job->outer : INTERLEAVED_ROWS) * from_row;
    for (int i = 0; i < block.outer; i++) {
        char *to = block.to + i * to_row;
        const char *from = block.from + i * from_row;
        if (short_rows)
            prefetch(from, job->planes > 2 ? copy->from_step[1] : next, block.inner * from_size);
#pragma GCC unroll 4
        for (int64_t j = 0; j < last; j += VECTOR_BYTES / to_size)
            put(to + j * to_size, load(from + j * from_size, types), streams);
        put(to + last * to_size, load(from + last * from_size, types), streams);
    }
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
            prefetch(from, k * from_line + READ_AHEAD, strip.outer * from_size);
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
    alignas(MPS_CACHE_LINE) char buffer[2 * TRANSPOSED_LINES * STRIP_BYTES];
    const int64_t to_size = (int64_t)mps_element_size(types.to);
    const int64_t to_row = job->copy.to_step[MPS_COPY_OUTER];
    const int64_t row_bytes = block.inner * to_size;
    const int64_t rows = mps_round_up(mps_ceil_div(STRIP, row_bytes), STRIP_BYTES / to_size);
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
    /* Planes that interleave in the source, as member tiles do, advance together. */
    if (!copy->transposes && copy->extent[1] > 1 &&
        copy->extent[MPS_COPY_OUTER] > INTERLEAVED_ROWS &&
        llabs(copy->from_step[1]) < llabs(copy->from_step[MPS_COPY_OUTER])) {
        job.planes = copy->extent[1];
        job.copy.extent[1] = 1;
        job.outer = (int)mps_min(job.outer, INTERLEAVED_ROWS);
    }
    job.blocks = mps_copy_count_blocks(&job.copy, job.outer, job.inner);
    const int64_t bytes =
        job.blocks * job.planes * job.outer * job.inner * (int64_t)mps_dtype_size(copy->to_type);
    job.streams = bytes >= STREAMED_BYTES;
    mps_host_launch(context, "deep copy", mps_host_parts(context, bytes), copy_part, &job);
    return MPS_SUCCESS;
}
