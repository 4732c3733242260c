/* Sparsity patterns for tests, as lists of triplets on the host. */
#ifndef MPS_TESTS_PATTERNS_H
#define MPS_TESTS_PATTERNS_H

#include "support/data.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct place {
    int32_t row, column;
} place;

/* In any order, perhaps with duplicates. With only its sizes set, it is empty. */
typedef struct triplets {
    int64_t rows, columns;
    int64_t count, capacity;
    place *at;
} triplets;

/* A pattern on an array of places, which it neither grows nor frees. */
#define TRIPLETS(row_count, column_count, places)                                                  \
    ((triplets){row_count, column_count, COUNT_OF(places), 0, places})

void add_triplet(triplets *pattern, int64_t row, int64_t column);
void free_triplets(triplets *pattern);

/* Sorts by row and column, and drops duplicates. */
void tidy_triplets(triplets *pattern);

/* `count` places drawn independently, so unsorted and with some duplicates and empty rows. */
triplets random_triplets(random_stream *stream, int64_t rows, int64_t columns, int64_t count);

/* Every place, by rows. */
triplets full_triplets(int64_t rows, int64_t columns);

/* Each node of a side x side x side grid, coupled to those within one step on every axis. Sorted.
 */
triplets cube_triplets(int side);

/* A graph on `context` whose inputs are the triplets, in their order. */
mps_graph *graph_of(const triplets *pattern);

#ifdef __cplusplus
}
#endif

#endif
