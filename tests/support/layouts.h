/* Test vectors in the orders and spacings that callers use. */
#ifndef MPS_TESTS_LAYOUTS_H
#define MPS_TESTS_LAYOUTS_H

#include "support/data.h"

typedef enum vector_layout {
    MEMBERS_INNERMOST,
    COLUMNS_OUTERMOST,
    ROWS_INNERMOST,
    PADDED,   /* a range of members of a wider vector */
    REVERSED, /* with negative strides and gaps */
    VECTOR_LAYOUTS
} vector_layout;

typedef struct test_vector {
    mps_vector vector;
    mps_view memory;
    int64_t count;
    mps_complex128 *values; /* what it was given, as [row][column][member] */
} test_vector;

/* Holds random numbers. The gaps hold NaN. */
test_vector random_vector(random_stream *stream, mps_dtype dtype, vector_layout layout,
                          int64_t rows, int64_t columns, int64_t members);

/* The value given to an element. One row, column or member broadcasts. */
mps_complex128 *value_at(const test_vector *v, int64_t row, int64_t column, int64_t member);

/* Whether the vector holds `values` as they are now, within `roundings` of its type. */
bool holds_its_values(const test_vector *v, double roundings);

/* Also checks that the gaps still hold NaN. */
void destroy_vector(test_vector *v);

/* The mean of `count` numbers, and their variance with the divisor count - ddof. */
void find_moments(const mps_complex128 *values, int64_t count, int ddof, mps_complex128 *mean,
                  mps_complex128 *variance);

#endif
