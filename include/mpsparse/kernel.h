/* What a kernel's body can do besides arithmetic: reach a view's elements, learn its thread, and
 * print. See also atomic.h and team.h. A function that a body calls is marked MPS_INLINE.
 *
 * Define MPS_CHECK_BOUNDS before the first include to check each MPS_AT in a file: its indices, the
 * size of its type, and that the view's memory is within reach. A bad access goes to a spare
 * element instead, and the launch, which then waits for the device, fails with the view's label and
 * the index. Outside a kernel the next launch or fence on the view's context fails; a view with no
 * context is reported on stderr. */
#ifndef MPSPARSE_KERNEL_H
#define MPSPARSE_KERNEL_H

#include <mpsparse/detail/bounds.h>
#include <mpsparse/view.h>
#include <stdio.h>

/* An element, as an lvalue: `MPS_AT(double, args->a, i, j) = 1`. Omitted trailing indices are 0.
 * It works in host code too, on views that the host can reach. */
#define MPS_AT(type, view, ...) MPS_AT_(type, view, __VA_ARGS__, 0, 0, 0, 0)

#ifdef MPS_CHECK_BOUNDS
/* A type larger than any view's would overrun the spare element, so it does not compile. */
#define MPS_AT_(type, view, i, j, k, l, ...)                                                       \
    ((void)sizeof(char[sizeof(type) <= sizeof(mps_complex128) ? 1 : -1]),                          \
     (type *)mps_checked_address(&(view), sizeof(type), i, j, k, l))[0]
#else
#define MPS_AT_(type, view, i, j, k, l, ...)                                                       \
    (((type *)(view).data)[mps_view_offset(&(view), i, j, k, l)])
#endif

/* printf from a kernel. A GPU's output appears at the next fence. */
#define mps_printf printf

MPS_API __attribute__((pure)) int mps_host_thread_id(void);

/* The running thread's number: below mps_context_concurrency, and its own within a launch. */
MPS_INLINE int mps_thread_id(void) {
#ifdef __CUDA_ARCH__
    return (int)((blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
#else
    return mps_host_thread_id();
#endif
}

#endif
