/* The inside of a matrix. */
#ifndef MPS_CRS_CRS_H
#define MPS_CRS_CRS_H

#include "crs/graph.h"
#include "crs/values.h"
#include "exec/lanes.h"
#include "exec/view.h"
#include <mpsparse/crs.h>

/* What a matrix shares with its ranges. */
typedef struct mps_storage {
    int64_t references;
    uint64_t version;
    bool is_borrowed;
    int32_t *locks; /* of assembly on the host, made on first use */
} mps_storage;

struct mps_crs {
    mps_context *context;
    mps_graph *graph;
    mps_graph *input_graph; /* what it was created from: `graph`, or a triangle of it */
    mps_dtype dtype;
    mps_form form;
    mps_storage *storage;
    mps_values values;
    struct mps_assembly_log *log; /* made on first use */
    bool is_assembling;
};

MPS_BEGIN_C

/* mps_crs_create without the zeroing, for a caller that goes on to write every value. */
mps_status mps_crs_create_blank(mps_graph *graph, int64_t members, const mps_crs_options *options,
                                mps_crs **matrix);

/* An affine matrix whose terms and coefficients are still to be written. */
mps_status mps_crs_create_blank_affine(mps_graph *graph, int64_t members, mps_dtype dtype,
                                       int64_t terms, bool has_real_terms, mps_crs **matrix);

/* Hands `made` over as `*matrix` after a success, and destroys it after a failure. */
mps_status mps_crs_finish(mps_status status, mps_crs *made, mps_crs **matrix);

/* Checks that a matrix can have this many members, of this type. */
mps_status mps_crs_check_size_and_type(mps_context *context, int64_t members, mps_dtype dtype);

/* Checks that members [first, first + count) exist. */
mps_status mps_crs_check_members(const mps_crs *matrix, int64_t first, int64_t count);

/* Refuses an affine matrix, which cannot hold `what`. */
mps_status mps_crs_check_not_affine(const mps_crs *matrix, const char *what);

/* Checks the matrix's shape. `other` completes "the matrix is 2 x 3, but ... 2 x 2". */
mps_status mps_crs_check_shape(const mps_crs *matrix, const char *other, int64_t rows,
                               int64_t columns);

/* The stored values from `member` on, as (slots, tiles, lanes), for as long as tiles are alike. */
mps_view mps_crs_tiles(const mps_crs *matrix, int64_t member);

static inline int64_t mps_members_in_tiles(const mps_view *tiles) {
    return tiles->extent[1] * tiles->extent[2];
}

/* The same members of an array (rows, members), as (rows, tiles, lanes). */
mps_view mps_array_across_tiles(const mps_view *array, int64_t member, const mps_view *tiles);

/* Copies between an array (slots, members) and as many slots from `first` on, of a stored form.
 * Tiles that are alike go in one copy. */
mps_status mps_crs_copy_tiles(const mps_crs *matrix, int64_t first, const mps_view *array,
                              bool into_matrix);

/* Whether two matrices have the same slots in the same tiles, whatever types they store. */
bool mps_crs_tiles_match(const mps_crs *x, const mps_crs *y);

/* Copies the stored values between two such matrices. */
mps_status mps_crs_copy_matching(const mps_crs *to, const mps_crs *from);

/* The values that a caller can reach, as (rows, 1, members). There are no rows unless borrowed. */
mps_view mps_crs_exposed(const mps_crs *matrix);

/* The type of the elements at values.data. */
mps_dtype mps_crs_stored_type(const mps_crs *matrix);

/* An affine matrix's terms as (entries, terms), and its coefficients as (terms, members). */
mps_view mps_crs_terms(const mps_crs *matrix);
mps_view mps_crs_coefficients(const mps_crs *matrix);

/* Copies members of `from` into as many of `to`, whose input graph has the same entries as the
 * graph of `from`. A symmetric `to` checks them. */
mps_status mps_crs_copy_members(mps_crs *to, const mps_crs *from);

MPS_END_C

/* Members [first, first + count) for the length of a call: it holds no references. */
static inline mps_crs mps_crs_part(const mps_crs *matrix, int64_t first, int64_t count) {
    mps_crs part = *matrix;
    part.log = NULL;
    part.is_assembling = false;
    part.values.first += (int32_t)first;
    part.values.members = (int32_t)count;
    return part;
}

/* A lanes loop over `rows` of something for all of a matrix's members, tile by tile. */
static inline mps_lanes mps_crs_lanes(const mps_crs *matrix, int64_t rows) {
    const mps_lanes shape = {rows, matrix->values.members, matrix->values.width};
    return shape;
}

static inline bool mps_form_is_halved(mps_form form) {
    return form == MPS_FORM_SYMMETRIC || form == MPS_FORM_HERMITIAN;
}

#endif
