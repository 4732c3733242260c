/* Finds the panels of a factorisation, and lays out L by rows and U by columns. */
#include "solve/direct/shape.h"

enum {
    /* Panels pay once the elimination has so many products for each entry of the factors. */
    LEAST_PRODUCTS_PER_ENTRY = 3,
    /* A pivot leads a panel only if its row and column have so many entries between them. */
    LEAST_PANEL_ENTRIES = 12,
    /* Zeros may make a panel this much larger. More gives wider panels, and larger factors. */
    PADDING_PERCENT = 30
};

/* The pattern of the factors, both ways. */
typedef struct crossing {
    mps_csr lines[2]; /* rows, then columns */
    int32_t *seen;    /* [side][line]: the last panel that counted it, plus one */
} crossing;

mps_status mps_lu_shape_start(mps_context *context, int64_t rows, mps_lu_shape *shape) {
    *shape = (mps_lu_shape){.rows = rows};
    MPS_TRY(MPS_ALLOCATE(context, "LU order", MPS_SPACE_HOST, 4 * rows, &shape->row_of));
    shape->column_of = shape->row_of + rows;
    shape->block_start = shape->column_of + rows;
    shape->panel_start = shape->block_start + rows;
    for (int32_t k = 0; k < rows; k++) {
        shape->row_of[k] = shape->column_of[k] = shape->panel_start[k] = k;
        shape->block_start[k] = 0;
    }
    return MPS_SUCCESS;
}

/* Counts the lines after pivot k, within its block, that cross its row or its column. */
static int64_t count_beyond(const mps_lu_shape *shape, const mps_csr *lines, int64_t k) {
    int64_t count = 0;
    for (int64_t e = lines->row_offsets[k]; e < lines->row_offsets[k + 1]; e++) {
        const int32_t other = lines->column_indices[e];
        count += other > k && shape->block_start[other] == shape->block_start[k];
    }
    return count;
}

static bool has_heavy_fill(const mps_lu_shape *shape, const crossing *pattern) {
    double products = 0;
    for (int64_t k = 0; k < shape->rows; k++)
        products += (double)count_beyond(shape, &pattern->lines[0], k) *
                    (double)count_beyond(shape, &pattern->lines[1], k);
    return products >= LEAST_PRODUCTS_PER_ENTRY * (double)pattern->lines[0].entries;
}

/* The width of the widest panel from pivot `first` that needs few enough zeros. */
static int choose_width(const mps_lu_shape *shape, crossing *pattern, int32_t first) {
    int64_t entries = 0, lines = 0; /* beyond the pivots so far, on both sides */
    int best = 1;
    for (int width = 1; width <= LU_PANEL; width++) {
        const int64_t k = first + width - 1;
        if (k == shape->rows || shape->block_start[k] != shape->block_start[first])
            break;
        int64_t length = 0;
        for (int side = 0; side < 2; side++) {
            const mps_csr *csr = &pattern->lines[side];
            int32_t *seen = pattern->seen + side * shape->rows;
            lines -= seen[k] == first + 1;
            for (int64_t e = csr->row_offsets[k]; e < csr->row_offsets[k + 1]; e++) {
                const int32_t other = csr->column_indices[e];
                if (shape->block_start[other] != shape->block_start[k])
                    continue;
                length++;
                if (other > k) {
                    entries++;
                    lines += seen[other] != first + 1;
                    seen[other] = first + 1;
                }
            }
        }
        if (width == 1 && length < LEAST_PANEL_ENTRIES)
            break;
        if (100 * width * (lines + width) <= (100 + PADDING_PERCENT) * (entries + width))
            best = width;
    }
    return best;
}

static void choose_panels(mps_lu_shape *shape, crossing *pattern) {
    for (int32_t first = 0; first < shape->rows;) {
        const int width = choose_width(shape, pattern, first);
        for (int k = 0; k < width; k++)
            shape->panel_start[first + k] = first;
        shape->has_panels |= width > 1;
        first += width;
    }
}

/* Lists what a line holds before its diagonal, with whole panels, and returns how much that is. */
static int64_t pad_line(const mps_lu_shape *shape, const mps_csr *lines, int64_t line,
                        int32_t *padded) {
    int64_t count = 0, listed = 0; /* pivots before `listed` are done */
    for (int64_t e = lines->row_offsets[line]; listed < line; e++) {
        const int64_t k =
            e < lines->row_offsets[line + 1] ? mps_min(lines->column_indices[e], line) : line;
        const bool is_in_block = k >= shape->block_start[line];
        const int64_t first = mps_max(is_in_block ? shape->panel_start[k] : k, listed);
        listed = mps_min(is_in_block ? mps_lu_end_of(shape, shape->panel_start, k) : k + 1, line);
        for (int64_t pivot = first; pivot < listed; pivot++, count++)
            if (padded)
                padded[count] = (int32_t)pivot;
    }
    return count;
}

static mps_status lay_out(mps_context *context, const mps_lu_shape *shape, const mps_csr *lines,
                          mps_csr *factor) {
    *factor = (mps_csr){.rows = shape->rows, .columns = shape->rows};
    for (int64_t line = 0; line < shape->rows; line++)
        factor->entries += pad_line(shape, lines, line, NULL);
    if (mps_lu_slots(shape) > MPS_MAX_COUNT)
        return MPS_FAIL(context, MPS_ERROR_LIMIT,
                        "the factors have over %d entries a member; try a Krylov method",
                        MPS_MAX_COUNT);
    int64_t *offsets = NULL;
    int32_t *pivots = NULL;
    MPS_TRY(mps_csr_allocate(context, factor, &offsets, &pivots));
    for (int64_t line = 0; line < shape->rows; line++)
        offsets[line + 1] = offsets[line] + pad_line(shape, lines, line, pivots + offsets[line]);
    return MPS_SUCCESS;
}

static mps_status fill_from(mps_context *context, crossing *pattern, bool may_pad,
                            mps_lu_shape *shape) {
    if (may_pad && has_heavy_fill(shape, pattern)) {
        MPS_TRY(MPS_ALLOCATE_ZEROED(context, "LU panels", MPS_SPACE_HOST, 2 * shape->rows,
                                    &pattern->seen));
        choose_panels(shape, pattern);
    }
    MPS_TRY(lay_out(context, shape, &pattern->lines[0], &shape->lower));
    return lay_out(context, shape, &pattern->lines[1], &shape->upper);
}

mps_status mps_lu_shape_fill(mps_context *context, const mps_csr *pattern, bool may_pad,
                             mps_lu_shape *shape) {
    crossing both = {.lines = {*pattern}};
    int32_t *origin = NULL;
    MPS_TRY(mps_csr_transpose(context, pattern, &both.lines[1], &origin));
    mps_memory_free(context, origin);
    const mps_status status = fill_from(context, &both, may_pad, shape);
    mps_csr_free(context, &both.lines[1]);
    mps_memory_free(context, both.seen);
    return status;
}

void mps_lu_shape_free(mps_context *context, mps_lu_shape *shape) {
    mps_memory_free(context, shape->row_of);
    mps_csr_free(context, &shape->lower);
    mps_csr_free(context, &shape->upper);
    *shape = (mps_lu_shape){0};
}
