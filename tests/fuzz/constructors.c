/* Decodes bytes into a pattern whose arrays have their exact lengths. It must be refused just when
 * it is invalid, and otherwise give the matrix of a dense model, by each way of making one. */
#include "constructors.h"
#include <stdlib.h>

enum {
    SIDE = 64,          /* of the largest matrix that is compared with the model */
    FIRST_EXTREME = 244 /* bytes from here on stand for the numbers that break careless checks */
};

typedef struct {
    const uint8_t *next;
    size_t left;
} tape;

static unsigned next_byte(tape *input) {
    return input->left > 0 ? (input->left--, *input->next++) : 0;
}

static int64_t next_number(tape *input) {
    static const int64_t extremes[256 - FIRST_EXTREME] = {
        -1,        -2,        INT32_MIN,     INT32_MAX,     INT32_MAX - 1, 1LL << 31,
        1LL << 32, INT64_MIN, INT64_MIN + 1, INT64_MAX - 1, INT64_MAX,     (1LL << 32) + 1};
    const unsigned byte = next_byte(input);
    return byte < FIRST_EXTREME ? byte : extremes[byte - FIRST_EXTREME];
}

static int64_t index_at(const void *indices, mps_index_width width, int64_t k) {
    return width == MPS_INDEX_64 ? ((const int64_t *)indices)[k] : ((const int32_t *)indices)[k];
}

static void *next_indices(tape *input, mps_index_width width, int64_t count) {
    const size_t bytes = (size_t)count * (width == MPS_INDEX_64 ? 8 : 4);
    void *indices = malloc(bytes > 0 ? bytes : 1);
    EXPECT(indices);
    for (int64_t k = 0; k < count; k++)
        if (width == MPS_INDEX_64)
            ((int64_t *)indices)[k] = next_number(input);
        else
            ((int32_t *)indices)[k] = (int32_t)next_number(input);
    return indices;
}

static mps_pattern next_pattern(tape *input, bool is_csr) {
    const unsigned flags = next_byte(input);
    mps_pattern pattern = {.row_width = flags & 1,
                           .column_width = flags >> 1 & 1,
                           .base = flags == 255 ? 2 : (int)(flags >> 2 & 1)};
    pattern.rows = next_number(input);
    pattern.columns = flags & 8 ? pattern.rows : next_number(input);
    if (is_csr) { /* a count past the limit must be refused before any offset is read */
        if (pattern.rows >= FIRST_EXTREME && pattern.rows <= MPS_MAX_COUNT)
            pattern.rows = 0;
        const bool is_in_range = pattern.rows >= 0 && pattern.rows <= MPS_MAX_COUNT;
        pattern.row_offsets =
            next_indices(input, pattern.row_width, is_in_range ? pattern.rows + 1 : 0);
    }
    pattern.inputs = (int64_t)input->left / (is_csr ? 1 : 2);
    if (!is_csr)
        pattern.row_indices = next_indices(input, pattern.row_width, pattern.inputs);
    pattern.column_indices = next_indices(input, pattern.column_width, pattern.inputs);
    return pattern;
}

static bool all_within(const mps_pattern *p, const void *indices, mps_index_width width,
                       int64_t extent) {
    for (int64_t k = 0; k < p->inputs; k++)
        if (index_at(indices, width, k) < p->base ||
            index_at(indices, width, k) - p->base >= extent)
            return false;
    return true;
}

static bool is_valid(const mps_pattern *p) {
    if ((uint64_t)p->rows > MPS_MAX_COUNT || (uint64_t)p->columns > MPS_MAX_COUNT || p->base > 1 ||
        !all_within(p, p->column_indices, p->column_width, p->columns))
        return false;
    if (!p->row_offsets)
        return all_within(p, p->row_indices, p->row_width, p->rows);
    for (int64_t i = 0; i < p->rows; i++)
        if (index_at(p->row_offsets, p->row_width, i) >
            index_at(p->row_offsets, p->row_width, i + 1))
            return false;
    return index_at(p->row_offsets, p->row_width, 0) == p->base &&
           index_at(p->row_offsets, p->row_width, p->rows) == p->inputs + p->base;
}

/* Small whole numbers, which every type holds and sums exactly. */
typedef struct {
    double *inputs;
    double dense[SIDE][SIDE];
    bool fits_form;
} model;

static void fill_model(const mps_pattern *p, bool is_mirrored, model *m) {
    bool has_side[2] = {false, false};
    for (int64_t k = 0, i = 0; k < p->inputs; k++) {
        while (p->row_offsets && index_at(p->row_offsets, p->row_width, i + 1) - p->base <= k)
            i++;
        if (!p->row_offsets)
            i = index_at(p->row_indices, p->row_width, k) - p->base;
        const int64_t j = index_at(p->column_indices, p->column_width, k) - p->base;
        m->inputs[k] = (double)(1 + (is_mirrored ? i + j : k) % 7);
        m->dense[i][j] += m->inputs[k];
        has_side[i < j] |= i != j;
    }
    m->fits_form = true;
    for (int64_t i = 0; is_mirrored && i < p->rows; i++)
        for (int64_t j = 0; j < i; j++)
            if (has_side[0] && has_side[1])
                m->fits_form &= m->dense[i][j] == m->dense[j][i];
            else
                m->dense[i][j] = m->dense[j][i] = m->dense[i][j] + m->dense[j][i];
}

static void expect_product(const mps_crs *matrix, const model *m, bool is_transposed) {
    const mps_crs_info a = mps_crs_get_info(matrix);
    const int64_t rows = is_transposed ? a.columns : a.rows;
    const int64_t columns = is_transposed ? a.rows : a.columns;
    double given[SIDE];
    mps_complex128 got[SIDE];
    for (int j = 0; j < SIDE; j++)
        given[j] = 1 + j % 5;
    mps_vector x;
    mps_vector y;
    EXPECT(!mps_vector_create(context, "x", a.dtype, columns, 1, 1, &x));
    EXPECT(!mps_vector_create(context, "y", a.dtype, rows, 1, a.members, &y));
    mps_view from = mps_view_of_array(MPS_FLOAT64, given, columns, 1);
    mps_view to = mps_view_of_array(MPS_COMPLEX128, got, rows, 1);
    mps_view first;
    mps_view last;
    EXPECT(!mps_view_select(context, &x.view, MPS_MEMBERS, 0, &first));
    EXPECT(!mps_view_select(context, &y.view, MPS_MEMBERS, a.members - 1, &last));
    EXPECT(!mps_view_copy(context, &first, &from));
    EXPECT(!mps_crs_apply(matrix, is_transposed ? MPS_OP_TRANSPOSE : MPS_OP_NONE, mps_real(1), &x,
                          mps_real(0), &y, NULL));
    EXPECT(!mps_view_copy(context, &to, &last));
    for (int64_t i = 0; i < rows; i++) {
        double sum = 0;
        for (int64_t j = 0; j < columns; j++)
            sum += (is_transposed ? m->dense[j][i] : m->dense[i][j]) * given[j];
        EXPECT(same_number(got[i], (mps_complex128){sum, 0}));
    }
    mps_vector_destroy(&x);
    mps_vector_destroy(&y);
}

static void expect_model(mps_status status, const mps_crs *matrix, const model *m) {
    EXPECT(status == (m->fits_form ? MPS_SUCCESS : MPS_ERROR_FORM));
    if (status != MPS_SUCCESS)
        return;
    const mps_csr csr = checked_csr(matrix);
    mps_complex128 *values = member_values(matrix, mps_crs_get_info(matrix).members - 1);
    for (int64_t i = 0; i < csr.rows; i++)
        for (int64_t k = csr.row_offsets[i]; k < csr.row_offsets[i + 1]; k++)
            EXPECT(values[k].re == m->dense[i][csr.column_indices[k]] && values[k].re != 0);
    free(values);
    expect_product(matrix, m, false);
    expect_product(matrix, m, true);
}

/* Through set_values, a plan and a stack. */
static void compare(mps_graph *graph, const mps_pattern *pattern, const mps_crs_options *storage,
                    int64_t members, model *m) {
    const bool is_mirrored = storage->form != MPS_FORM_GENERAL;
    mps_crs *matrix = NULL;
    const bool fits_shape = !is_mirrored || pattern->rows == pattern->columns;
    EXPECT(mps_crs_create(graph, members, storage, &matrix) ==
           (fits_shape ? MPS_SUCCESS : MPS_ERROR_SHAPE));
    if (!fits_shape)
        return;
    fill_model(pattern, is_mirrored, m);
    const mps_view values = mps_view_of_array(MPS_FLOAT64, m->inputs, pattern->inputs, 1);
    expect_model(mps_crs_set_values(matrix, &values), matrix, m);

    mps_plan *plan = NULL;
    EXPECT(!mps_plan_create(matrix, pattern, &plan));
    if (m->fits_form)
        expect_model(mps_plan_assemble(plan, MPS_PLAN_REPLACE, &values, matrix), matrix, m);
    mps_plan_destroy(plan);
    mps_crs_destroy(matrix);

    const mps_host_matrix member = {*pattern, MPS_FLOAT64, m->inputs};
    const mps_status status =
        mps_crs_stack(context, (mps_host_matrix[]){member, member}, 2, storage, &matrix);
    expect_model(status, matrix, m);
    mps_crs_destroy(matrix);
}

void fuzz_constructors(const uint8_t *data, size_t size, bool is_csr) {
    tape input = {data, size};
    const mps_crs_options storage = storage_from(next_byte(&input));
    const int64_t members = 1 + next_byte(&input) % 100;
    const mps_pattern pattern = next_pattern(&input, is_csr);
    model m = {.inputs = calloc((size_t)pattern.inputs + 1, sizeof *m.inputs)};
    EXPECT(m.inputs);
    mps_graph *graph = NULL;
    const mps_status status = mps_graph_create(context, &pattern, &graph);
    if (!is_valid(&pattern)) {
        EXPECT(status != MPS_SUCCESS && status != MPS_ERROR_MEMORY && !graph);
        const mps_host_matrix member = {pattern, MPS_FLOAT64, m.inputs};
        mps_crs *matrix = NULL;
        EXPECT(mps_crs_stack(context, &member, 1, &storage, &matrix) != MPS_SUCCESS && !matrix);
    } else {
        EXPECT(status == (pattern.rows < FIRST_EXTREME ? MPS_SUCCESS : MPS_ERROR_MEMORY));
        if (pattern.rows <= SIDE && pattern.columns <= SIDE)
            compare(graph, &pattern, &storage, members, &m);
    }
    mps_graph_destroy(graph);
    free(m.inputs);
    free((void *)pattern.row_offsets);
    free((void *)pattern.row_indices);
    free((void *)pattern.column_indices);
}
