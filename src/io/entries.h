/* The data lines of a file, as triplets with any symmetry expanded. */
#ifndef MPS_IO_ENTRIES_H
#define MPS_IO_ENTRIES_H

#include "io/header.h"

typedef struct mps_triplets {
    int64_t count, capacity;
    int32_t *rows, *columns; /* from 0 */
    double *values;          /* two each in a complex file */
} mps_triplets;

typedef struct mps_parser {
    mps_source source;
    mps_header header;
    bool single;      /* whether values are rounded to float */
    bool keeps_zeros; /* those of an array file */
    mps_triplets *triplets;
    int64_t done;          /* the entries read */
    int64_t row, column;   /* the next place in an array file */
    int64_t first_line[2]; /* of an entry below the diagonal, and above it; 0 if there is none */
} mps_parser;

/* Reads entries until the file ends or the triplets are full. It touches nothing but the parser. */
mps_status mps_parser_run(mps_parser *parser);

/* Gives the triplets more room. A header is believed only as far as the file's size bears it out.
 */
mps_status mps_parser_reserve(mps_context *context, mps_parser *parser);

/* Refuses a file with a symmetry that lists an entry and its mirror image both. Some writers mean
 * the two to be one value and others mean them to be summed. */
mps_status mps_parser_check_mirrors(mps_context *context, mps_parser *parser);

void mps_triplets_free(mps_context *context, mps_triplets *triplets);

static inline int mps_numbers_per_value(const mps_header *header) {
    return header->field == MPS_FILE_COMPLEX ? 2 : 1;
}

#endif
