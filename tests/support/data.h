/* Seeded random numbers, and test data held on the host in the widest scalar type. */
#ifndef MPS_TESTS_DATA_H
#define MPS_TESTS_DATA_H

#include "support/harness.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const mps_dtype scalar_types[4];

bool is_complex_type(mps_dtype dtype);
bool is_double_type(mps_dtype dtype);

/* The spacing of the type's numbers at 1. */
double epsilon_of(mps_dtype dtype);

typedef struct random_stream {
    uint64_t state;
} random_stream;

/* Uniform on [low, high], ends included. */
int64_t random_integer(random_stream *stream, int64_t low, int64_t high);

/* Uniform on [-1, 1), and exact in float, so that every type holds the same number. */
double random_real(random_stream *stream);

/* `count` such numbers, with imaginary parts if the type has them. The caller frees them. */
mps_complex128 *random_scalars(random_stream *stream, mps_dtype dtype, int64_t count);

/* Copy between a view of a scalar type, in any space and layout, and an array in C order. The
 * caller frees what read_view returns. */
void write_view(const mps_view *view, const mps_complex128 *values);
mps_complex128 *read_view(const mps_view *view);

/* A vector on `context` that holds values[row][column][member]. */
mps_vector vector_of(mps_dtype dtype, int64_t rows, int64_t columns, int64_t members,
                     const mps_complex128 *values);

/* Whether |got - expected| <= tolerance (1 + |expected|) throughout. Prints the first that is not.
 */
bool all_close(const mps_complex128 *got, const mps_complex128 *expected, int64_t count,
               double tolerance);

#ifdef __cplusplus
}
#endif

#endif
