/* Scratch files for the Matrix Market tests, in a folder that goes when the program ends. */
#ifndef MPS_TESTS_FILES_H
#define MPS_TESTS_FILES_H

#include "support/data.h"

#define COORDINATE "%%MatrixMarket matrix coordinate "
#define ARRAY "%%MatrixMarket matrix array "

/* Makes the scratch folder the working directory. The functions below call it. */
void enter_scratch(void);

/* These return `name`. */
const char *put_bytes(const char *name, const void *bytes, size_t count);
const char *put_text(const char *name, const char *text);

bool file_holds(const char *name, const char *text);

/* Reads `text` as the file "a.mtx". */
mps_status read_text(const char *text, const mps_read_options *options, mps_crs **matrix);

/* A member's values in entry order, or as a dense array by rows. The caller frees them. */
mps_complex128 *values_of(const mps_crs *matrix, int64_t member);
mps_complex128 *dense_of(const mps_crs *matrix, int64_t member);

/* Whether a member is exactly this real matrix. */
bool member_is(const mps_crs *matrix, int64_t member, int64_t rows, int64_t columns,
               const double *expected);

/* Runs a program from the PATH, and returns whether it succeeded. */
bool run_program(const char *const *arguments);

#endif
