/* The body of the fuzzers of patterns. */
#ifndef MPS_TESTS_FUZZ_CONSTRUCTORS_H
#define MPS_TESTS_FUZZ_CONSTRUCTORS_H

#include "frame.h"

void fuzz_constructors(const uint8_t *data, size_t size, bool is_csr);

#endif
