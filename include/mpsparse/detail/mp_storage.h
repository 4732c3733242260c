/* A template, for the four families and for masks: references, and their single members. */

typedef struct MPS_MP {
    MPS_SCALAR *data;
    mps_mp_layout layout;
    MPS_SCALAR constant;
} MPS_MP;

/* `count` MP vectors of one layout, `pitch` scalars apart. */
typedef struct MPS_FN(array) {
    MPS_MP first;
    int64_t count, pitch;
} MPS_FN(array);

MPS_INLINE MPS_MP MPS_FN(refer)(MPS_SCALAR *data, mps_mp_layout layout) {
    const MPS_MP v = {data, layout, MPS_FN(number)(0, 0)};
    return v;
}

MPS_INLINE MPS_MP MPS_FN(of)(MPS_SCALAR value) {
    const MPS_MP v = {NULL, {0, 1, MPS_MP_CONSTANT, {NULL, 0, 1, 0}}, value};
    return v;
}

MPS_INLINE MPS_MP MPS_FN(wrap)(mps_share share, const MPS_SCALAR *data, int64_t length,
                               int64_t stride) {
    return MPS_FN(refer)((MPS_SCALAR *)data,
                         mps_mp_layout_of(share, MPS_MP_MEMORY, length, stride));
}

MPS_INLINE MPS_MP MPS_FN(in_3d)(mps_share share, const mps_view *view, int64_t i, int64_t j,
                                int64_t k) {
    const int64_t index[MPS_MAX_RANK] = {i, j, k, 0};
    int64_t offset;
    const mps_mp_layout layout = mps_mp_locate(share, view, MPS_DTYPE, index, &offset);
    return MPS_FN(refer)((MPS_SCALAR *)view->data + offset, layout);
}

MPS_INLINE MPS_MP MPS_FN(in)(mps_share share, const mps_view *view, int64_t i) {
    return MPS_FN(in_3d)(share, view, i, 0, 0);
}

MPS_INLINE MPS_MP MPS_FN(at)(mps_share share, const mps_vector *vector, int64_t row,
                             int64_t column) {
    return MPS_FN(in_3d)(share, &vector->view, row, column, 0);
}

MPS_INLINE MPS_FN(array)
    MPS_FN(on_stack)(mps_share share, MPS_SCALAR *data, int32_t length, int32_t count) {
    const MPS_FN(array)
        array = {MPS_FN(refer)(data, mps_mp_layout_of(share, MPS_MP_STACK, length, 1)), count,
                 MPS_HELD(length)};
    return array;
}

MPS_INLINE MPS_FN(array) MPS_FN(temporaries)(mps_share *share, int32_t count) {
    MPS_SCALAR *data = (MPS_SCALAR *)mps_share_take(share, (int32_t)sizeof(MPS_SCALAR), count);
    const MPS_FN(array) array = {MPS_FN(wrap)(*share, data, data ? share->members : 0, 1), count,
                                 data ? share->members : 0};
    return array;
}

MPS_INLINE MPS_MP MPS_FN(temporary)(mps_share *share) {
    return MPS_FN(temporaries)(share, 1).first;
}

/* A bad index gives the first item rather than one of length 0, which keeps a fixed length known.
 */
MPS_INLINE MPS_MP MPS_FN(item)(MPS_FN(array) array, int64_t index) {
    MPS_MP v = array.first;
    if (mps_mp_check_index(v.layout.place, index, array.count))
        v.data += index * array.pitch;
    else if (v.layout.storage == MPS_MP_MEMORY)
        v.layout.length = 0;
    return v;
}

MPS_INLINE MPS_FN(array) MPS_FN(items)(MPS_FN(array) array, int64_t first, int64_t count) {
    const bool is_valid =
        mps_mp_check_index(array.first.layout.place, first, array.count + 1) &&
        mps_mp_check_index(array.first.layout.place, count, array.count - first + 1);
    array.first.data += is_valid && count > 0 ? first * array.pitch : 0;
    array.count = is_valid ? count : 0;
    return array;
}

MPS_INLINE int64_t MPS_FN(length)(MPS_MP v) {
    return v.layout.length;
}

/* A member that this thread is known to hold. */
MPS_INLINE MPS_SCALAR MPS_FN(peek)(MPS_MP v, uint32_t s) {
    if (v.layout.storage == MPS_MP_CONSTANT)
        return v.constant;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): without data, the length is 0. */
    return v.data[mps_mp_offset(v.layout, s)];
}

MPS_INLINE void MPS_FN(poke)(MPS_MP v, uint32_t s, MPS_SCALAR value) {
    v.data[mps_mp_offset(v.layout, s)] = value;
}

MPS_INLINE MPS_SCALAR MPS_FN(get)(MPS_MP v, int64_t s) {
    if (v.layout.length == 1)
        return MPS_FN(peek)(v, 0);
    if (!mps_mp_check_index(v.layout.place, s, v.layout.length))
        return MPS_FN(number)(NAN, NAN);
    if (v.layout.storage == MPS_MP_STACK && s % MPS_MEMBER_STEP != mps_mp_first(v.layout)) {
        mps_mp_fault_record(v.layout.place.fault, MPS_MP_FAULT_NOT_HELD, s, v.layout.place.lane);
        return MPS_FN(number)(NAN, NAN);
    }
    return MPS_FN(peek)(v, (uint32_t)s);
}

MPS_INLINE void MPS_FN(set)(MPS_MP v, int64_t s, MPS_SCALAR value) {
    if (v.layout.storage == MPS_MP_CONSTANT ||
        !mps_mp_check_index(v.layout.place, s, v.layout.length))
        return;
    if (v.layout.storage == MPS_MP_MEMORY || s % MPS_MEMBER_STEP == mps_mp_first(v.layout))
        MPS_FN(poke)(v, (uint32_t)s, value);
}

/* What a faulty operation leaves in its result. */
MPS_INLINE void MPS_FN(spoil)(MPS_MP out) {
    if (out.layout.storage == MPS_MP_CONSTANT)
        return;
    MPS_EACH_HELD (s, 0, mps_mp_first(out.layout), (uint32_t)out.layout.length) {
        MPS_FN(poke)(out, s, MPS_FN(number)(NAN, NAN));
    }
}
