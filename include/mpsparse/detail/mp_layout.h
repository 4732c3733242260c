/* What the MP vectors of all families have in common: where members lie, how lengths combine, how
 * faults are recorded and how the lanes of a GPU talk to each other. */
#ifndef MPSPARSE_DETAIL_MP_LAYOUT_H
#define MPSPARSE_DETAIL_MP_LAYOUT_H

#include <math.h>
#include <mpsparse/share.h>
#include <mpsparse/vector.h>
#include <string.h>

#define MPS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The most members of `length` that one thread holds. */
#define MPS_HELD(length) (((length) + MPS_MEMBER_STEP - 1) / MPS_MEMBER_STEP)

/* Loops over this thread's members in [begin, end). The count of trips does not depend on `first`,
 * so a GPU unrolls the loop over a fixed length and keeps the members in registers. */
#define MPS_EACH_HELD(s, begin, first, end)                                                        \
    for (uint32_t base_ = (begin), s = base_ + (first); base_ < (end);                             \
         base_ += MPS_MEMBER_STEP, s += MPS_MEMBER_STEP)                                           \
        if (s < (end))

typedef enum mps_mp_storage {
    MPS_MP_CONSTANT, /* one number, held in the reference itself */
    MPS_MP_STACK,    /* only this thread's members */
    MPS_MP_MEMORY    /* all members */
} mps_mp_storage;

/* Once the calls are inlined, the compiler knows the storage, and the length of a stack vector. */
typedef struct mps_mp_layout {
    int64_t stride; /* 0 if the length is 1 */
    int32_t length; /* 0 after a fault, so that nothing is read or written */
    mps_mp_storage storage;
    mps_place place; /* zero for a constant */
} mps_mp_layout;

/* Returns whether this is the first fault, and so the one that is kept. */
MPS_INLINE bool mps_mp_fault_record(mps_mp_fault *fault, mps_mp_fault_kind kind, int64_t first,
                                    int64_t second) {
#ifdef __CUDA_ARCH__
    if (!fault || atomicCAS(&fault->kind, MPS_MP_FAULT_NONE, kind) != MPS_MP_FAULT_NONE)
#else
    if (!fault || !__sync_bool_compare_and_swap(&fault->kind, MPS_MP_FAULT_NONE, (int32_t)kind))
#endif
        return false;
    fault->first = first;
    fault->second = second;
    return true;
}

#ifdef __CUDA_ARCH__
/* The threads of this warp that run the same item. */
MPS_INLINE unsigned mps_lanes_mask(mps_place place) {
    unsigned in_warp;
    asm("mov.u32 %0, %%laneid;" : "=r"(in_warp));
    return (~0u >> (MPS_MAX_LANES - place.lanes)) << (in_warp - place.lane);
}
#endif

/* The value that lane `from` passes. All lanes call this together. */
MPS_INLINE double mps_lanes_read(mps_place place, double value, int from) {
#ifdef __CUDA_ARCH__
    if (place.lanes > 1)
        return __shfl_sync(mps_lanes_mask(place), value, from, place.lanes);
#endif
    (void)place, (void)from;
    return value;
}

/* The sum of what the lanes pass, with the same bits in each. */
MPS_INLINE double mps_lanes_sum(mps_place place, double value) {
    for (int distance = 1; distance < MPS_MEMBER_STEP && distance < place.lanes; distance *= 2)
        value += mps_lanes_read(place, value, place.lane ^ distance);
    return value;
}

/* Orders the lanes' reads and writes of memory. All lanes call this together. */
MPS_INLINE void mps_lanes_wait(mps_place place) {
#ifdef __CUDA_ARCH__
    if (place.lanes > 1)
        __syncwarp(mps_lanes_mask(place));
#endif
    (void)place;
}

/* Where member s lies, in scalars from the data pointer. */
MPS_INLINE int64_t mps_mp_offset(mps_mp_layout layout, uint32_t s) {
    if (layout.storage != MPS_MP_STACK)
        return s * layout.stride;
    return layout.length <= MPS_MEMBER_STEP ? 0 : s / MPS_MEMBER_STEP * layout.stride;
}

/* Every lane holds a stack vector of length 1, so that it can broadcast. */
MPS_INLINE bool mps_mp_is_replicated(mps_mp_layout layout) {
    return layout.storage != MPS_MP_MEMORY && layout.length == 1;
}

/* The first member that this thread answers for, where each must count once. */
MPS_INLINE uint32_t mps_mp_own(mps_mp_layout layout) {
    return (uint32_t)layout.place.lane % MPS_MEMBER_STEP;
}

/* The first member that this thread writes. */
MPS_INLINE uint32_t mps_mp_first(mps_mp_layout layout) {
    return mps_mp_is_replicated(layout) ? 0 : mps_mp_own(layout);
}

/* Brackets a write to `out`: one number in memory is written by lane 0 but read by all. */
MPS_INLINE void mps_mp_order_lanes(mps_mp_layout out) {
    if (out.storage == MPS_MP_MEMORY && out.length == 1)
        mps_lanes_wait(out.place);
}

/* Whether `in` can feed `out`. If not, records why. */
MPS_INLINE bool mps_mp_fits(mps_mp_layout out, mps_mp_layout in) {
    if (MPS_UNLIKELY(out.storage == MPS_MP_CONSTANT)) {
        mps_mp_fault_record(in.place.fault, MPS_MP_FAULT_CONSTANT, 0, 0);
        return false;
    }
    if (MPS_UNLIKELY(in.length != out.length && in.length != 1)) {
        mps_mp_fault_record(out.place.fault, MPS_MP_FAULT_OPERANDS, in.length, out.length);
        return false;
    }
    return true;
}

/* `length` again, but from an operand for which the compiler knows it, if `in` is one. */
MPS_INLINE uint32_t mps_mp_known_length(uint32_t length, mps_mp_layout in) {
    return in.storage == MPS_MP_STACK && in.length != 1 ? (uint32_t)in.length : length;
}

/* Whether whole SIMD registers can be read from it. */
MPS_INLINE bool mps_mp_is_dense(mps_mp_layout layout) {
    return layout.stride == 1 || layout.length == 1;
}

MPS_INLINE bool mps_mp_check_index(mps_place place, int64_t index, int64_t extent) {
    const bool is_inside = (uint64_t)index < (uint64_t)extent;
    if (MPS_UNLIKELY(!is_inside))
        mps_mp_fault_record(place.fault, MPS_MP_FAULT_INDEX, index, extent);
    return is_inside;
}

MPS_INLINE mps_mp_layout mps_mp_layout_of(mps_share share, mps_mp_storage storage, int64_t length,
                                          int64_t stride) {
    if (MPS_UNLIKELY(length != share.members && length != 1)) {
        mps_mp_fault_record(share.place.fault, MPS_MP_FAULT_LENGTH, length, share.members);
        if (storage == MPS_MP_MEMORY)
            length = 0;
    }
    const mps_mp_layout layout = {length == 1 ? 0 : stride, (int32_t)length, storage, share.place};
    return layout;
}

MPS_INLINE bool mps_can_reach(mps_space space) {
#ifdef __CUDA_ARCH__
    return space != MPS_SPACE_HOST;
#else
    return space != MPS_SPACE_DEVICE;
#endif
}

/* Returns `holds`. If it does not, records a fault that names the view. */
MPS_INLINE bool mps_mp_expect(bool holds, mps_share share, const mps_view *view,
                              mps_mp_fault_kind kind, int64_t first, int64_t second) {
    if (MPS_UNLIKELY(!holds) && mps_mp_fault_record(share.place.fault, kind, first, second))
        memcpy(share.place.fault->label, view->label, sizeof view->label);
    return holds;
}

/* Finds the MP vector at `index` of a view whose last axis is the members. */
MPS_INLINE mps_mp_layout mps_mp_locate(mps_share share, const mps_view *view, mps_dtype dtype,
                                       const int64_t *index, int64_t *offset) {
    int64_t length = 1, stride = 0, at = 0, bad_index = 0, bad_extent = -1;
    for (int axis = 0; axis < MPS_MAX_RANK; axis++) {
        const int64_t extent = axis < view->rank - 1 ? view->extent[axis] : 1;
        if ((uint64_t)index[axis] >= (uint64_t)extent)
            bad_index = index[axis], bad_extent = extent;
        else
            at += index[axis] * view->stride[axis];
        if (axis == view->rank - 1)
            length = view->extent[axis], stride = view->stride[axis];
    }
    const bool is_valid =
        mps_mp_expect(view->dtype == dtype, share, view, MPS_MP_FAULT_TYPE, view->dtype, dtype) &&
        mps_mp_expect(mps_can_reach(view->space), share, view, MPS_MP_FAULT_SPACE, view->space,
                      0) &&
        mps_mp_expect(bad_extent < 0, share, view, MPS_MP_FAULT_INDEX, bad_index, bad_extent) &&
        mps_mp_expect(length == share.members || length == 1, share, view, MPS_MP_FAULT_LENGTH,
                      length, share.members);
    const mps_mp_layout layout = {length == 1 ? 0 : stride, is_valid ? (int32_t)length : 0,
                                  MPS_MP_MEMORY, share.place};
    *offset = at;
    return layout;
}

/* Takes room for `count` MP vectors of `size`-byte scalars, or records a fault and gives NULL. */
MPS_INLINE void *mps_share_take(mps_share *share, int32_t size, int32_t count) {
    const int64_t begin = (share->scratch_used + (int64_t)size - 1) / size * size;
    const int64_t end = begin + (int64_t)size * count;
    if (MPS_UNLIKELY(count < 0 || end > share->scratch_size)) {
        mps_mp_fault_record(share->place.fault, MPS_MP_FAULT_SCRATCH, end, share->scratch_size);
        return NULL;
    }
    share->scratch_used = (int32_t)end;
    mps_lanes_wait(share->place); /* another lane may still use these bytes, as another type */
    return share->scratch + begin * share->members;
}

#endif
