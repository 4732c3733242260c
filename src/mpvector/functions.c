/* Picks the variant of the elementary functions that an MP vector's share asks for. */
#include "mpvector/kernels/functions.h"

#define HOST_VARIANTS(mark)                                                                        \
    MPS_VARIANT_ROW(mark, mps_function_kernels, baseline),                                         \
        MPS_VARIANT_ROW(mark, mps_function_kernels, MPS_AVX2_ROW),                                 \
        MPS_VARIANT_ROW(mark, mps_function_kernels, MPS_AVX512_ROW)

extern const mps_function_kernels HOST_VARIANTS();

void mps_math_call_on_host(int32_t isa, mps_dtype dtype, const mps_math_call *call) {
    static const mps_function_kernels *const variants[] = {HOST_VARIANTS(&)};
    variants[isa * MPS_SCALAR_TYPES + (int)dtype]->call(call);
}
