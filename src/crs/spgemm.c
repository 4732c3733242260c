/* The entry points of sparse products, and the checks of their operands. */
#include "crs/spgemm.h"
#include "crs/union.h"

static mps_status check_inner(mps_context *context, const char *first, const mps_graph *a,
                              int64_t columns, const char *second, const mps_graph *b) {
    if (a->context != context || b->context != context)
        return MPS_FAIL(context, MPS_ERROR_SPACE, "%s and %s belong to different contexts", first,
                        second);
    if (columns != b->host.rows)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "%s has %" PRId64 " columns, but %s has %" PRId64 " rows", first, columns,
                        second, b->host.rows);
    return MPS_SUCCESS;
}

mps_status mps_spgemm_create(mps_graph *a, mps_graph *b, mps_spgemm **plan) {
    if (!a)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(a->context, plan);
    *plan = NULL;
    MPS_REQUIRE(a->context, b);
    MPS_TRY(check_inner(a->context, "A", a, a->host.columns, "B", b));
    return mps_spgemm_plan(a, NULL, b, INT64_MAX, plan);
}

mps_status mps_spgemm_create_triple(mps_graph *r, mps_graph *a, mps_graph *p, mps_spgemm **plan) {
    if (!a)
        return MPS_ERROR_ARGUMENT;
    mps_context *context = a->context;
    MPS_REQUIRE(context, plan);
    *plan = NULL;
    MPS_REQUIRE(context, p);
    MPS_TRY(check_inner(context, "A", a, a->host.columns, "P", p));
    MPS_TRY(r ? check_inner(context, "R", r, r->host.columns, "A", a)
              : check_inner(context, "P^H", p, p->host.rows, "A", a));
    return mps_spgemm_plan(r, a, p, INT64_MAX, plan);
}

mps_graph *mps_spgemm_graph(const mps_spgemm *plan) {
    return plan ? plan->result : NULL;
}

/* Checks that a matrix is there just when the plan has a graph for it, and has that pattern. */
static mps_status check_pattern(const mps_spgemm *plan, const char *name, const mps_crs *matrix,
                                const mps_graph *graph) {
    mps_context *context = plan->context;
    if (!matrix != !graph)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s is %s, but the plan was made %s it", name,
                        matrix ? "given" : "NULL", matrix ? "without" : "with");
    if (!matrix || matrix->graph == graph)
        return MPS_SUCCESS;
    if (matrix->context != context)
        return MPS_FAIL(context, MPS_ERROR_SPACE, "%s belongs to another context", name);
    const mps_csr *csr = &matrix->graph->host;
    if (csr->rows != graph->host.rows || csr->columns != graph->host.columns ||
        !mps_csr_equal(csr, &graph->host))
        return MPS_FAIL(context, MPS_ERROR_PATTERN, "%s does not have the plan's pattern", name);
    return MPS_SUCCESS;
}

static mps_status check_factor(const mps_spgemm *plan, const char *name, const mps_crs *factor,
                               const mps_graph *graph, const mps_crs *c) {
    mps_context *context = plan->context;
    MPS_TRY(check_pattern(plan, name, factor, graph));
    if (!factor)
        return MPS_SUCCESS;
    if (factor->dtype != c->dtype)
        return MPS_FAIL(context, MPS_ERROR_TYPE, "%s is %s, but the product is %s", name,
                        mps_dtype_name(factor->dtype), mps_dtype_name(c->dtype));
    if (factor->values.members != 1 && factor->values.members != c->values.members)
        return MPS_FAIL(context, MPS_ERROR_SHAPE, "%s has %d members; expected 1 or %d", name,
                        factor->values.members, c->values.members);
    const mps_view read = mps_crs_exposed(factor);
    const mps_view written = mps_crs_exposed(c);
    if (factor->storage == c->storage || mps_view_overlap(&read, &written))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "C shares its values with %s", name);
    return MPS_SUCCESS;
}

static mps_form form_of_product(const mps_crs *left, const mps_crs *middle) {
    return !left && mps_crs_is_self_adjoint(middle) ? middle->form : MPS_FORM_GENERAL;
}

static mps_status compute(const mps_spgemm *plan, bool is_triple, const mps_crs *left,
                          const mps_crs *middle, const mps_crs *right, mps_crs *c) {
    if (!plan)
        return MPS_ERROR_ARGUMENT;
    if (is_triple != (plan->middle != NULL))
        return MPS_FAIL(plan->context, MPS_ERROR_ARGUMENT, "the plan is for a product of %s",
                        is_triple ? "two" : "three");
    MPS_TRY(check_pattern(plan, "C", c, plan->result));
    MPS_TRY(check_factor(plan, is_triple ? "R" : "A", left, plan->left, c));
    MPS_TRY(check_factor(plan, "A", middle, plan->middle, c));
    MPS_TRY(check_factor(plan, is_triple ? "P" : "B", right, plan->right, c));
    if (c->values.is_narrow ||
        (c->form != MPS_FORM_GENERAL && c->form != form_of_product(left, middle)))
        return MPS_FAIL(plan->context, MPS_ERROR_FORM,
                        "C cannot hold the product; convert it to the general form in full "
                        "precision");
    MPS_TRY(mps_spgemm_run(plan, left, middle, right, c));
    c->storage->version++;
    return MPS_SUCCESS;
}

mps_status mps_spgemm_compute(const mps_spgemm *plan, const mps_crs *a, const mps_crs *b,
                              mps_crs *c) {
    return compute(plan, false, a, NULL, b, c);
}

mps_status mps_spgemm_compute_triple(const mps_spgemm *plan, const mps_crs *r, const mps_crs *a,
                                     const mps_crs *p, mps_crs *c) {
    return compute(plan, true, r, a, p, c);
}

static int64_t members_of(const mps_crs *factor) {
    return factor ? factor->values.members : 1;
}

/* Runs a plan once, into a new matrix, and destroys it. */
static mps_status use_plan(mps_spgemm *plan, const mps_crs *left, const mps_crs *middle,
                           const mps_crs *right, mps_crs **product) {
    const mps_crs_options options = {.dtype = right->dtype, .form = form_of_product(left, middle)};
    const int64_t members =
        mps_max(members_of(left), mps_max(members_of(middle), members_of(right)));
    mps_crs *made = NULL;
    mps_status status = mps_crs_create_blank(plan->result, members, &options, &made);
    if (status == MPS_SUCCESS)
        status = compute(plan, middle != NULL, left, middle, right, made);
    mps_spgemm_destroy(plan);
    return mps_crs_finish(status, made, product);
}

mps_status mps_crs_matmul(const mps_crs *a, const mps_crs *b, mps_crs **product) {
    if (!a)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(a->context, product);
    *product = NULL;
    MPS_REQUIRE(a->context, b);
    mps_spgemm *plan = NULL;
    MPS_TRY(mps_spgemm_create(a->graph, b->graph, &plan));
    return use_plan(plan, a, NULL, b, product);
}

mps_status mps_crs_triple_product(const mps_crs *r, const mps_crs *a, const mps_crs *p,
                                  mps_crs **product) {
    if (!a)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(a->context, product);
    *product = NULL;
    MPS_REQUIRE(a->context, p);
    mps_spgemm *plan = NULL;
    MPS_TRY(mps_spgemm_create_triple(r ? r->graph : NULL, a->graph, p->graph, &plan));
    return use_plan(plan, r, a, p, product);
}
