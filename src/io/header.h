/* The banner and the size line of a Matrix Market file, and what its symmetries mean. */
#ifndef MPS_IO_HEADER_H
#define MPS_IO_HEADER_H

#include "io/source.h"
#include <mpsparse/io.h>

typedef struct mps_header {
    mps_file_format format;
    mps_file_field field;
    mps_file_symmetry symmetry;
    bool is_vector; /* the object "vector", whose lines leave the column out */
    int64_t rows, columns;
    int64_t entries; /* the lines of data */
    int64_t size_line;
} mps_header;

/* The banner's words, by the value of each enum. */
extern const char *const mps_format_names[];
extern const char *const mps_field_names[];
extern const char *const mps_symmetry_names[];

/* Reads a header up to the end of its size line. */
mps_status mps_header_read(mps_source *source, mps_header *header);

/* Why the banner's words, or they and the shape, cannot go together; or NULL. */
const char *mps_header_conflict(const mps_header *header);

/* The first row of a column that an array file lists. */
static inline int64_t mps_first_listed_row(mps_file_symmetry symmetry, int64_t column) {
    return symmetry == MPS_FILE_GENERAL ? 0 : column + (symmetry == MPS_FILE_SKEW_SYMMETRIC);
}

/* a_ji, given a_ij. */
static inline mps_complex128 mps_mirror_value(mps_file_symmetry symmetry, mps_complex128 value) {
    return (mps_complex128){symmetry == MPS_FILE_SKEW_SYMMETRIC ? -value.re : value.re,
                            symmetry == MPS_FILE_SYMMETRIC ? value.im : -value.im};
}

static inline bool mps_fits_diagonal(mps_file_symmetry symmetry, mps_complex128 value) {
    if (symmetry == MPS_FILE_SKEW_SYMMETRIC)
        return value.re == 0 && value.im == 0;
    return symmetry != MPS_FILE_HERMITIAN || value.im == 0;
}

#endif
