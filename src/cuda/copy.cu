/* The GPU's strided copy. A thread block takes a block of one plane, and a transposition turns it
 * in shared memory, so that reads and writes are both coalesced. */
#include "exec/copy.h"

#include "cuda/launch.cuh"
#include <type_traits>

enum {
    THREADS = 256,
    /* The least run of elements, on each side of a transposition, that fills a warp. */
    RUN = MPS_WARP
};

/* The loads in flight for each thread. They must hide the time that it takes to find the block. */
static __host__ __device__ constexpr int per_thread(size_t element_bytes) {
    return element_bytes <= sizeof(float) ? 16 : 8;
}

typedef struct {
    mps_copy copy;
    int outer_bits, inner_bits; /* a block holds 2^outer_bits x 2^inner_bits elements */
    int64_t blocks;
    int64_t planes; /* that advance together, since they share sectors as member tiles do */
    /* This launch's first block. A loop over blocks in the kernel would have every element's
     * offsets hoisted out of it, into 120 registers. */
    int64_t first;
} blocked_copy;

/* Element `k` of a block, counted along the outer axis first or else along the inner one. */
static __device__ int2 place_of(const blocked_copy *job, int k, bool outer_first) {
    const int bits = outer_first ? job->outer_bits : job->inner_bits;
    const int fast = k & ((1 << bits) - 1);
    return outer_first ? make_int2(fast, k >> bits) : make_int2(k >> bits, fast);
}

/* Skewed, so that a warp meets different banks along either axis. */
static __device__ int shared_index(const blocked_copy *job, int2 place) {
    const int index = (place.x << job->inner_bits) + place.y;
    return index + (index >> max(job->inner_bits, 5));
}

static __device__ int64_t offset_of(const int64_t *step, int2 place) {
    return place.x * step[MPS_COPY_OUTER] + place.y * step[MPS_COPY_INNER];
}

/* A void `source` converts between whichever scalar types the copy names. */
template <typename element, typename source = element>
static __global__ void __launch_bounds__(THREADS) copy_kernel(const blocked_copy job) {
    constexpr bool converts = std::is_void_v<source>;
    constexpr int loads = per_thread(sizeof(element));
    __shared__ element turned[loads * (THREADS + THREADS / MPS_WARP)];
    __shared__ mps_copy_block found;
    const mps_copy *copy = &job.copy;
    if (threadIdx.x == 0) {
        int64_t index = job.first + blockIdx.x;
        if (job.planes > 1)
            index = index % job.planes * (job.blocks / job.planes) + index / job.planes;
        found = mps_copy_find_block(copy, 1 << job.outer_bits, 1 << job.inner_bits, index);
    }
    __syncthreads();
    const mps_copy_block block = found;

    element values[loads] = {};
#pragma unroll
    for (int k = 0; k < loads; k++) {
        const int2 place = place_of(&job, k * THREADS + threadIdx.x, copy->transposes);
        if (place.x >= block.outer || place.y >= block.inner)
            continue;
        const char *from = block.from + offset_of(copy->from_step, place);
        if constexpr (converts)
            values[k] = mps_scalar_read(from, copy->from_type);
        else
            values[k] = (element) * (const source *)from;
    }
    if (copy->transposes)
#pragma unroll
        for (int k = 0; k < loads; k++)
            turned[shared_index(&job, place_of(&job, k * THREADS + threadIdx.x, true))] = values[k];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < loads; k++) {
        const int2 place = place_of(&job, k * THREADS + threadIdx.x, false);
        if (place.x >= block.outer || place.y >= block.inner)
            continue;
        const element value = copy->transposes ? turned[shared_index(&job, place)] : values[k];
        char *to = block.to + offset_of(copy->to_step, place);
        if constexpr (converts)
            mps_scalar_write(to, copy->to_type, value);
        else
            *(element *)to = value;
    }
}

/* For the serial switch. */
static __global__ void serial_copy_kernel(const blocked_copy job) {
    const mps_copy *copy = &job.copy;
    for (int64_t index = 0; index < job.blocks; index++) {
        const mps_copy_block block =
            mps_copy_find_block(copy, 1 << job.outer_bits, 1 << job.inner_bits, index);
        for (int k = 0; k < block.outer * block.inner; k++) {
            const int2 place = make_int2(k / block.inner, k % block.inner);
            char *to = block.to + offset_of(copy->to_step, place);
            const char *from = block.from + offset_of(copy->from_step, place);
            if (copy->to_type == copy->from_type)
                memcpy(to, from, mps_element_size(copy->to_type));
            else
                mps_scalar_write(to, copy->to_type, mps_scalar_read(from, copy->from_type));
        }
    }
}

/* A complex array need only be aligned as its parts are. */
static bool is_aligned(const mps_copy *copy, size_t bytes) {
    return ((uintptr_t)copy->to | (uintptr_t)copy->from) % bytes == 0;
}

typedef struct {
    const void *function;
    int block; /* elements */
} copier;

template <typename element, typename source = element> static copier copier_of() {
    return {(const void *)copy_kernel<element, source>, THREADS * per_thread(sizeof(element))};
}

static copier copier_for(const mps_copy *copy) {
    if (copy->to_type == MPS_FLOAT32 && copy->from_type == MPS_FLOAT64)
        return copier_of<float, double>();
    if (copy->to_type == MPS_FLOAT64 && copy->from_type == MPS_FLOAT32)
        return copier_of<double, float>();
    if (copy->to_type != copy->from_type)
        return copier_of<mps_complex128, void>();
    if (copy->to_type == MPS_COMPLEX128 && is_aligned(copy, sizeof(double2)))
        return copier_of<double2>();
    if (copy->to_type == MPS_COMPLEX64 && !is_aligned(copy, sizeof(uint64_t)))
        return copier_of<mps_complex64>();
    switch (mps_dtype_size(copy->to_type)) {
    case 1:
        return copier_of<uint8_t>();
    case 4:
        return copier_of<uint32_t>();
    case 8:
        return copier_of<uint64_t>();
    default:
        return copier_of<mps_complex128>();
    }
}

mps_status mps_cuda_copy_strided(mps_context *context, const mps_copy *copy) {
    const copier kernel = copier_for(copy);
    const int64_t outer = mps_power_of_two(copy->extent[MPS_COPY_OUTER]);
    const int64_t widest = copy->transposes ? mps_max(RUN, kernel.block / outer) : kernel.block;
    const int inner = (int)mps_min(mps_power_of_two(copy->extent[MPS_COPY_INNER]), widest);
    blocked_copy job = {*copy, __builtin_ctz(kernel.block / inner), __builtin_ctz(inner),
                        mps_copy_count_blocks(copy, kernel.block / inner, inner),
                        copy->transposes ? 1 : copy->extent[1]};
    if (context->serial)
        return mps_cuda_launch(context, "deep copy", (const void *)serial_copy_kernel, {1, 1, 0},
                               &job);
    for (; job.first < job.blocks; job.first += MPS_MAX_GRID_X) {
        const unsigned blocks = (unsigned)mps_min(job.blocks - job.first, MPS_MAX_GRID_X);
        MPS_TRY(mps_cuda_launch(context, "deep copy", kernel.function, {blocks, THREADS, 0}, &job));
    }
    return MPS_SUCCESS;
}
