/* Prints the memory bandwidth that the other benchmarks take their floors from.
 * Usage: floor host|cuda [threads] */
#include "timing.h"
#include <stdlib.h>

int main(int argc, char **argv) {
    mps_context *context = bench_open(argv[1], argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);
    const bench_bandwidth rates = bench_measure_bandwidth(context);
    printf("read %.1f GB/s, copy %.1f GB/s\n", rates.read / 1e9, rates.copy / 1e9);
    mps_context_destroy(context);
    return EXIT_SUCCESS;
}
