/* The product's paths for matrices that outgrow the cache: the clustered row order of symmetric
 * storage, fetching ahead, spreading a transpose, folding a band, and the packed copy of x. A
 * context that is told of a small cache takes them on small matrices. */
#include "crs/halves.h"
#include "trial.h"

enum {
    SIDE = 7,
    NODES = SIDE * SIDE * SIDE
};

/* A cube whose nodes are numbered at random, so that its columns scatter. */
static triplets shuffled_cube(random_stream *stream) {
    int32_t number[NODES] = {0};
    for (int node = 0; node < NODES; node++) {
        const int64_t other = random_integer(stream, 0, node);
        number[node] = number[other];
        number[other] = node;
    }
    triplets pattern = cube_triplets(SIDE);
    for (int64_t k = 0; k < pattern.count; k++)
        pattern.at[k] = (place){number[pattern.at[k].row], number[pattern.at[k].column]};
    return pattern;
}

static void run_trials(random_stream *stream, const ensemble *model, const char *title) {
    for (int turn = 0; turn < 3; turn++) {
        const trial plan = turn ? random_trial(stream, model, 3) : plain_trial(model);
        OK(mps_context_set_threads(context, 1 + turn));
        run_trial(stream, model, &plan, title);
    }
}

static bool rows_are_reordered(const mps_crs *matrix) {
    const mps_graph *graph = mps_crs_get_info(matrix).graph;
    for (int64_t k = 0; k < graph->host.rows; k++)
        if (graph->halves->order[k] != k)
            return true;
    return false;
}

static void symmetric_storage_in_clusters_holds_the_same_matrix(void) {
    random_stream stream = {1};
    context->cache_bytes = 256 << 10;
    for (int k = 0; k < 2 * VARIANTS; k++) {
        const variant *kind = &variants[k / 2];
        if (!is_mirrored_form(kind->form))
            continue;
        triplets pattern = shuffled_cube(&stream);
        for (int node = 0; k % 2 && node < NODES;
             node++) /* a border, which a GPU cuts into pieces */
            add_triplet(&pattern, NODES - 1, node);
        pattern.rows = pattern.columns = NODES + 2; /* and two without neighbours */
        const recipe how = {kind, scalar_types[k % 4], .members = k % 3 ? 3 : 26};
        ensemble model = random_ensemble(&stream, &pattern, how);
        free_triplets(&pattern);
        describe_case("%s, %s", kind->name, mps_dtype_name(how.dtype));
        CHECK(rows_are_reordered(model.matrix));
        CHECK(holds_members(model.matrix, &model, 0, 8 * epsilon_of(how.dtype)));
        run_trials(&stream, &model, kind->name);
        free_ensemble(&model);
    }
}

/* With no cache, every product counts as large. */
static void fetching_ahead_changes_no_sum(void) {
    static const int members[] = {1, 2, 3, 7, 19, 64};
    random_stream stream = {2};
    for (int isa = 0; next_isa(&isa);) {
        context->cache_bytes = 0;
        for (int k = 0; k < VARIANTS * COUNT_OF(members); k++) {
            triplets pattern = k % 2 ? cube_triplets(4) : random_triplets(&stream, 200, 200, 600);
            const recipe how = {&variants[k % VARIANTS],
                                scalar_types[random_integer(&stream, 0, 3)], members[k / VARIANTS],
                                .terms = 5};
            ensemble model = random_ensemble(&stream, &pattern, how);
            free_triplets(&pattern);
            run_trials(&stream, &model, how.variant->name);
            free_ensemble(&model);
        }
    }
}

/* The host spreads the rows of a large banded matrix, each thread into its own stretch of y. */
static void a_banded_transpose_is_the_sum_down_the_columns(void) {
    static const int members[] = {1, 16, 19, 70};
    random_stream stream = {4};
    for (int isa = 0; next_isa(&isa);) {
        context->cache_bytes = 0;
        for (int k = 0; k < 2 * VARIANTS; k++) {
            triplets pattern = cube_triplets(SIDE);
            pattern.columns += k % 3 * 50; /* which no row reaches */
            const variant *kind = &variants[k / 2];
            if (is_mirrored_form(kind->form))
                pattern.columns = pattern.rows;
            const recipe how = {kind, scalar_types[(k / 2 + isa) % 4], members[k % 4], .terms = 1};
            ensemble model = random_ensemble(&stream, &pattern, how);
            free_triplets(&pattern);
            trial plan = plain_trial(&model);
            plan.op = k % 2 ? MPS_OP_ADJOINT : MPS_OP_TRANSPOSE;
            plan.columns = 1 + (k % 3 == 1);
            OK(mps_context_set_threads(context, 1 + k % 3));
            run_trial(&stream, &model, &plan, kind->name);
            if (k / 2 == 0 && !on_gpu())
                CHECK(!mps_crs_get_info(model.matrix).graph->traversals[MPS_WALK_COLUMNS]);
            free_ensemble(&model);
        }
    }
}

/* The host reads each slot of a large banded symmetric matrix once, for both of its entries. */
static void a_folded_band_is_the_whole_matrix(void) {
    static const int members[] = {1, 2, 3, 8, 13, 19, 27, 32, 70};
    random_stream stream = {5};
    for (int isa = 0; next_isa(&isa);) {
        context->cache_bytes = 0;
        for (int k = 0; k < VARIANTS * COUNT_OF(members); k++) {
            const variant *kind = &variants[k % VARIANTS];
            if (!is_mirrored_form(kind->form))
                continue;
            triplets pattern = random_triplets(&stream, 400, 400, 4000);
            for (int64_t item = 0; item < pattern.count; item++) { /* with gaps and empty rows */
                place *at = &pattern.at[item];
                at->row -= at->row % 50 == 7;
                at->column = (int32_t)mps_max(0, at->row - at->column % 30);
            }
            const recipe how = {kind, scalar_types[random_integer(&stream, 0, 3)],
                                .members = members[k / VARIANTS]};
            ensemble model = random_ensemble(&stream, &pattern, how);
            free_triplets(&pattern);
            CHECK(on_gpu() || !rows_are_reordered(model.matrix));
            run_trials(&stream, &model, kind->name);
            free_ensemble(&model);
        }
    }
}

/* The host packs a tile of x whose rows lie far apart, if that fits its cache. */
static void a_packed_copy_of_x_changes_no_sum(void) {
    random_stream stream = {3};
    triplets pattern = full_triplets(5, 5);
    for (int isa = 0; next_isa(&isa);) {
        context->cache_bytes = 1 << 20;
        for (int k = 0; k < VARIANTS; k++) {
            const recipe how = {&variants[k], scalar_types[(k + isa) % 4], 1100 + k, .terms = 2};
            ensemble model = random_ensemble(&stream, &pattern, how);
            run_trials(&stream, &model, how.variant->name);
            free_ensemble(&model);
        }
    }
    free_triplets(&pattern);
}

const test_case test_cases[] = {
    TEST_CASE(symmetric_storage_in_clusters_holds_the_same_matrix),
    TEST_CASE(fetching_ahead_changes_no_sum),
    TEST_CASE(a_banded_transpose_is_the_sum_down_the_columns),
    TEST_CASE(a_folded_band_is_the_whole_matrix),
    TEST_CASE(a_packed_copy_of_x_changes_no_sum),
    TEST_END,
};
