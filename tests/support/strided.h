/* Vectors with awkward strides and alignments, inside a larger room of guard values. */
#ifndef MPS_TESTS_STRIDED_H
#define MPS_TESTS_STRIDED_H

#include "support/data.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    STRIDED_MARGIN = 64 /* guard elements before and after the vector */
};

typedef enum arrangement {
    ARRANGE_PACKED,    /* as mps_vector_create does it */
    ARRANGE_UNALIGNED, /* the same strides, starting at any multiple of a real number's size */
    ARRANGE_PADDED,    /* members innermost, with gaps between rows and between columns */
    ARRANGE_ANY,       /* the axes in any order and direction, with gaps */
    ARRANGEMENTS
} arrangement;

typedef struct strided {
    mps_vector vector;
    mps_view room;        /* one axis, over the vector and the guards */
    mps_complex128 *copy; /* of the room, on the host; write_view(&room, copy) stores changes */
    int64_t origin;       /* the index in the room of element (0, 0, 0) */
    void *block;
} strided;

/* A random number that fills the type's precision. */
mps_complex128 random_scalar(random_stream *stream, mps_dtype dtype);

/* Random elements for the extents (rows, columns, members), with `guard` all around them. */
strided random_strided(random_stream *stream, mps_dtype dtype, const int64_t extent[3],
                       arrangement how, double guard);
void free_strided(strided *operand);

/* An element's index in the room. An axis with one element broadcasts. */
int64_t strided_index(const strided *operand, int64_t row, int64_t column, int64_t member);

#ifdef __cplusplus
}
#endif

#endif
