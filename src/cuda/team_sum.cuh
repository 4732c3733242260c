/* A team is the threads along a block's x, which solve one member. It is either one warp, beside
 * others along y that finish independently, or a whole block of several. */
#ifndef MPS_CUDA_TEAM_SUM_CUH
#define MPS_CUDA_TEAM_SUM_CUH

#include "cuda/launch.cuh"
#include "exec/pack.h"

enum {
    TEAM_MOST_TERMS = 7
};

KERNEL_INLINE void wait_for_team(void) {
    if (blockDim.x == MPS_WARP)
        __syncwarp();
    else
        __syncthreads();
}

/* Sums over each 4 neighbouring lanes, and over the warp. Every lane gets the same bits. */
#if SCALAR_IS_DOUBLE && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900)
/* These GPUs multiply 8 x 4 by 4 x 8 doubles in about the time of one shuffle. Lane l holds element
 * (l / 4, l % 4) of the first factor and of the second's transpose, and gets elements 2 (l % 4) and
 * the next of row l / 4 of the product. With ones for a factor, that is a sum. */
KERNEL_INLINE double2 warp_product(double a, double b) {
    double2 d;
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%4, %4};"
                 : "=d"(d.x), "=d"(d.y)
                 : "d"(a), "d"(b), "d"(0.0));
    return d;
}

KERNEL_INLINE real quad_sum(real word) {
    return warp_product(word, 1).x;
}

KERNEL_INLINE real warp_sum(real word) {
    const double2 quads = warp_product(1, word);
    return quad_sum(quads.x + quads.y);
}
#else
KERNEL_INLINE real quad_sum(real word) {
    word += __shfl_xor_sync(~0U, word, 1);
    return word + __shfl_xor_sync(~0U, word, 2);
}

KERNEL_INLINE real warp_sum(real word) {
#pragma unroll
    for (int distance = MPS_WARP / 2; distance >= 4; distance /= 2)
        word += __shfl_xor_sync(~0U, word, distance);
    return quad_sum(word);
}
#endif

template <real sum(real)> KERNEL_INLINE pack sum_parts(pack a) {
    return pack_of(sum(scalar_re(a)), SCALAR_IS_COMPLEX ? sum(scalar_im(a)) : 0);
}

/* The warps' sums lie [half][term][warp]: a warp may start the next sum, in the other half, while
 * others read this one. Warps that do not exist leave zeros. */
template <int most_warps> struct team_partials {
    static constexpr int HALF = TEAM_MOST_TERMS * most_warps, SCALARS = 2 * HALF;
    pack *own, *first; /* this warp's sum of term 0, and the first that this thread reads */
    int flip;          /* from there to the other half */

    __device__ __forceinline__ void open(pack *room) {
        for (int at = threadIdx.x; at < SCALARS && blockDim.x > MPS_WARP; at += blockDim.x)
            room[at] = pack_zero();
        own = room + threadIdx.x / MPS_WARP;
        first = room + threadIdx.x % 4;
        flip = HALF;
        wait_for_team();
    }
};

/* Gives every thread the same bits, and orders the team's memory accesses like a barrier. */
template <int terms, int most_warps>
KERNEL_INLINE void team_sum(team_partials<most_warps> *partials, pack *totals) {
    static_assert(terms <= TEAM_MOST_TERMS);
    __syncwarp();
#pragma unroll
    for (int term = 0; term < terms; term++)
        totals[term] = sum_parts<warp_sum>(totals[term]);
    if constexpr (most_warps > 1) {
        if (blockDim.x == MPS_WARP)
            return;
        if (threadIdx.x % MPS_WARP == 0)
#pragma unroll
            for (int term = 0; term < terms; term++)
                partials->own[term * most_warps] = totals[term];
        __syncthreads();
#pragma unroll 1
        for (unsigned warp = 0; warp == 0 || (most_warps > 8 && warp * MPS_WARP < blockDim.x);
             warp += 8)
#pragma unroll
            for (int term = 0; term < terms; term++) {
                const pack *sums = partials->first + term * most_warps + warp;
                const pack pair = pack_add(sums[0], sums[4]);
                totals[term] = warp == 0 ? pair : pack_add(totals[term], pair);
            }
#pragma unroll
        for (int term = 0; term < terms; term++)
            totals[term] = sum_parts<quad_sum>(totals[term]);
        partials->own += partials->flip;
        partials->first += partials->flip;
        partials->flip = -partials->flip;
    }
}

#endif
