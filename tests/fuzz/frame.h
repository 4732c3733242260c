/* What the fuzzers share. Each defines fuzz_one, which aborts if the library breaks a promise. */
#ifndef MPS_TESTS_FUZZ_FRAME_H
#define MPS_TESTS_FUZZ_FRAME_H

#include <mpsparse.h>

/* Its allocator refuses large blocks, so that a size which the input only claims costs nothing. */
extern mps_context *context;

/* Runs one input, and frees all that it allocates. */
void fuzz_one(const uint8_t *data, size_t size);

#define EXPECT(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
_Noreturn void give_up(const char *text, const char *file, int line);

/* Any type, form that stores values, and storage, from five bits. */
mps_crs_options storage_from(unsigned bits);

/* Checks that a matrix's pattern is in range, sorted and free of duplicates, and returns it. */
mps_csr checked_csr(const mps_crs *matrix);

/* A member's values in entry order, which the caller frees. */
mps_complex128 *member_values(const mps_crs *matrix, int64_t member);

/* Equality under which NaN is NaN. */
bool same_number(mps_complex128 a, mps_complex128 b);

#endif
