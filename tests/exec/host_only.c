/* A kernel that cc compiles, even in a test program that nvcc builds. */
#include <mpsparse.h>

typedef struct {
    bool *flag;
} flag_args;

MPS_KERNEL(set_flag, flag_args, args, i) {
    *args->flag = true;
}

const mps_kernel *const host_only_kernel = &set_flag;
