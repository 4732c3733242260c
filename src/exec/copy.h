/* A strided copy within one memory space, in the form that both back ends run. */
#ifndef MPS_EXEC_COPY_H
#define MPS_EXEC_COPY_H

#include "exec/base.h"
#include <mpsparse/view.h>

/* The last two axes make a plane, which is copied in blocks. The destination runs fastest along
 * MPS_COPY_INNER; the source does too, or else along MPS_COPY_OUTER and `transposes` is set. */
enum {
    MPS_COPY_OUTER = MPS_MAX_RANK - 2,
    MPS_COPY_INNER = MPS_MAX_RANK - 1
};

/* A larger destination would not stay in the host's cache, so it is written without being read. */
enum {
    MPS_STREAMED_BYTES = 16 << 20
};

typedef struct mps_copy {
    char *to;
    const char *from;
    mps_dtype to_type, from_type;
    int64_t extent[MPS_MAX_RANK];
    int64_t to_step[MPS_MAX_RANK], from_step[MPS_MAX_RANK]; /* in bytes */
    bool transposes;
} mps_copy;

/* A block of one plane. */
typedef struct mps_copy_block {
    char *to;
    const char *from;
    int outer, inner;
} mps_copy_block;

MPS_INLINE int64_t mps_copy_count_blocks(const mps_copy *copy, int outer, int inner) {
    return copy->extent[0] * copy->extent[1] * mps_ceil_div(copy->extent[MPS_COPY_OUTER], outer) *
           mps_ceil_div(copy->extent[MPS_COPY_INNER], inner);
}

/* Block number `index`, when full blocks hold outer x inner elements. */
MPS_INLINE mps_copy_block mps_copy_find_block(const mps_copy *copy, int outer, int inner,
                                              int64_t index) {
    const int sizes[MPS_MAX_RANK] = {1, 1, outer, inner};
    mps_copy_block block = {copy->to, copy->from, 0, 0};
    for (int axis = MPS_COPY_INNER; axis >= 0; axis--) {
        const int64_t blocks = mps_ceil_div(copy->extent[axis], sizes[axis]);
        const int64_t first = index % blocks * sizes[axis];
        index /= blocks;
        block.to += first * copy->to_step[axis];
        block.from += first * copy->from_step[axis];
        if (axis == MPS_COPY_INNER)
            block.inner = (int)mps_min(inner, copy->extent[axis] - first);
        if (axis == MPS_COPY_OUTER)
            block.outer = (int)mps_min(outer, copy->extent[axis] - first);
    }
    return block;
}

/* Conversions between scalar types go through the widest one. */
MPS_INLINE mps_complex128 mps_scalar_read(const void *from, mps_dtype dtype) {
    mps_complex128 value = {0, 0};
    value.re = mps_is_double(dtype) ? ((const double *)from)[0] : ((const float *)from)[0];
    if (mps_is_complex(dtype))
        value.im = mps_is_double(dtype) ? ((const double *)from)[1] : ((const float *)from)[1];
    return value;
}

MPS_INLINE void mps_scalar_write(void *to, mps_dtype dtype, mps_complex128 value) {
    if (mps_is_double(dtype))
        ((double *)to)[0] = value.re;
    else
        ((float *)to)[0] = (float)value.re;
    if (dtype == MPS_COMPLEX128)
        ((double *)to)[1] = value.im;
    if (dtype == MPS_COMPLEX64)
        ((float *)to)[1] = (float)value.im;
}

MPS_BEGIN_C

/* mps_view_copy for views that are known to be valid and to agree. */
mps_status mps_view_copy_trusted(mps_context *context, const mps_view *to, const mps_view *from);

/* Grows the workspace so that no copy of a part of `from` to the device can run out of memory. A
 * caller that writes in several copies then changes everything or nothing. */
mps_status mps_copy_reserve(mps_context *context, const mps_view *from);

/* Refuses a conversion that would lose more than precision. Errors call the source `name`. */
mps_status mps_check_conversion(mps_context *context, const char *name, mps_dtype to,
                                mps_dtype from);

mps_status mps_host_copy_strided(mps_context *context, const mps_copy *copy);

MPS_END_C

#endif
