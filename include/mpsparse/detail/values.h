/* Where a matrix's values lie, in a form that kernels can take by value.
 *
 * Members are stored in tiles, as [tile][slot][lane]. Every tile has `width` lanes, except that the
 * last is narrower rather than padded. A slot is an entry or, in the symmetric forms, a pair of
 * mirrored entries. An affine matrix stores [entry][term] and [term][member] instead. */
#ifndef MPSPARSE_DETAIL_VALUES_H
#define MPSPARSE_DETAIL_VALUES_H

#include <mpsparse/types.h>

/* A slot of a full tile holds this many bytes. Wider tiles read the indices less often; narrower
 * ones keep more rows of x, and of mirrored values, in the cache. */
enum {
    MPS_TILE_BYTES = 256
};

typedef struct mps_values {
    void *data;
    int64_t slots;
    int32_t width;
    int32_t stored_members;
    int32_t first, members; /* the stored members that this matrix sees */
    bool is_narrow;         /* floats under double arithmetic */

    /* Symmetric forms: each entry's slot, or ~slot above the diagonal. A slot holds the lower
     * entry. */
    const int32_t *slot_of;
    bool is_hermitian;

    /* The affine form, when `terms` is not 0. Without coefficients, each is 1. */
    int32_t terms;
    bool has_real_terms; /* always, for a real type */
    void *coefficients;
} mps_values;

/* One member's values, and those of the members after it in its tile. */
typedef struct mps_lane {
    int64_t offset; /* of slot 0, in stored elements */
    int32_t stride; /* from one slot to the next */
    int32_t count;  /* members from this one to the end of the tile or of the matrix */
} mps_lane;

MPS_INLINE mps_lane mps_values_lane(const mps_values *values, int64_t member) {
    const uint32_t stored = (uint32_t)(values->first + member);
    const uint32_t width = (uint32_t)values->width;
    const uint32_t lane = stored < width ? stored : stored % width;
    const int64_t tile_first = stored - lane;
    const int32_t from_tile = values->stored_members - (int32_t)tile_first;
    const int32_t stride = from_tile < values->width ? from_tile : values->width;
    const int32_t in_tile = stride - (int32_t)lane, in_matrix = values->members - (int32_t)member;
    const mps_lane found = {tile_first * values->slots + lane, stride,
                            in_tile < in_matrix ? in_tile : in_matrix};
    return found;
}

/* The slot in a slot map's code. */
MPS_INLINE int32_t mps_slot_in(int32_t code) {
    return code < 0 ? ~code : code;
}

#endif
