/* A view is a labelled, strided array of up to four axes in one memory space.
 *
 * It is a plain value: copy it into a kernel's arguments or pass it around freely. Copies share
 * the elements, and the one that mps_view_create filled in is destroyed once. */
#ifndef MPSPARSE_VIEW_H
#define MPSPARSE_VIEW_H

#include <mpsparse/types.h>

#define MPS_MAX_RANK 4

typedef struct mps_view {
    void *data;
    int64_t extent[MPS_MAX_RANK]; /* 1 past the rank */
    int64_t stride[MPS_MAX_RANK]; /* in elements, of any sign; 0 repeats an element */
    int rank;
    mps_dtype dtype;
    mps_space space;      /* never MPS_SPACE_DEFAULT */
    bool owned;           /* whether mps_view_destroy frees `data` */
    mps_context *context; /* may be NULL for borrowed host memory */
    char label[32];       /* held in place so that device code can name it; cut to fit */
} mps_view;

typedef enum mps_layout {
    MPS_LAYOUT_RIGHT,  /* the last axis is contiguous, as in C */
    MPS_LAYOUT_LEFT,   /* the first axis is contiguous, as in Fortran */
    MPS_LAYOUT_STRIDED /* the strides are given; for borrowed memory only */
} mps_layout;

typedef struct mps_view_spec {
    const char *label;
    mps_dtype dtype;
    int rank;
    int64_t extent[MPS_MAX_RANK];
    mps_space space;
    mps_layout layout;
    int64_t stride[MPS_MAX_RANK];
    bool uninitialised; /* skip the zeroing */
} mps_view_spec;

/* Allocates a view, full of zeros. */
MPS_API mps_status mps_view_create(mps_context *context, const mps_view_spec *spec, mps_view *view);

/* Describes the caller's memory, which must outlive the view. */
MPS_API mps_status mps_view_borrow(mps_context *context, const mps_view_spec *spec, void *data,
                                   mps_view *view);

/* Borrows a C array `data[rows][columns]` on the host. Calls check it when they get it. */
MPS_API mps_view mps_view_of_array(mps_dtype dtype, const void *data, int64_t rows,
                                   int64_t columns);

/* A host view of the same shape and axis order, not yet filled. Where the host can reach `view`
 * already, the mirror borrows it, and a copy between the two does nothing. */
MPS_API mps_status mps_view_mirror(const mps_view *view, mps_view *mirror);

/* Subviews borrow their parent's elements. A slice keeps the indices begin, begin + step, ... of
 * one axis that come before `end`; a negative step runs backwards, down to an `end` of -1. */
MPS_API mps_status mps_view_slice(mps_context *context, const mps_view *view, int axis,
                                  int64_t begin, int64_t end, int64_t step, mps_view *slice);

/* The subview at one index of an axis, which is dropped: a matrix's row or column, say. */
MPS_API mps_status mps_view_select(mps_context *context, const mps_view *view, int axis,
                                   int64_t index, mps_view *selected);

/* Sets every element to `*value`, which is on the host and of the view's type. */
MPS_API mps_status mps_view_fill(mps_context *context, const mps_view *view, const void *value);

/* Frees an owned view's elements, and zeroes the struct. Accepts a zeroed view. */
MPS_API void mps_view_destroy(mps_view *view);

/* Deep copy between any layouts and spaces. The extents must agree, except that an axis of `from`
 * with one element broadcasts. Scalar types convert, but never by dropping an imaginary part.
 * Views that overlap without being the same are copied as if through a temporary. */
MPS_API mps_status mps_view_copy(mps_context *context, const mps_view *to, const mps_view *from);

#endif
