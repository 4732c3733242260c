/* Random matrices in every form, each with a dense twin that tests change by plain loops. */
#ifndef MPS_TESTS_DENSE_H
#define MPS_TESTS_DENSE_H

#include "support/layouts.h"
#include "support/matrices.h"
#include <complex.h>

enum {
    ORDER = 7
};

typedef struct twin {
    mps_crs *matrix;
    mps_crs_info info;       /* as it was made */
    double complex *numbers; /* [row][column][member] */
} twin;

typedef struct sample {
    random_stream stream;
    mps_crs_options options;
    int64_t members;
    bool is_range; /* of a matrix with more members */
} sample;

/* Runs a check on every instruction set, type and form, with several member counts. */
void for_each_sample(void (*check)(sample *));

/* A symmetric pattern with the diagonal and about `count` more pairs, unsorted, with duplicates. */
mps_graph *random_graph(sample *s, int count);

twin random_twin(sample *s, mps_graph *graph);

/* Takes over a matrix, and reads its numbers. */
twin twin_of(mps_crs *matrix);

/* One member broadcasts. */
double complex *number_at(const twin *t, int64_t row, int64_t column, int64_t member);

double complex element_of(const test_vector *v, int64_t row, int64_t column, int64_t member);

/* A vector of one column that the sample's form can take: real if that is Hermitian or affine. */
test_vector random_operand(sample *s, int64_t rows, int64_t members);

bool twins_agree(const twin *t);
void destroy_twin(twin *t);

#define EACH_NUMBER(members, i, j, m)                                                              \
    for (int64_t i = 0; i < ORDER; i++)                                                            \
        for (int64_t j = 0; j < ORDER; j++)                                                        \
            for (int64_t m = 0; m < (members); m++)

/* Makes each allocation of `call` fail in turn, which must leave the twins equal, until it works.
 */
#define OK_AFTER_FAILURES(t, call)                                                                 \
    for (int nth_ = 0; begin_attempt(nth_), !end_attempt(t, call); nth_++)                         \
        ;
void begin_attempt(int nth);
bool end_attempt(const twin *t, mps_status status);

#endif
