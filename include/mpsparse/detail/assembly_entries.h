/* The part of assembly that is the same for all scalar types: checks, search and row locks. */
#ifndef MPSPARSE_DETAIL_ASSEMBLY_ENTRIES_H
#define MPSPARSE_DETAIL_ASSEMBLY_ENTRIES_H

/* The host makes a row's additions atomic with one lock, which is far cheaper than a compare and
 * swap for each member. More locks take more memory; fewer make unrelated rows wait. */
#define MPS_ASSEMBLY_LOCKS 1024

/* Lies where the context computes. */
typedef struct mps_assembly_log {
    mps_mp_fault fault;
    bool is_open;
} mps_assembly_log;

/* Records a fault that names the matrix. */
MPS_INLINE void mps_assembly_blame(mps_mp_fault *fault, mps_mp_fault_kind kind, int64_t first,
                                   int64_t second) {
    if (mps_mp_fault_record(fault, kind, first, second))
        memcpy(fault->label, "matrix", sizeof "matrix"); /* NOLINT(*NonNull*): it has recorded */
}

/* Whether code of this place and type may use the handle. If not, records why. */
MPS_INLINE bool mps_assembly_admits(const mps_assembly *assembly, mps_place place,
                                    mps_dtype dtype) {
    if (MPS_UNLIKELY(assembly->log && !mps_can_reach(assembly->space)))
        mps_assembly_blame(place.fault, MPS_MP_FAULT_SPACE, assembly->space, 0);
    else if (MPS_UNLIKELY(!assembly->log || !assembly->log->is_open))
        mps_mp_fault_record(place.fault, MPS_MP_FAULT_CLOSED, 0, 0);
    else if (MPS_UNLIKELY(assembly->dtype != dtype))
        mps_assembly_blame(&assembly->log->fault, MPS_MP_FAULT_TYPE, assembly->dtype, dtype);
    else
        return true;
    return false;
}

/* Checks the handle for a write, and takes the row's lock if the mode needs it. */
MPS_INLINE bool mps_assembly_enter(const mps_assembly *assembly, mps_share share, mps_dtype dtype,
                                   mps_assembly_mode mode, int64_t row) {
    if (!mps_assembly_admits(assembly, share.place, dtype))
        return false;
    if (MPS_UNLIKELY(assembly->values.members != share.members)) {
        mps_assembly_blame(&assembly->log->fault, MPS_MP_FAULT_LENGTH, assembly->values.members,
                           share.members);
        return false;
    }
#ifndef __CUDA_ARCH__
    int32_t *lock = &assembly->locks[(uint64_t)row % MPS_ASSEMBLY_LOCKS];
    while (mode == MPS_ATOMIC_ADD && __atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
        while (__atomic_load_n(lock, __ATOMIC_RELAXED))
            continue;
#endif
    (void)mode, (void)row;
    return true;
}

MPS_INLINE void mps_assembly_leave(const mps_assembly *assembly, mps_assembly_mode mode,
                                   int64_t row) {
#ifndef __CUDA_ARCH__
    if (mode == MPS_ATOMIC_ADD)
        __atomic_store_n(&assembly->locks[(uint64_t)row % MPS_ASSEMBLY_LOCKS], 0, __ATOMIC_RELEASE);
#endif
    (void)assembly, (void)mode, (void)row;
}

/* The entry at (row, column), or -1 after recording a fault. `previous` is -1 or an entry of the
 * same row; columns often come in order, so the one after it is tried first. */
MPS_INLINE int64_t mps_assembly_find(const mps_assembly *assembly, int64_t row, int64_t column,
                                     int64_t previous) {
    const mps_csr *csr = &assembly->csr;
    if (previous >= 0 && previous + 1 < csr->row_offsets[row + 1] &&
        csr->column_indices[previous + 1] == column)
        return previous + 1;
    const int64_t entry = mps_csr_find(csr, row, column);
    if (MPS_UNLIKELY(entry < 0))
        mps_mp_fault_record(&assembly->log->fault, MPS_MP_FAULT_PATTERN, row, column);
    return entry;
}

/* The entry's slot, or ~slot if it is the mirror image of a stored one. */
MPS_INLINE int32_t mps_assembly_slot(const mps_assembly *assembly, int64_t entry) {
    return assembly->values.slot_of ? assembly->values.slot_of[entry] : (int32_t)entry;
}

#endif
