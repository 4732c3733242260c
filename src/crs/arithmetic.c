/* Zeroing, scaling and adding matrices. Those laid out alike go to the BLAS, tile by tile. */
#include "crs/edit.h"
#include "crs/union.h"
#include <string.h>

/* A coefficient for the members of a run of tiles, with `holder` to keep its vector. */
static mps_coefficient across_tiles(mps_coefficient coefficient, int64_t member,
                                    const mps_view *tiles, mps_vector *holder) {
    if (!coefficient.per_member)
        return coefficient;
    mps_view array = coefficient.per_member->view;
    array.stride[1] = array.extent[MPS_MEMBERS] > 1 ? array.stride[MPS_MEMBERS] : 0;
    holder->view = mps_array_across_tiles(&array, member, tiles);
    return mps_per_member(holder);
}

static mps_status add_tiles(mps_coefficient alpha, const mps_crs *x, mps_coefficient beta,
                            const mps_crs *y) {
    for (int64_t member = 0; member < y->values.members;) {
        const mps_vector from = {mps_crs_tiles(x, member)};
        const mps_vector to = {mps_crs_tiles(y, member)};
        mps_vector holders[2];
        MPS_TRY(mps_vector_axpby(y->context, across_tiles(alpha, member, &to.view, &holders[0]),
                                 &from, across_tiles(beta, member, &to.view, &holders[1]), &to));
        member += mps_members_in_tiles(&to.view);
    }
    return MPS_SUCCESS;
}

static bool same_layout(const mps_crs *x, const mps_crs *y) {
    return mps_crs_tiles_match(x, y) && x->values.is_narrow == y->values.is_narrow;
}

static mps_status check_operand(const char *name, const mps_crs *x, const mps_crs *y,
                                int64_t members) {
    mps_context *context = y->context;
    if (!x)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s is NULL", name);
    if (x->context != context)
        return MPS_FAIL(context, MPS_ERROR_SPACE, "%s belongs to another context", name);
    if (x->dtype != y->dtype)
        return MPS_FAIL(context, MPS_ERROR_TYPE, "%s is %s; expected %s", name,
                        mps_dtype_name(x->dtype), mps_dtype_name(y->dtype));
    if (x->values.members != members && x->values.members != 1)
        return MPS_FAIL(context, MPS_ERROR_SHAPE, "%s has %d members; expected 1 or %" PRId64, name,
                        x->values.members, members);
    return mps_crs_check_shape(y, "the operand is", x->graph->host.rows, x->graph->host.columns);
}

static bool same_symmetry(const mps_crs *x, const mps_crs *y) {
    return mps_form_is_halved(x->form) && mps_form_is_halved(y->form) &&
           x->values.is_hermitian == y->values.is_hermitian;
}

/* The entry of `part` at each entry of `whole`, or -1, where the context computes. */
static mps_status map_entries(mps_context *context, const mps_csr *whole, const mps_csr *part,
                              const int32_t **found) {
    int32_t *places = NULL;
    int32_t *map = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, part->entries, &places));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, whole->entries, &map));
    MPS_TRY(mps_csr_locate_checked(context, whole, part, places));
    memset(map, -1, (size_t)whole->entries * sizeof *map);
    for (int32_t entry = 0; entry < part->entries; entry++)
        map[places[entry]] = entry;
    *found = map;
    return MPS_SEND(context, whole->entries, found);
}

/* Whether writing a member of y may change another member, or another entry, of x. */
static bool is_entangled(const mps_crs *x, const mps_crs *y) {
    if (x->values.data == y->values.data && same_layout(x, y))
        return false;
    const mps_view from = mps_crs_exposed(x);
    const mps_view to = mps_crs_exposed(y);
    return x->storage == y->storage ? x->values.first < y->values.first + y->values.members &&
                                          y->values.first < x->values.first + x->values.members
                                    : mps_view_overlap(&from, &to);
}

mps_status mps_edit_add(mps_coefficient alpha, const mps_crs *x, mps_coefficient beta, mps_crs *y) {
    mps_context *context = y->context;
    MPS_TRY(check_operand("x", x, y, y->values.members));
    MPS_TRY(mps_crs_check_not_affine(y, "a sum"));
    if (mps_form_is_halved(y->form) && !same_symmetry(x, y))
        return MPS_FAIL(context, MPS_ERROR_FORM,
                        "the matrix stores one triangle; convert the operand to its form, or the "
                        "matrix to the general form");
    mps_edit job = mps_edit_of(y);
    MPS_TRY(mps_edit_factor(y, "alpha", alpha, &job.alpha));
    MPS_TRY(mps_edit_factor(y, "beta", beta, &job.beta));
    if (x->graph != y->graph)
        MPS_TRY(map_entries(context, &y->graph->host, &x->graph->host, &job.map));
    job.x = x->values;
    if (is_entangled(x, y)) {
        mps_view copy = mps_view_packed(context, NULL, context->space, x->dtype, 2,
                                        (int64_t[]){x->graph->host.entries, x->values.members});
        MPS_TRY(mps_view_take(context, &copy));
        MPS_TRY(mps_crs_get_members(x, 0, &copy));
        job.x = mps_crs_over(x, &copy).values;
    }
    MPS_TRY(same_layout(x, y) && !y->values.is_narrow
                ? add_tiles(alpha, x, beta, y)
                : mps_edit_kernels_of(y)->add(context, mps_crs_lanes(y, y->values.slots), &job));
    y->storage->version++;
    return MPS_SUCCESS;
}

mps_status mps_crs_add(mps_coefficient alpha, const mps_crs *x, mps_coefficient beta, mps_crs *y) {
    return MPS_ON_MATRIX(y, mps_edit_add(alpha, x, beta, y));
}

mps_status mps_crs_scale(mps_crs *matrix, mps_coefficient alpha) {
    if (!matrix || matrix->form != MPS_FORM_AFFINE)
        return mps_crs_add(alpha, matrix, mps_real(0), matrix);
    const mps_view theta = mps_crs_coefficients(matrix);
    mps_vector coefficients;
    MPS_TRY(mps_vector_borrow(matrix->context, &theta, &coefficients));
    MPS_TRY(mps_vector_scale(matrix->context, alpha, &coefficients));
    matrix->storage->version++;
    return MPS_SUCCESS;
}

mps_status mps_crs_zero(mps_crs *matrix) {
    return mps_crs_scale(matrix, mps_real(0));
}

static int64_t members_of(mps_coefficient coefficient) {
    return coefficient.per_member ? coefficient.per_member->view.extent[MPS_MEMBERS] : 1;
}

static mps_status create_sum(mps_coefficient alpha, const mps_crs *a, mps_coefficient beta,
                             const mps_crs *b, mps_crs **made) {
    mps_context *context = a->context;
    MPS_REQUIRE(context, b);
    const int64_t members = mps_max(mps_max(a->values.members, b->values.members),
                                    mps_max(members_of(alpha), members_of(beta)));
    MPS_TRY(check_operand("a", a, a, members));
    MPS_TRY(check_operand("b", b, a, members));
    mps_graph *graph = NULL;
    if (a->graph == b->graph)
        graph = mps_graph_retain(a->graph);
    else
        MPS_TRY(mps_csr_unite(context, (mps_csr[]){a->graph->host, b->graph->host}, 2, &graph));
    mps_crs_options options = {.dtype = a->dtype,
                               .form = same_symmetry(a, b) ? a->form : MPS_FORM_GENERAL};
    mps_status status = MPS_ERROR_FORM;
    /* Complex factors are too much for the Hermitian form, and the general one then takes over. */
    for (int attempt = 0; attempt < 2 && status == MPS_ERROR_FORM; attempt++) {
        mps_crs_destroy(*made);
        status = mps_crs_create_blank(graph, members, &options, made);
        if (status == MPS_SUCCESS)
            status = mps_crs_add(alpha, a, mps_real(0), *made);
        if (status == MPS_SUCCESS)
            status = mps_crs_add(beta, b, mps_real(1), *made);
        options.form = MPS_FORM_GENERAL;
    }
    mps_graph_destroy(graph);
    return status;
}

mps_status mps_crs_sum(mps_coefficient alpha, const mps_crs *a, mps_coefficient beta,
                       const mps_crs *b, mps_crs **sum) {
    if (!a)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(a->context, sum);
    mps_crs *made = NULL;
    const mps_status status = create_sum(alpha, a, beta, b, &made);
    return mps_crs_finish(status, made, sum);
}
