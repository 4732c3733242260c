/* A template: one family's reads and writes of matrix entries. */

/* Writes one member at an offset into the stored values. The host holds a lock for atomic adds. */
MPS_INLINE void MPS_FN(write_stored)(const mps_values *values, mps_assembly_mode mode, int64_t at,
                                     MPS_SCALAR x, bool is_real) {
#if MPS_IS_COMPLEX
    MPS_REAL_FN(write_stored)(values, mode, 2 * at, x.re, false);
    MPS_REAL_FN(write_stored)(values, mode, 2 * at + 1, is_real ? 0 : x.im, false);
#else
    (void)is_real;
#if MPS_IS_DOUBLE
    if (values->is_narrow) {
        float *narrowed = (float *)values->data + at;
        if (MPS_MEMBER_STEP > 1 && mode == MPS_ATOMIC_ADD)
            mps_atomic_add(narrowed, (float)x);
        else
            *narrowed = (float)(mode == MPS_REPLACE ? x : *narrowed + x);
        return;
    }
#endif
    MPS_SCALAR *stored = (MPS_SCALAR *)values->data + at;
    if (MPS_MEMBER_STEP > 1 && mode == MPS_ATOMIC_ADD)
        mps_atomic_add(stored, x);
    else
        *stored = mode == MPS_REPLACE ? x : *stored + x;
#endif
}

MPS_INLINE MPS_SCALAR MPS_FN(read_stored)(const mps_values *values, int64_t at, bool conjugate) {
#if MPS_IS_COMPLEX
    const MPS_REAL im = MPS_REAL_FN(read_stored)(values, 2 * at + 1, false);
    return MPS_FN(number)(MPS_REAL_FN(read_stored)(values, 2 * at, false), conjugate ? -im : im);
#else
    (void)conjugate;
    return values->is_narrow ? ((const float *)values->data)[at]
                             : ((const MPS_SCALAR *)values->data)[at];
#endif
}

#ifdef __CUDA_ARCH__

MPS_INLINE void MPS_FN(write_slot)(mps_share share, const mps_values *values,
                                   mps_assembly_mode mode, int64_t slot, MPS_MP value,
                                   bool is_real) {
    const uint32_t length = mps_mp_known_length((uint32_t)share.members, value.layout);
    MPS_EACH_HELD (s, 0, (uint32_t)share.place.lane % MPS_MEMBER_STEP, length) {
        const mps_lane lane = mps_values_lane(values, s);
        const int64_t at = lane.offset + slot * lane.stride;
        MPS_FN(write_stored)(values, mode, at, MPS_FN(peek)(value, s), is_real);
    }
}

#else

/* Tile by tile, each as an MP vector of its own where the stored type allows. */
MPS_INLINE void MPS_FN(write_slot)(mps_share share, const mps_values *values,
                                   mps_assembly_mode mode, int64_t slot, MPS_MP value,
                                   bool is_real) {
    for (int32_t first = 0; first < share.members;) {
        const mps_lane lane = mps_values_lane(values, first);
        const int64_t at = lane.offset + slot * lane.stride;
        MPS_MP part = value;
        if (value.layout.length != 1) {
            const mps_mp_layout layout = {value.layout.stride, lane.count, MPS_MP_MEMORY,
                                          share.place};
            part = MPS_FN(refer)(value.data + first * layout.stride, layout);
        }
        if (values->is_narrow || is_real) {
            for (uint32_t k = 0; k < (uint32_t)lane.count; k++)
                MPS_FN(write_stored)(values, mode, at + k, MPS_FN(peek)(part, k), is_real);
        } else {
            const mps_mp_layout layout = {1, lane.count, MPS_MP_MEMORY, share.place};
            const MPS_MP tile = MPS_FN(refer)((MPS_SCALAR *)values->data + at, layout);
            if (mode == MPS_REPLACE)
                MPS_FN(copy)(tile, part);
            else
                MPS_FN(add)(tile, tile, part);
        }
        first += lane.count;
    }
}

#endif

/* Returns the entry, as `previous` for the row's next one. */
MPS_INLINE int64_t MPS_FN(write_entry)(mps_share share, const mps_assembly *assembly,
                                       mps_assembly_mode mode, int64_t row, int64_t column,
                                       MPS_MP value, int64_t previous) {
    if (MPS_UNLIKELY(value.layout.length != share.members && value.layout.length != 1)) {
        mps_mp_fault_record(&assembly->log->fault, MPS_MP_FAULT_OPERANDS, value.layout.length,
                            share.members);
        return -1;
    }
    const int64_t entry = mps_assembly_find(assembly, row, column, previous);
    const int32_t slot = entry < 0 ? -1 : mps_assembly_slot(assembly, entry);
    const bool is_real = MPS_IS_COMPLEX && assembly->values.is_hermitian && row == column;
    if (slot >= 0)
        MPS_FN(write_slot)(share, &assembly->values, mode, slot, value, is_real);
    return entry;
}

MPS_INLINE void MPS_FN(assemble)(mps_share share, const mps_assembly *assembly,
                                 mps_assembly_mode mode, int64_t row, int64_t column,
                                 MPS_MP value) {
    if (!mps_assembly_enter(assembly, share, MPS_DTYPE, mode, row))
        return;
    MPS_FN(write_entry)(share, assembly, mode, row, column, value, -1);
    mps_assembly_leave(assembly, mode, row);
}

MPS_INLINE void MPS_FN(assemble_row)(mps_share share, const mps_assembly *assembly,
                                     mps_assembly_mode mode, int64_t row, const int32_t *columns,
                                     MPS_FN(array) values) {
    if (!mps_assembly_enter(assembly, share, MPS_DTYPE, mode, row))
        return;
    int64_t entry = -1;
    for (int64_t k = 0; k < values.count; k++)
        entry = MPS_FN(write_entry)(share, assembly, mode, row, columns[k], MPS_FN(item)(values, k),
                                    entry);
    mps_assembly_leave(assembly, mode, row);
}

MPS_INLINE void MPS_FN(assemble_scalars)(mps_share share, const mps_assembly *assembly,
                                         mps_assembly_mode mode, int64_t row,
                                         const int32_t *columns, const MPS_SCALAR *scalars,
                                         int64_t count) {
    if (!mps_assembly_enter(assembly, share, MPS_DTYPE, mode, row))
        return;
    int64_t entry = -1;
    for (int64_t k = 0; k < count; k++)
        entry = MPS_FN(write_entry)(share, assembly, mode, row, columns[k], MPS_FN(of)(scalars[k]),
                                    entry);
    mps_assembly_leave(assembly, mode, row);
}

/* The entry that `out` can take, or -1 after recording a fault. */
MPS_INLINE int64_t MPS_FN(find_readable)(MPS_MP out, const mps_assembly *assembly, int64_t row,
                                         int64_t column) {
    if (!mps_assembly_admits(assembly, out.layout.place, MPS_DTYPE))
        return -1;
    mps_mp_layout stored = {1, assembly->values.members, MPS_MP_MEMORY, out.layout.place};
    mps_mp_layout result = out.layout;
    result.place.fault = stored.place.fault = &assembly->log->fault;
    return mps_mp_fits(result, stored) ? mps_assembly_find(assembly, row, column, -1) : -1;
}

MPS_INLINE MPS_MP MPS_FN(get_entry)(MPS_MP out, const mps_assembly *assembly, int64_t row,
                                    int64_t column) {
    const int64_t entry = MPS_FN(find_readable)(out, assembly, row, column);
    if (MPS_UNLIKELY(entry < 0)) {
        MPS_FN(spoil)(out);
        return out;
    }
    const mps_values *values = &assembly->values;
    const int32_t code = mps_assembly_slot(assembly, entry);
    mps_lane lane = {0, 0, 0};
    mps_mp_order_lanes(out.layout);
    MPS_EACH_HELD (s, 0, mps_mp_first(out.layout), (uint32_t)out.layout.length) {
        if (lane.count <= 0)
            lane = mps_values_lane(values, values->members == 1 ? 0 : s);
        const int64_t at = lane.offset + (int64_t)mps_slot_in(code) * lane.stride;
        MPS_FN(poke)(out, s, MPS_FN(read_stored)(values, at, values->is_hermitian && code < 0));
        lane.offset += MPS_MEMBER_STEP;
        lane.count -= MPS_MEMBER_STEP;
    }
    mps_mp_order_lanes(out.layout);
    return out;
}
