/* Random matrices in every form, each beside a model of it: its triplets and their values on the
 * host, which give reference results without the library. */
#ifndef MPS_TESTS_ENSEMBLES_H
#define MPS_TESTS_ENSEMBLES_H

#include "support/matrices.h"
#include "support/strided.h"
#include <mpsparse/product.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How a matrix gets its values. */
typedef enum supply {
    SUPPLY_ALL,
    SUPPLY_LOWER,
    SUPPLY_UPPER,
    SUPPLY_LENT,      /* at any alignment */
    SUPPLY_REAL_TERMS /* of an affine matrix, whatever its type */
} supply;

typedef struct variant {
    const char *name;
    mps_form form;
    supply supply;
    bool float_storage;
} variant;

enum {
    VARIANTS = 13
};

/* Every way to store and supply a matrix. The first is the general form. */
extern const variant variants[VARIANTS];

bool is_mirrored_form(mps_form form);

typedef struct recipe {
    const variant *variant;
    mps_dtype dtype;
    int64_t members;
    int terms;    /* of the affine form */
    bool has_nan; /* somewhere in the middle member */
} recipe;

typedef struct ensemble {
    mps_crs *matrix;
    int64_t members;
    int terms;              /* 0 unless affine */
    triplets pattern;       /* the whole of it, whatever the matrix was given */
    mps_complex128 *values; /* [triplet][member]; duplicates add up */
    double *sizes;          /* the sum of the magnitudes of each value's terms */
    strided lent;
} ensemble;

/* A symmetric or Hermitian matrix takes the union of a square pattern and its transpose. */
ensemble random_ensemble(random_stream *stream, const triplets *pattern, recipe how);
void free_ensemble(ensemble *model);

/* One member as a dense array [row][column], which the caller frees. */
mps_complex128 *dense_member(const ensemble *model, int64_t member);

/* Whether a matrix's values are those of the model's members from `first` on, as all_close judges.
 */
bool holds_members(const mps_crs *matrix, const ensemble *model, int64_t first, double tolerance);

bool op_transposes(mps_op op);

/* A sum in extended precision, with what an error bound needs. */
typedef struct wide_sum {
    long double re, im;
    double size; /* the sum of the terms' magnitudes */
    int64_t count;
} wide_sum;

/* Adds op(A) x to `sums`, for one member. The elements of x are `stride` apart. */
void add_reference_product(const ensemble *model, int64_t member, mps_op op,
                           const mps_complex128 *x, int64_t stride, wide_sum *sums);

/* |re| + |im|. */
double magnitude_of(mps_complex128 z);

#ifdef __cplusplus
}
#endif

#endif
