/* Any bytes as triplets. */
#include "constructors.h"

void fuzz_one(const uint8_t *data, size_t size) {
    fuzz_constructors(data, size, false);
}
