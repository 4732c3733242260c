/* The sparse product on the GPU. Each entry is the inner product of a left row and a right column,
 * and belongs to one warp, so there are no atomics and no lists of pairs.
 *
 * A warp's threads play two parts in turn. As searchers, each takes an item of the shorter line and
 * looks for its index in the longer. As members, they all go through the matches together. */
#include "crs/kernels/input.h"
#include "crs/kernels/spgemm.h"
#include "cuda/launch.cuh"

enum {
    BLOCK_WARPS = 8,
    /* Matches whose loads start before any is used. */
    BATCH = 4,
    /* A warp takes up to this many entries, which share the search for their row, as long as each
     * multiprocessor gets WARPS_TO_FILL warps. */
    MAX_RUN = 8,
    WARPS_TO_FILL = 256
};

typedef struct {
    mps_spgemm_job job;
    int run;
} spgemm_launch;

/* One member's values in a factor that stores them as `element`. */
template <typename element> struct reader {
    const element *origin;
    int32_t stride;

    __device__ reader(const mps_lines *lines, int member) {
        const mps_values *values = &lines->values;
        const mps_lane lane = mps_values_lane(values, values->members == 1 ? 0 : member);
        origin = (const element *)values->data + lane.offset;
        stride = lane.stride;
    }
    KERNEL_INLINE int32_t key_of(const mps_lines *lines, int64_t item) {
        return mps_lines_code(lines, item);
    }
    __device__ pack load(const mps_lines *, int32_t key) const {
        const element *from = origin + (int64_t)mps_slot_in(key) * stride;
        return sizeof(element) < sizeof(scalar) ? pack_load_narrow((const narrow *)from, 1)
                                                : pack_load((const scalar *)from, 1);
    }
};

/* Likewise for any form. Its keys are entries, whose values come conjugated if they are mirrored.
 */
template <> struct reader<void> {
    int member;

    __device__ reader(const mps_lines *, int index) : member(index) {}
    KERNEL_INLINE int32_t key_of(const mps_lines *lines, int64_t item) {
        return (int32_t)mps_lines_entry(lines, item);
    }
    __device__ pack load(const mps_lines *lines, int32_t key) const {
        return input_entry(&lines->values, key, member, 1);
    }
};

/* The last of `count` >= 1 sorted values that is at most `bound`, or else the first. */
template <typename value>
KERNEL_INLINE int last_up_to(const value *values, int count, value bound) {
    int low = 0;
    while (count > 1) {
        const int half = count / 2;
        low += values[low + half] <= bound ? half : 0;
        count -= half;
    }
    return low;
}

/* Adds the products of the keys that the threads in `matches` hold, lowest thread first. */
template <typename left_reader, typename right_reader>
KERNEL_INLINE pack add_matches(const mps_spgemm_job *job, left_reader left, right_reader right,
                               unsigned matches, int32_t left_key, int32_t right_key, pack sum) {
    while (matches) {
        pack a[BATCH], b[BATCH];
        const int count = __popc(matches);
        const int first = __ffs(matches) - 1;
#pragma unroll
        for (int d = 0; d < BATCH; d++) {
            /* Past the last, reading the first again keeps branches from between the loads. */
            const int source = matches ? __ffs(matches) - 1 : first;
            matches &= matches - 1;
            const int32_t from_left = __shfl_sync(~0U, left_key, source);
            const int32_t from_right = __shfl_sync(~0U, right_key, source);
            a[d] = pack_conj_if(left.load(&job->left, from_left),
                                mps_lines_conjugate(&job->left, from_left));
            b[d] = pack_conj_if(right.load(&job->right, from_right),
                                mps_lines_conjugate(&job->right, from_right));
        }
#pragma unroll
        for (int d = 0; d < BATCH; d++)
            sum = d < count ? pack_madd(a[d], b[d], sum) : sum;
    }
    return sum;
}

template <typename left_reader, typename right_reader>
KERNEL_INLINE pack inner_product(const mps_spgemm_job *job, left_reader left, right_reader right,
                                 int64_t row, int32_t column) {
    const int32_t row_begin = (int32_t)job->left.offsets[row];
    const int32_t row_length = (int32_t)job->left.offsets[row + 1] - row_begin;
    const int32_t column_begin = (int32_t)job->right.offsets[column];
    const int32_t column_length = (int32_t)job->right.offsets[column + 1] - column_begin;
    const bool walks_row = row_length < column_length;
    const int32_t *in_row = job->left.indices + row_begin;
    const int32_t *in_column = job->right.indices + column_begin;
    const int32_t *walked = walks_row ? in_row : in_column;
    const int32_t *searched = walks_row ? in_column : in_row;
    const unsigned length = min(row_length, column_length);
    pack sum = pack_zero();
    for (unsigned first = 0; first < length; first += MPS_WARP) {
        const int own = min(first + threadIdx.x, length - 1);
        const int found = last_up_to(searched, max(row_length, column_length), walked[own]);
        const bool is_match = first + threadIdx.x < length && searched[found] == walked[own];
        int32_t left_key = 0, right_key = 0;
        if (is_match) {
            left_key = left_reader::key_of(&job->left, row_begin + (walks_row ? own : found));
            right_key = right_reader::key_of(&job->right, column_begin + (walks_row ? found : own));
        }
        sum = add_matches(job, left, right, __ballot_sync(~0U, is_match), left_key, right_key, sum);
    }
    return sum;
}

/* Every branch and bound is the same for a whole warp. Threads past the last member repeat it. */
template <typename left_element, typename right_element>
static __global__ void __launch_bounds__(BLOCK_WARPS *MPS_WARP)
    spgemm_kernel(const __grid_constant__ spgemm_launch launch) {
    const mps_spgemm_job *job = &launch.job;
    const mps_lines *result = &job->result;
    const int64_t begin =
        job->item + ((int64_t)blockIdx.x * BLOCK_WARPS + threadIdx.y) * launch.run;
    const int64_t end = mps_min(begin + launch.run, job->item_end);
    if (begin >= end)
        return;
    const unsigned members = result->values.members;
    int64_t row =
        job->row + last_up_to(result->offsets + job->row, (int)(job->row_end - job->row), begin);
    const int64_t first_row = row;
    for (unsigned first = blockIdx.y * MPS_WARP; first < members; first += gridDim.y * MPS_WARP) {
        const int member = min(first + threadIdx.x, members - 1);
        const reader<left_element> left(&job->left, member);
        const reader<right_element> right(&job->right, member);
        const mps_lane lane = mps_values_lane(&result->values, member);
        row = first_row;
        for (int64_t item = begin; item < end; item++) {
            while (result->offsets[row + 1] <= item)
                row++;
            const int32_t slot = mps_lines_code(result, item);
            if (slot < 0)
                continue;
            const pack sum = inner_product(job, left, right, row, result->indices[item]);
            if (first + threadIdx.x < members)
                ((scalar *)result->values.data)[lane.offset + (int64_t)slot * lane.stride] = sum;
        }
    }
}

static const void *choose_kernel(const mps_values *left, const mps_values *right) {
    if (left->terms || right->terms || (left->is_narrow && right->is_narrow))
        return (const void *)spgemm_kernel<void, void>;
    if (left->is_narrow)
        return (const void *)spgemm_kernel<narrow, scalar>;
    return right->is_narrow ? (const void *)spgemm_kernel<scalar, narrow>
                            : (const void *)spgemm_kernel<scalar, scalar>;
}

static mps_status multiply(mps_context *context, const mps_spgemm_job *job) {
    const int64_t items = job->item_end - job->item;
    const int64_t panels = mps_ceil_div(job->result.values.members, MPS_WARP);
    const int64_t share = items * panels / (context->gpu.multiprocessors * WARPS_TO_FILL);
    const spgemm_launch launch = {*job, (int)mps_max(1, mps_min(share, MAX_RUN))};
    mps_cuda_shape shape = {};
    shape.block = dim3(MPS_WARP, BLOCK_WARPS);
    shape.grid =
        dim3(mps_ceil_div(items, launch.run * BLOCK_WARPS), mps_min(panels, MPS_MAX_GRID_Y));
    return mps_cuda_launch(context, "sparse product",
                           choose_kernel(&job->left.values, &job->right.values), shape, &launch);
}

MPS_KERNEL_TABLE(mps_spgemm_kernels) = {multiply, true};
