/* A matrix's stored values as views, and deep copies through them. */
#include "crs/crs.h"
#include "exec/copy.h"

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

mps_status mps_crs_copy_tiles(const mps_crs *matrix, int64_t first, const mps_view *array,
                              bool into_matrix) {
    mps_context *context = matrix->context;
    const mps_values *values = &matrix->values;
    if (into_matrix && mps_values_lane(values, 0).count < values->members)
        MPS_TRY(mps_copy_reserve(context, array));
    for (int64_t member = 0; member < values->members;) {
        const mps_view tiles = mps_crs_tiles(matrix, member);
        const mps_view inside = mps_view_part(&tiles, 0, first, array->extent[0]);
        const mps_view outside = mps_array_across_tiles(array, member, &inside);
        MPS_TRY(into_matrix ? mps_view_copy_trusted(context, &inside, &outside)
                            : mps_view_copy_trusted(context, &outside, &inside));
        member += mps_members_in_tiles(&inside);
    }
    return MPS_SUCCESS;
}

bool mps_crs_tiles_match(const mps_crs *x, const mps_crs *y) {
    const mps_values *a = &x->values;
    const mps_values *b = &y->values;
    return x->graph == y->graph && x->form == y->form && a->width == b->width &&
           a->first == b->first && a->members == b->members &&
           a->stored_members == b->stored_members;
}

mps_status mps_crs_copy_matching(const mps_crs *to, const mps_crs *from) {
    for (int64_t member = 0; member < to->values.members;) {
        const mps_view tiles[] = {mps_crs_tiles(to, member), mps_crs_tiles(from, member)};
        MPS_TRY(mps_view_copy_trusted(to->context, &tiles[0], &tiles[1]));
        member += mps_members_in_tiles(tiles);
    }
    return MPS_SUCCESS;
}
