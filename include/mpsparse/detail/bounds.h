/* The addressing and the bounds check behind MPS_AT. Not an interface. */
#ifndef MPSPARSE_DETAIL_BOUNDS_H
#define MPSPARSE_DETAIL_BOUNDS_H

#include <mpsparse/view.h>

/* The first bad access of a launch. */
typedef struct mps_fault {
    int raised;
    bool on_device;
    size_t size;
    int64_t index[MPS_MAX_RANK];
    mps_view view;
} mps_fault;

/* Records a fault on the host, and returns the spare element. */
MPS_API void *mps_host_fault(const mps_fault *fault);

MPS_INLINE int64_t mps_view_offset(const mps_view *view, int64_t i, int64_t j, int64_t k,
                                   int64_t l) {
    return i * view->stride[0] + j * view->stride[1] + k * view->stride[2] + l * view->stride[3];
}

#ifdef MPS_CHECK_BOUNDS

#ifdef __CUDACC__
static __device__ mps_fault mps_device_fault;
static __device__ double2 mps_device_spare;
#endif

MPS_INLINE void *mps_checked_address(const mps_view *view, size_t size, int64_t i, int64_t j,
                                     int64_t k, int64_t l) {
#ifdef __CUDA_ARCH__
    const bool on_device = true;
#else
    const bool on_device = false;
#endif
    const int64_t index[MPS_MAX_RANK] = {i, j, k, l};
    bool valid = size == mps_element_size(view->dtype) &&
                 view->space != (on_device ? MPS_SPACE_HOST : MPS_SPACE_DEVICE);
    for (int axis = 0; axis < MPS_MAX_RANK; axis++)
        valid = valid && index[axis] >= 0 && index[axis] < view->extent[axis];
    if (valid)
        return (char *)view->data + mps_view_offset(view, i, j, k, l) * (int64_t)size;

    const mps_fault fault = {1, on_device, size, {i, j, k, l}, *view};
#ifdef __CUDA_ARCH__
    if (atomicExch(&mps_device_fault.raised, 1) == 0)
        mps_device_fault = fault;
    return &mps_device_spare;
#else
    return mps_host_fault(&fault);
#endif
}

#endif
#endif
