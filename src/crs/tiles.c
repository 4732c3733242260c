/* A matrix's stored values as views. */
#include "crs/crs.h"

mps_view mps_crs_tiles(const mps_crs *matrix, int64_t member) {
    const mps_values *values = &matrix->values;
    const mps_dtype stored = mps_crs_stored_type(matrix);
    const mps_lane lane = mps_values_lane(values, member);
    const int64_t count = lane.count == values->width ? (values->members - member) / lane.count : 1;
    mps_view tiles = mps_view_packed(
        matrix->context, (char *)values->data + lane.offset * (int64_t)mps_dtype_size(stored),
        matrix->context->space, stored, 3, (int64_t[]){values->slots, count, lane.count});
    tiles.stride[0] = lane.stride;
    tiles.stride[1] = values->slots * lane.stride;
    return tiles;
}

mps_view mps_array_across_tiles(const mps_view *array, int64_t member, const mps_view *tiles) {
    mps_view across = mps_view_part(array, 1, member, tiles->extent[1]);
    across.rank = 3;
    across.extent[2] = tiles->extent[2];
    across.stride[2] = array->stride[1];
    across.stride[1] *= tiles->extent[2];
    return across;
}

mps_view mps_crs_exposed(const mps_crs *matrix) {
    const mps_values *values = &matrix->values;
    if (matrix->storage->is_borrowed)
        return mps_crs_tiles(matrix, 0);
    return mps_view_packed(matrix->context, NULL, matrix->context->space, matrix->dtype, 3,
                           (int64_t[]){0, 1, values->members});
}
