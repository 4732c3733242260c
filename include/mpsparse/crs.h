/* An ensemble matrix: a graph, one value a member for each of its entries, and a version.
 *
 * Values come and go as views with the axes (values, members), in any space, with any strides and
 * of any scalar type that converts. A view with one axis is one member. */
#ifndef MPSPARSE_CRS_H
#define MPSPARSE_CRS_H

#include <mpsparse/graph.h>
#include <mpsparse/view.h>

typedef struct mps_crs mps_crs;

/* What a matrix stores. Every operation that reads accepts every form; a change that the form
 * cannot hold is MPS_ERROR_FORM. */
typedef enum mps_form {
    MPS_FORM_GENERAL,   /* every entry of every member */
    MPS_FORM_SYMMETRIC, /* the lower triangle */
    MPS_FORM_HERMITIAN, /* the lower triangle; the same as symmetric for real types */
    MPS_FORM_AFFINE     /* A(s) = sum over k of theta_k(s) A_k: the terms A_k and the theta_k(s) */
} mps_form;

typedef struct mps_crs_options {
    mps_dtype dtype;
    mps_form form;
    /* Rounds the stored values of a double-precision matrix to float. Arithmetic and vectors stay
     * in double, and the rounded values are the matrix. Not for the affine form. */
    bool float_storage;
    const char *label;
} mps_crs_options;

/* Makes `members` matrices of zeros. NULL options mean general doubles.
 *
 * The symmetric and Hermitian forms take either the full pattern or one triangle of it, upper or
 * lower. The matrix's graph is always the full pattern. */
MPS_API mps_status mps_crs_create(mps_graph *graph, int64_t members, const mps_crs_options *options,
                                  mps_crs **matrix);

/* Makes a general matrix on the caller's values, with no copy. They must outlive the matrix, lie
 * contiguously as [entry][member] where the context computes, and belong to a graph whose inputs
 * were sorted and free of duplicates. The caller may change them between calls, and calls that
 * set the matrix's values write to them. */
MPS_API mps_status mps_crs_borrow(mps_graph *graph, const mps_view *values, mps_crs **matrix);

/* Makes an affine matrix, which is never expanded. The members of `terms` are the A_k, and
 * `coefficients` has the axes (terms, members); both are copied. The matrix has the wider precision
 * of the two, and is complex if either is. Real terms stay real in storage. */
MPS_API mps_status mps_crs_create_affine(const mps_crs *terms, const mps_view *coefficients,
                                         mps_crs **matrix);

/* Copies a matrix into another type, form or storage. Only an affine matrix converts to the affine
 * form, and a conversion to a symmetric form checks the values as mps_crs_set_values does. */
MPS_API mps_status mps_crs_convert(const mps_crs *matrix, const mps_crs_options *options,
                                   mps_crs **converted);

/* Members [first, first + count) with no copy. The range shares its parent's values and version,
 * and either may be destroyed first. */
MPS_API mps_status mps_crs_range(mps_crs *matrix, int64_t first, int64_t count, mps_crs **range);

/* Accepts NULL. */
MPS_API void mps_crs_destroy(mps_crs *matrix);

typedef struct mps_crs_info {
    mps_context *context;
    mps_graph *graph; /* borrowed from the matrix */
    int64_t rows, columns, entries, members;
    int64_t inputs; /* the values a member in MPS_ORDER_INPUTS */
    mps_dtype dtype;
    mps_form form;
    bool float_storage;
    bool borrowed;
    int64_t terms;       /* 0 unless affine */
    int64_t value_bytes; /* of the stored values, or of the terms and coefficients */
    int64_t index_bytes; /* of the row offsets, the column indices and any map to stored values */
    uint64_t version;    /* raised by every call that changes values */
} mps_crs_info;

MPS_API mps_crs_info mps_crs_get_info(const mps_crs *matrix);

typedef enum mps_order {
    MPS_ORDER_INPUTS, /* that of the pattern given to mps_graph_create; duplicates are summed */
    MPS_ORDER_ENTRIES /* that of mps_graph_get_csr on the matrix's graph */
} mps_order;

/* Replaces all values, given in MPS_ORDER_INPUTS. Values for one member broadcast.
 *
 * A symmetric or Hermitian matrix that gets both triangles waits for the device, to check that they
 * agree: a_ij and a_ji may differ by 64 roundings of themselves or of the smaller of a_ii and a_jj.
 * If not, the error names the entry and the member, and the matrix is unchanged. */
MPS_API mps_status mps_crs_set_values(mps_crs *matrix, const mps_view *values);

/* Likewise for as many members as `values` has, from `first` on, and in either order. */
MPS_API mps_status mps_crs_set_members(mps_crs *matrix, int64_t first, mps_order order,
                                       const mps_view *values);

/* Reads as many members as `values` has, from `first` on, in MPS_ORDER_ENTRIES, from any form. */
MPS_API mps_status mps_crs_get_members(const mps_crs *matrix, int64_t first,
                                       const mps_view *values);

/* Replaces an affine matrix's coefficients (terms, members), at the cost of copying them alone. */
MPS_API mps_status mps_crs_set_coefficients(mps_crs *matrix, const mps_view *coefficients);

#endif
