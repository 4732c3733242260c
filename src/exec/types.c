/* Names and sizes behind the public enums. */
#include <mpsparse/types.h>

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [MPS_FLOAT64] = {"float64", sizeof(double)},
    [MPS_FLOAT32] = {"float32", sizeof(float)},
    [MPS_COMPLEX128] = {"complex128", sizeof(mps_complex128)},
    [MPS_COMPLEX64] = {"complex64", sizeof(mps_complex64)},
    [MPS_INT32] = {"int32", sizeof(int32_t)},
    [MPS_INT64] = {"int64", sizeof(int64_t)},
    [MPS_UINT8] = {"uint8", sizeof(uint8_t)},
};

size_t mps_dtype_size(mps_dtype dtype) {
    return (size_t)dtype < sizeof dtypes / sizeof *dtypes ? dtypes[dtype].size : 0;
}

const char *mps_dtype_name(mps_dtype dtype) {
    return mps_dtype_size(dtype) ? dtypes[dtype].name : "an unknown type";
}

const char *mps_status_text(mps_status status) {
#define STATUS_TEXT(code, text) text,
    static const char *const texts[] = {MPS_STATUS_LIST(STATUS_TEXT)};
#undef STATUS_TEXT
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "an unknown status";
}
