/* Names and sizes behind the public enums. */
#include <mpsparse/types.h>

size_t mps_dtype_size(mps_dtype dtype) {
    return mps_element_size(dtype);
}

const char *mps_dtype_name(mps_dtype dtype) {
    static const char *const names[] = {
        [MPS_FLOAT64] = "float64",     [MPS_FLOAT32] = "float32", [MPS_COMPLEX128] = "complex128",
        [MPS_COMPLEX64] = "complex64", [MPS_INT32] = "int32",     [MPS_INT64] = "int64",
        [MPS_UINT8] = "uint8"};
    return mps_dtype_size(dtype) ? names[dtype] : "an unknown type";
}

const char *mps_status_text(mps_status status) {
#define STATUS_TEXT(code, text) text,
    static const char *const texts[] = {MPS_STATUS_LIST(STATUS_TEXT)};
#undef STATUS_TEXT
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "an unknown status";
}
