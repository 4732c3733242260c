/* Random matrices in every form, and their dense twins. */
#include "dense.h"
#include <stdlib.h>

void for_each_sample(void (*check)(sample *)) {
    static const int64_t counts[] = {1, 3, 17, 33, 117, 2, 4, 5, 6, 7, 100};
    sample s = {.stream = {11}};
    for (int isa = 0; next_isa(&isa);)
        for (int k = 0; k < 4 * 4 * (on_gpu() ? 2 : COUNT_OF(counts)); k++) {
            const mps_form form = (mps_form)(k / 4 % 4);
            s.options = (mps_crs_options){.dtype = scalar_types[k % 4], .form = form};
            s.options.float_storage = form != MPS_FORM_AFFINE && !random_integer(&s.stream, 0, 3);
            s.is_range = form != MPS_FORM_AFFINE && !random_integer(&s.stream, 0, 2);
            s.members = counts[k % COUNT_OF(counts)];
            describe_case("%s, form %d, float storage %d, range %d, %d members",
                          mps_dtype_name(s.options.dtype), form, s.options.float_storage,
                          s.is_range, (int)s.members);
            check(&s);
        }
}

mps_graph *random_graph(sample *s, int count) {
    triplets pattern = random_triplets(&s->stream, ORDER, ORDER, count);
    for (int k = 0; k < count; k++)
        add_triplet(&pattern, pattern.at[k].column, pattern.at[k].row);
    for (int k = 0; k < ORDER; k++)
        add_triplet(&pattern, k, k);
    mps_graph *graph = graph_of(&pattern);
    free_triplets(&pattern);
    return graph;
}

static mps_crs *random_stored(sample *s, mps_graph *graph, int64_t members,
                              mps_crs_options options) {
    const mps_csr csr = mps_graph_get_csr(graph, MPS_SPACE_HOST);
    mps_complex128 *values = random_scalars(&s->stream, options.dtype, csr.entries * members);
    for (int row = 0; options.form != MPS_FORM_GENERAL && row < ORDER; row++)
        for (int64_t e = csr.row_offsets[row]; e < csr.row_offsets[row + 1]; e++)
            for (int64_t m = 0, mirror = mps_csr_find(&csr, csr.column_indices[e], row);
                 m < members; m++) {
                mps_complex128 *value = &values[e * members + m];
                *value = values[mirror * members + m];
                if (options.form == MPS_FORM_HERMITIAN)
                    value->im = mirror == e ? 0 : -value->im;
            }
    mps_crs *matrix = NULL;
    const mps_view view = view_for(options.dtype, values, csr.entries, members);
    OK(mps_crs_create(graph, members, &options, &matrix));
    OK(mps_crs_set_members(matrix, 0, MPS_ORDER_ENTRIES, &view));
    free(values);
    return matrix;
}

twin random_twin(sample *s, mps_graph *graph) {
    mps_crs *matrix = NULL, *source = NULL;
    if (s->options.form == MPS_FORM_AFFINE) {
        const mps_dtype dtype = s->options.dtype;
        source = random_stored(s, graph, 3,
                               (mps_crs_options){.dtype = s->members % 3 ? dtype : MPS_FLOAT32});
        test_vector theta = random_vector(&s->stream, dtype, MEMBERS_INNERMOST, 3, 1, s->members);
        mps_view view = theta.vector.view;
        view.rank = 2, view.extent[1] = s->members, view.stride[1] = 1, view.extent[2] = 1;
        OK(mps_crs_create_affine(source, &view, &matrix));
        destroy_vector(&theta);
    } else {
        source = random_stored(s, graph, s->members + (s->is_range ? 70 : 0), s->options);
        OK(mps_crs_range(source, s->is_range ? 29 : 0, s->members, &matrix));
    }
    mps_crs_destroy(source);
    return twin_of(matrix);
}

twin twin_of(mps_crs *matrix) {
    twin t = {matrix, mps_crs_get_info(matrix), NULL};
    const mps_csr csr = mps_graph_get_csr(t.info.graph, MPS_SPACE_HOST);
    mps_complex128 *values = read_values(matrix);
    t.numbers = calloc((size_t)t.info.members * ORDER * ORDER, sizeof *t.numbers);
    EACH_NUMBER(t.info.members, i, j, m) {
        const int64_t at = mps_csr_find(&csr, i, j) * t.info.members + m;
        *number_at(&t, i, j, m) = at < 0 ? 0 : values[at].re + values[at].im * I;
    }
    free(values);
    return t;
}

double complex *number_at(const twin *t, int64_t row, int64_t column, int64_t member) {
    return &t->numbers[(row * ORDER + column) * t->info.members + member % t->info.members];
}

double complex element_of(const test_vector *v, int64_t row, int64_t column, int64_t member) {
    const mps_complex128 *value = value_at(v, row, column, member);
    return value->re + value->im * I;
}

test_vector random_operand(sample *s, int64_t rows, int64_t members) {
    const vector_layout layout = (vector_layout)random_integer(&s->stream, 0, VECTOR_LAYOUTS - 1);
    test_vector v = random_vector(&s->stream, s->options.dtype, layout, rows, 1, members);
    for (int64_t k = 0; s->options.form >= MPS_FORM_HERMITIAN && k < v.count; k++)
        v.values[k].im = 0;
    write_view(&v.vector.view, v.values);
    return v;
}

bool twins_agree(const twin *t) {
    const twin now = twin_of(t->matrix);
    const double epsilon = epsilon_of(t->info.float_storage ? MPS_FLOAT32 : t->info.dtype);
    const bool agree = all_close((mps_complex128 *)now.numbers, (mps_complex128 *)t->numbers,
                                 t->info.members * ORDER * ORDER, 16 * epsilon);
    free(now.numbers);
    return agree;
}

void destroy_twin(twin *t) {
    mps_crs_destroy(t->matrix);
    free(t->numbers);
}

void begin_attempt(int nth) {
    mps_memory_trim(context);
    fail_allocation(nth);
}

bool end_attempt(const twin *t, mps_status status) {
    const bool failed = fail_allocation(-1);
    if (failed)
        CHECK(status == MPS_ERROR_MEMORY && twins_agree(t));
    else
        OK(status);
    return !failed;
}
