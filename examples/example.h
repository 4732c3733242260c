/* What the examples share: opening the device that the command line names, and ending on an error.
 */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <mpsparse.h>
#include <stdlib.h>
#include <string.h>

/* The host, or a GPU if the first argument is "cuda". Exits with 77, a skip, if there is none. */
static inline mps_context *open_device(int argc, char **argv) {
    mps_context_options options;
    memset(&options, 0, sizeof options);
    options.device = argc > 1 && strcmp(argv[1], "cuda") == 0 ? MPS_DEVICE_CUDA : MPS_DEVICE_CPU;
    mps_context *context = NULL;
    mps_message why;
    const mps_status status = mps_context_create(&options, &context, &why);
    if (status != MPS_SUCCESS) {
        fprintf(stderr, "%s\n", why.text);
        exit(status == MPS_ERROR_NO_DEVICE ? 77 : EXIT_FAILURE);
    }
    return context;
}

static inline void require(mps_context *context, mps_status status) {
    if (status != MPS_SUCCESS) {
        fprintf(stderr, "%s\n", mps_context_error(context));
        exit(EXIT_FAILURE);
    }
}

#endif
