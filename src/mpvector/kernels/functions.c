/* Runs an elementary function over the members of MP vectors, a register at a time. */
#include "mpvector/kernels/functions.h"
#include "mpvector/kernels/vector_math.h"
#include <mpsparse/mp.h>

#define MPS_IS_DOUBLE SCALAR_IS_DOUBLE
#define MPS_IS_COMPLEX SCALAR_IS_COMPLEX
#define MPS_REAL_MP SIMD_BY_TYPE(mps_mp, mps_mpf)
#if SCALAR_IS_COMPLEX
#define MPS_MP SIMD_BY_TYPE(mps_mpz, mps_mpc)
#else
#define MPS_MP MPS_REAL_MP
#endif
#define MPS_MATH(name) vector_##name
#include <mpsparse/detail/mp_functions.h>

/* Idle lanes repeat the last member: any other filler could send the function down a slow path. */
MPS_INLINE MPS_CHUNK load_operand(const mps_math_call *call, int operand, int64_t first,
                                  int count) {
    const int64_t stride = call->in_stride[operand];
    const scalar *from = (const scalar *)call->in[operand] + first * stride;
    if (stride == 0)
        return MPS_FN(splat)(*from);
    if (stride == 1 && count == MPS_WIDTH)
        return MPS_FN(chunk_load)(from);
#if !SCALAR_IS_COMPLEX
    if (stride == 1)
        return simd_select(simd_first(count), simd_load(from, count),
                           MPS_FN(splat)(from[count - 1]));
#endif
    scalar members[MPS_WIDTH];
    for (int k = 0; k < MPS_WIDTH; k++)
        members[k] = from[mps_min(k, count - 1) * stride];
    return MPS_FN(chunk_load)(members);
}

MPS_INLINE void store_result(const mps_math_call *call, int64_t first, int count,
                             MPS_CHUNK result) {
    scalar *to = (scalar *)call->out + first * call->out_stride;
    if (call->out_stride == 1 && count == MPS_WIDTH) {
        MPS_FN(chunk_store)(to, result);
        return;
    }
#if !SCALAR_IS_COMPLEX
    if (call->out_stride == 1) {
        simd_store(to, result, count);
        return;
    }
#endif
    scalar members[MPS_WIDTH];
    MPS_FN(chunk_store)(members, result);
    for (int k = 0; k < count; k++)
        to[k * call->out_stride] = members[k];
}

static void run_call(const mps_math_call *call) {
    for (int64_t first = 0; first < call->length; first += MPS_WIDTH) {
        const int count = (int)mps_min(MPS_WIDTH, call->length - first);
        const MPS_CHUNK a = load_operand(call, 0, first, count);
        const MPS_CHUNK b = load_operand(call, 1, first, count);
        const MPS_CHUNK c = load_operand(call, 2, first, count);
        store_result(call, first, count, MPS_FN(evaluate)(call->function, a, b, c));
    }
}

MPS_KERNEL_TABLE(mps_function_kernels) = {run_call};
