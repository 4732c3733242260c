/* Matrix Market files in and out, one member a file. docs/matrix-market.md gives the dialect.
 *
 * Numbers are read correctly rounded and written so that they read back exactly, in any locale.
 * A malformed file is MPS_ERROR_FORMAT, and one that is too large MPS_ERROR_LIMIT, with a message
 * "file:line: cause". After MPS_ERROR_FILE, errno holds the system's cause. All calls wait. */
#ifndef MPSPARSE_IO_H
#define MPSPARSE_IO_H

#include <mpsparse/crs.h>
#include <mpsparse/vector.h>

/* The zero value gives general doubles, complex if any file is. */
typedef struct mps_read_options {
    /* A real `dtype` becomes the complex type of its precision if any file is complex. A vector
     * takes only `dtype` and `label`. */
    mps_crs_options storage;
    /* A few bytes can claim 2^31 empty rows, whose offsets take 16 GiB. So a file may have at most
     * 16 rows a byte, plus its share of 2^24 for the call, unless this is set. For a vector, rows x
     * columns count. */
    bool any_size;
} mps_read_options;

/* Reads `count` files of one shape, in parallel, as an ensemble on the union of their patterns. Its
 * input order is its entry order. Symmetries are expanded, duplicates summed, and the zeros of a
 * coordinate file kept. Pipes can be read. `options` may be NULL. */
MPS_API mps_status mps_crs_read(mps_context *context, const char *const *paths, int64_t count,
                                const mps_read_options *options, mps_crs **matrix);

/* Likewise as a new vector of rows x columns x `count`, such as right-hand sides. */
MPS_API mps_status mps_vector_read(mps_context *context, const char *const *paths, int64_t count,
                                   const mps_read_options *options, mps_vector *vector);

typedef enum mps_file_format {
    MPS_FILE_FORMAT_AUTO, /* coordinate for a matrix, array for a vector */
    MPS_FILE_COORDINATE,
    MPS_FILE_ARRAY
} mps_file_format;

typedef enum mps_file_field {
    MPS_FILE_FIELD_AUTO, /* real or complex, as the scalar type is */
    MPS_FILE_REAL,
    MPS_FILE_COMPLEX,
    MPS_FILE_INTEGER,
    MPS_FILE_PATTERN /* the entries without their values */
} mps_file_field;

typedef enum mps_file_symmetry {
    MPS_FILE_SYMMETRY_AUTO, /* that of the matrix's form */
    MPS_FILE_GENERAL,
    MPS_FILE_SYMMETRIC,
    MPS_FILE_SKEW_SYMMETRIC,
    MPS_FILE_HERMITIAN
} mps_file_symmetry;

/* A field or symmetry that the values do not have exactly is MPS_ERROR_FORM, naming the entry. */
typedef struct mps_write_options {
    mps_file_format format;
    mps_file_field field;
    mps_file_symmetry symmetry;
    const char *comment; /* any number of lines, or NULL */
} mps_write_options;

/* Writes one member. A regular file is replaced only once the new one is whole, and keeps its
 * permissions. Symbolic links are followed; pipes, devices and /dev/stdout are written in place.
 * `options` may be NULL. */
MPS_API mps_status mps_crs_write(const mps_crs *matrix, int64_t member, const char *path,
                                 const mps_write_options *options);

/* Likewise one member of a vector in any space, as a rows x columns matrix. */
MPS_API mps_status mps_vector_write(mps_context *context, const mps_vector *vector, int64_t member,
                                    const char *path, const mps_write_options *options);

#endif
