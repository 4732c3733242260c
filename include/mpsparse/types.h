/* Status codes, element types, memory spaces and the size limits. */
#ifndef MPSPARSE_TYPES_H
#define MPSPARSE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MPS_VERSION "0.1.0"

#ifdef __cplusplus
#define MPS_API extern "C" __attribute__((visibility("default")))
#else
#define MPS_API extern __attribute__((visibility("default")))
#endif

/* Marks a function that kernels may call, on the host and (under nvcc) on the device. */
#ifdef __CUDACC__
#define MPS_INLINE static __host__ __device__ __forceinline__
#else
#define MPS_INLINE static inline __attribute__((always_inline))
#endif

/* The most rows, columns, entries of one pattern, or members. Their products are 64-bit. */
#define MPS_MAX_COUNT INT32_MAX

#define MPS_STATUS_LIST(X)                                                                         \
    X(MPS_SUCCESS, "success")                                                                      \
    X(MPS_ERROR_ARGUMENT, "an argument is invalid")                                                \
    X(MPS_ERROR_SHAPE, "sizes or member counts do not match")                                      \
    X(MPS_ERROR_TYPE, "element types do not match")                                                \
    X(MPS_ERROR_SPACE, "an operand is on another device")                                          \
    X(MPS_ERROR_LIMIT, "a size is past a limit")                                                   \
    X(MPS_ERROR_MEMORY, "out of memory")                                                           \
    X(MPS_ERROR_NO_DEVICE, "the device is not available")                                          \
    X(MPS_ERROR_DEVICE, "the device reported a fault")                                             \
    X(MPS_ERROR_FILE, "a file cannot be read or written")                                          \
    X(MPS_ERROR_FORMAT, "a file is malformed")                                                     \
    X(MPS_ERROR_FORM, "the matrix's form cannot hold these values")                                \
    X(MPS_ERROR_PATTERN, "an entry is outside the pattern")                                        \
    X(MPS_ERROR_UNSOLVED, "a member was not solved")                                               \
    X(MPS_ERROR_CANCELLED, "the caller cancelled the work")

/* The result of every fallible call. After a failure, mps_context_error names the cause; nothing
 * has leaked, and the call's objects are still usable. */
typedef enum mps_status {
#define MPS_STATUS_CODE(code, text) code,
    MPS_STATUS_LIST(MPS_STATUS_CODE)
#undef MPS_STATUS_CODE
} mps_status;

/* Element types. Matrices and vectors hold the first four, the scalar types; views hold any. */
typedef enum mps_dtype {
    MPS_FLOAT64,
    MPS_FLOAT32,
    MPS_COMPLEX128,
    MPS_COMPLEX64,
    MPS_INT32,
    MPS_INT64,
    MPS_UINT8
} mps_dtype;

/* Complex scalars, laid out as C's _Complex, std::complex and NumPy's complex types. */
typedef struct mps_complex128 {
    double re, im;
} mps_complex128;

typedef struct mps_complex64 {
    float re, im;
} mps_complex64;

/* Where memory lives. */
typedef enum mps_space {
    MPS_SPACE_DEFAULT, /* where the context computes: the host, or its GPU */
    MPS_SPACE_HOST,
    MPS_SPACE_DEVICE, /* needs a GPU context */
    MPS_SPACE_PINNED  /* page-locked host memory; plain host memory on a host context */
} mps_space;

typedef struct mps_context mps_context;

MPS_API const char *mps_status_text(mps_status status);

/* NumPy's name for the type, such as "float64". */
MPS_API const char *mps_dtype_name(mps_dtype dtype);

/* Bytes in one element, or 0 for an unknown type. Kernels can call the second. */
MPS_API size_t mps_dtype_size(mps_dtype dtype);

MPS_INLINE size_t mps_element_size(mps_dtype dtype) {
    switch (dtype) {
    case MPS_UINT8:
        return 1;
    case MPS_FLOAT32:
    case MPS_INT32:
        return 4;
    case MPS_FLOAT64:
    case MPS_COMPLEX64:
    case MPS_INT64:
        return 8;
    case MPS_COMPLEX128:
        return 16;
    }
    return 0;
}

#endif
