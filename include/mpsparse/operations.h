/* Operations on whole matrices, member by member.
 *
 * Operands have the matrix's type and device; vectors have one column and any strides. An input
 * with one member broadcasts, and may overlap what the call writes. Each change raises the version.
 * A change that the form cannot hold is MPS_ERROR_FORM, and one that needs an entry outside the
 * pattern is MPS_ERROR_PATTERN; the matrix is then unchanged.
 *
 * A Hermitian matrix takes only real factors and diagonals. Where those come in a vector, the call
 * waits for the device to check them. No other call waits, unless it says so. */
#ifndef MPSPARSE_OPERATIONS_H
#define MPSPARSE_OPERATIONS_H

#include <mpsparse/crs.h>
#include <mpsparse/vector.h>

/* A = 0, on the same pattern. An affine matrix keeps its terms and zeroes its coefficients. */
MPS_API mps_status mps_crs_zero(mps_crs *matrix);

/* A = alpha A, in any form. */
MPS_API mps_status mps_crs_scale(mps_crs *matrix, mps_coefficient alpha);

/* Y = alpha X + beta Y, where Y's pattern contains X's. A general Y takes an X of any form, and a
 * symmetric or Hermitian Y one of its own. Separate graphs are matched on the host in each call. */
MPS_API mps_status mps_crs_add(mps_coefficient alpha, const mps_crs *x, mps_coefficient beta,
                               mps_crs *y);

/* A new matrix alpha A + beta B, on the union of the patterns. It is symmetric or Hermitian if A, B
 * and the factors allow it, and otherwise general. */
MPS_API mps_status mps_crs_sum(mps_coefficient alpha, const mps_crs *a, mps_coefficient beta,
                               const mps_crs *b, mps_crs **sum);

/* A diagonal has min(rows, columns) rows. Entries outside the pattern read as zero. */
MPS_API mps_status mps_crs_get_diagonal(const mps_crs *matrix, const mps_vector *diagonal);

/* The next four need the whole diagonal in the pattern, and a form other than affine. */
MPS_API mps_status mps_crs_set_diagonal(mps_crs *matrix, const mps_vector *diagonal);
MPS_API mps_status mps_crs_add_diagonal(mps_crs *matrix, const mps_vector *diagonal);

/* A = A + sigma I. */
MPS_API mps_status mps_crs_shift(mps_crs *matrix, mps_coefficient sigma);

/* M = I - gamma J, under the rules of mps_crs_add. M may be J. */
MPS_API mps_status mps_crs_identity_minus(mps_coefficient gamma, const mps_crs *j, mps_crs *m);

/* A = diag(left) A diag(right). Either may be NULL. A symmetric or Hermitian matrix needs the same
 * vector on both sides. An affine one scales its terms, so it needs vectors of one member, real if
 * the terms are, and must not be a range of some of the members. */
MPS_API mps_status mps_crs_scale_sides(mps_crs *matrix, const mps_vector *left,
                                       const mps_vector *right);

/* The conditions x[rows[k]] = values[k]. */
typedef struct mps_dirichlet {
    int64_t count;
    const int64_t *rows;      /* on the host, from 0; of repeats, the last counts */
    const mps_vector *values; /* count x the columns of rhs x members; NULL for zeros */
    /* Also clears those columns, and moves what they held to the right-hand side. The symmetric and
     * Hermitian forms need this. */
    bool keep_symmetry;
} mps_dirichlet;

/* Turns the rows of a square matrix into those of I, and puts the values in `rhs`, which may be
 * NULL and may have several columns. Not for the affine form. */
MPS_API mps_status mps_crs_apply_dirichlet(mps_crs *matrix, const mps_dirichlet *conditions,
                                           const mps_vector *rhs);

#endif
