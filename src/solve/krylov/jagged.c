/* Builds the jagged layout of a square pattern, or of its transpose. */
#include "solve/krylov/jagged.h"
#include "solve/krylov/places.h"
#include <string.h>

/* The layout's arrays within one block. */
typedef struct arrays {
    int32_t *order, *lengths, *begins, *starts, *columns, *entries;
    uint32_t *padded;
} arrays;

/* `padded` comes first, where a warp's items fill whole cache lines. */
static arrays cut_block(const mps_csr *csr, int64_t padded_items, int32_t *block) {
    arrays cut = {.padded = (uint32_t *)block, .order = block + padded_items};
    cut.lengths = cut.order + csr->rows;
    cut.begins = cut.lengths + csr->rows;
    cut.starts = cut.begins + csr->rows;
    cut.columns = cut.starts + MPS_JAGGED_WIDTH;
    cut.entries = cut.columns + csr->entries;
    return cut;
}

static void find_starts(const arrays *to, mps_jagged *layout) {
    int32_t item = 0;
    for (; layout->long_rows < layout->rows && to->lengths[layout->long_rows] > MPS_JAGGED_WIDTH;
         layout->long_rows++) {
        to->begins[layout->long_rows] = item;
        item += to->lengths[layout->long_rows];
    }
    for (int32_t k = 0, end = layout->rows; k < MPS_JAGGED_WIDTH; k++) {
        while (end > layout->long_rows && to->lengths[end - 1] <= k)
            end--;
        to->starts[k] = item - layout->long_rows;
        item += end - layout->long_rows;
    }
}

static bool fits_registers(const mps_csr *csr) {
    bool fits = csr->rows > 0 && csr->rows <= MPS_PADDED_ROWS;
    for (int64_t row = 0; fits && row < csr->rows; row++)
        fits = mps_row_length(csr, row) <= MPS_PADDED_WIDTH;
    return fits;
}

static mps_status lay_out(mps_context *context, const mps_csr *csr, const int32_t *origin,
                          mps_dtype dtype, mps_jagged *layout) {
    const bool is_padded = fits_registers(csr);
    const int64_t padded_items = is_padded ? MPS_PADDED_ROWS * MPS_PADDED_WIDTH : 0;
    const int64_t count = padded_items + 3 * csr->rows + MPS_JAGGED_WIDTH + 2 * csr->entries;
    int32_t *place_of = NULL, *block = NULL, *kept = NULL;
    MPS_TRY(mps_place_by_length(context, csr, &place_of));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, count, &block));
    memset(block, 0, (size_t)count * sizeof *block);
    arrays to = cut_block(csr, padded_items, block);
    for (int32_t row = 0; row < csr->rows; row++) {
        to.order[place_of[row]] = row;
        to.lengths[place_of[row]] = mps_row_length(csr, row);
    }
    *layout = (mps_jagged){.rows = (int32_t)csr->rows, .longest = csr->rows ? to.lengths[0] : 0};
    find_starts(&to, layout);
    for (int32_t place = 0; place < csr->rows; place++)
        for (int32_t k = 0; k < to.lengths[place]; k++) {
            const int64_t from = csr->row_offsets[to.order[place]] + k;
            const int32_t item =
                place < layout->long_rows ? to.begins[place] + k : to.starts[k] + place;
            to.columns[item] = place_of[csr->column_indices[from]];
            to.entries[item] = origin ? origin[from] : (int32_t)from;
            if (is_padded)
                to.padded[k * MPS_PADDED_ROWS + place] =
                    (uint32_t)to.columns[item] | (uint32_t)(to.entries[item] + 1) << 16;
        }
    if (is_padded)
        mps_spread_over_banks(to.padded, to.lengths, layout->rows, (int)mps_dtype_size(dtype));
    MPS_TRY(MPS_UPLOAD(context, "jagged layout", count, block, &kept));
    to = cut_block(csr, padded_items, kept);
    layout->block = kept;
    layout->order = to.order;
    layout->lengths = to.lengths;
    layout->begins = to.begins;
    layout->starts = to.starts;
    layout->columns = to.columns;
    layout->entries = to.entries;
    layout->padded = is_padded ? to.padded : NULL;
    return MPS_SUCCESS;
}

mps_status mps_jagged_create(mps_context *context, const mps_csr *csr, bool transposes,
                             mps_dtype dtype, mps_jagged **layout) {
    mps_csr transpose = {0};
    int32_t *origin = NULL;
    if (transposes)
        MPS_TRY(mps_csr_transpose(context, csr, &transpose, &origin));
    mps_status status = MPS_ALLOCATE_ZEROED(context, "jagged layout", MPS_SPACE_HOST, 1, layout);
    if (status == MPS_SUCCESS)
        status = MPS_IN_WORKSPACE(
            context, lay_out(context, transposes ? &transpose : csr, origin, dtype, *layout));
    mps_csr_free(context, &transpose);
    mps_memory_free(context, origin);
    if (status != MPS_SUCCESS) {
        mps_jagged_destroy(context, *layout);
        *layout = NULL;
    }
    return status;
}

void mps_jagged_destroy(mps_context *context, mps_jagged *layout) {
    if (layout)
        mps_memory_free(context, layout->block);
    mps_memory_free(context, layout);
}
