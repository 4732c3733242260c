/* Kernel variants, and the choice among them.
 *
 * A kernel text is compiled once for each scalar type and target, and ends by defining a table
 * named MPS_VARIANT(family). The code that calls it writes MPS_KERNEL_FAMILY(family) once, and
 * gets the function family_for(context, dtype). The table's struct type is named `family` too. */
#ifndef MPS_EXEC_ISA_H
#define MPS_EXEC_ISA_H

#include "exec/base.h"

typedef enum mps_target {
    MPS_TARGET_BASELINE, /* SSE2 on x86-64, NEON on AArch64 */
    MPS_TARGET_AVX2,
    MPS_TARGET_AVX512,
    MPS_TARGET_CUDA,
    MPS_TARGETS
} mps_target;

MPS_BEGIN_C

/* Sets context->isa from a name as in mps_context_options. */
mps_status mps_isa_select(mps_context *context, const char *name);

const char *mps_isa_name(mps_target isa);

/* Whether this build has the target's kernels. */
bool mps_target_is_built(mps_target target);

MPS_END_C

#define MPS_PASTE_(a, b) a##_##b
#define MPS_PASTE(a, b) MPS_PASTE_(a, b)
#define MPS_VARIANT(family) MPS_PASTE(family, MPS_VARIANT_SUFFIX)

/* Begins the definition of this variant's table. */
#ifdef __cplusplus
#define MPS_KERNEL_TABLE(family) extern "C" const family MPS_VARIANT(family)
#else
#define MPS_KERNEL_TABLE(family) const family MPS_VARIANT(family)
#endif

/* A target that is not built is never selected; its row repeats the baseline's. */
#ifdef MPS_HAVE_AVX2
#define MPS_AVX2_ROW avx2
#else
#define MPS_AVX2_ROW baseline
#endif
#ifdef MPS_HAVE_AVX512
#define MPS_AVX512_ROW avx512
#else
#define MPS_AVX512_ROW baseline
#endif
#ifdef MPS_HAVE_CUDA
#define MPS_CUDA_ROW cuda
#else
#define MPS_CUDA_ROW baseline
#endif

/* The variants' names in the order of mps_target and mps_dtype, each after `mark`. */
#define MPS_VARIANT_ROW(mark, family, row)                                                         \
    mark MPS_PASTE(family##_f64, row), mark MPS_PASTE(family##_f32, row),                          \
        mark MPS_PASTE(family##_c128, row), mark MPS_PASTE(family##_c64, row)
#define MPS_VARIANTS(mark, family)                                                                 \
    MPS_VARIANT_ROW(mark, family, baseline), MPS_VARIANT_ROW(mark, family, MPS_AVX2_ROW),          \
        MPS_VARIANT_ROW(mark, family, MPS_AVX512_ROW), MPS_VARIANT_ROW(mark, family, MPS_CUDA_ROW)

#define MPS_KERNEL_FAMILY(family)                                                                  \
    extern const family MPS_VARIANTS(, family);                                                    \
    static inline const family *family##_for(const mps_context *context, mps_dtype dtype) {        \
        static const family *const variants[] = {MPS_VARIANTS(&, family)};                         \
        return variants[(int)context->target * MPS_SCALAR_TYPES + (int)dtype];                     \
    }

#endif
