/* The product as a property: on seeded random matrices of every form, type and shape, it equals a
 * plain sum over the caller's triplets. */
#include "trial.h"

/* On and beside the widths of SIMD registers, warps and tiles. */
static const int awkward_counts[] = {1,  1,  2,  3,  4,  5,   7,   8,   9,   12,
                                     15, 16, 17, 24, 25, 31,  32,  33,  48,  49,
                                     63, 64, 65, 96, 97, 100, 128, 129, 257, 300};

static int64_t random_members(random_stream *stream, int most) {
    for (;;) {
        const int count = awkward_counts[random_integer(stream, 0, COUNT_OF(awkward_counts) - 1)];
        if (count <= most)
            return count;
    }
}

typedef struct {
    triplets (*draw_pattern)(random_stream *stream, bool square);
    int matrices; /* of each variant and type */
    int most_members, most_columns;
    int trials; /* on each matrix, after the plain one */
    bool varies_config;
} sweep;

static mps_device_config random_config(random_stream *stream) {
    mps_device_config config;
    config.blocks = (int)random_integer(stream, 0, 12);
    config.vector_threads = (int)random_integer(stream, 0, 32);
    config.row_threads = (int)random_integer(stream, 0, 32);
    return config;
}

static void try_one_matrix(random_stream *stream, const sweep *over, recipe how) {
    how.members = random_members(stream, over->most_members);
    how.terms = (int)random_integer(stream, 1, 9);
    how.has_nan = how.members > 1 && random_integer(stream, 0, 5) == 0;
    triplets pattern = over->draw_pattern(stream, is_mirrored_form(how.variant->form));
    if (random_integer(stream, 0, 1))
        tidy_triplets(&pattern);
    describe_case("making %s, %s, %d members", how.variant->name, mps_dtype_name(how.dtype),
                  (int)how.members);
    ensemble model = random_ensemble(stream, &pattern, how);
    free_triplets(&pattern);
    for (int k = 0; k <= over->trials; k++) {
        trial plan = k ? random_trial(stream, &model, over->most_columns) : plain_trial(&model);
        if (over->varies_config)
            plan.config = random_config(stream);
        run_trial(stream, &model, &plan, how.variant->name);
    }
    free_ensemble(&model);
}

/* Every variant of these forms, in every type and on every instruction set. */
static void run_sweep(uint64_t seed, mps_form first, mps_form last, sweep over) {
    random_stream stream = {seed};
    for (int isa = 0; next_isa(&isa);)
        for (const variant *kind = variants; kind < variants + VARIANTS; kind++)
            for (int k = 0; kind->form >= first && kind->form <= last && k < 4 * over.matrices; k++)
                try_one_matrix(&stream, &over,
                               (recipe){.variant = kind, .dtype = scalar_types[k % 4]});
}

static void sweep_all_forms(uint64_t seed, sweep over) {
    run_sweep(seed, MPS_FORM_GENERAL, MPS_FORM_AFFINE, over);
}

static triplets small_pattern(random_stream *stream, bool square) {
    const int64_t rows = random_integer(stream, 1, 40);
    const int64_t columns = square ? rows : random_integer(stream, 1, 40);
    return random_triplets(stream, rows, columns, rows * random_integer(stream, 1, 9));
}

static void general_form_is_the_plain_sum(void) {
    run_sweep(1, MPS_FORM_GENERAL, MPS_FORM_GENERAL,
              (sweep){small_pattern, 8, 300, 9, .trials = 4});
}

static void symmetric_and_hermitian_forms_are_the_plain_sum(void) {
    run_sweep(2, MPS_FORM_SYMMETRIC, MPS_FORM_HERMITIAN,
              (sweep){small_pattern, 3, 300, 9, .trials = 3});
}

static void affine_form_is_the_plain_sum(void) {
    run_sweep(3, MPS_FORM_AFFINE, MPS_FORM_AFFINE, (sweep){small_pattern, 9, 300, 9, .trials = 3});
}

/* No rows, no columns or no entries, or very few. */
static triplets degenerate_pattern(random_stream *stream, bool square) {
    const int64_t rows = random_integer(stream, 0, 3);
    const int64_t columns = square ? rows : random_integer(stream, 0, 3);
    return random_triplets(stream, rows, columns, random_integer(stream, 0, 2));
}

static void empty_matrices_only_scale_y(void) {
    sweep_all_forms(4, (sweep){degenerate_pattern, 1, 100, 3, .trials = 2});
}

/* Adds `length` distinct entries to one row, and as many to one column. */
static void add_cross(random_stream *stream, triplets *pattern, int64_t length) {
    const int64_t line = random_integer(stream, 0, pattern->rows - 1);
    const int64_t first = random_integer(stream, 0, pattern->rows - length);
    for (int64_t k = first; k < first + length; k++) {
        add_triplet(pattern, line, k);
        add_triplet(pattern, k, line);
    }
}

/* Mostly short or empty rows, among a few with lengths up to and past a GPU thread's 128. */
static triplets uneven_pattern(random_stream *stream, bool square) {
    (void)square;
    static const int lengths[] = {31, 33, 64, 127, 128, 129, 260};
    triplets pattern = random_triplets(stream, 270, 270, 200);
    for (int k = 0; k < 3; k++)
        add_cross(stream, &pattern, lengths[random_integer(stream, 0, COUNT_OF(lengths) - 1)]);
    return pattern;
}

static void uneven_rows_are_summed_whole(void) {
    sweep_all_forms(5, (sweep){uneven_pattern, 1, 65, 3, .trials = 2});
}

/* Past 4096 entries a GPU joins a row's pieces in two levels; past 8192 the host cuts it too. */
static triplets pattern_with_a_very_long_row(random_stream *stream, bool square) {
    (void)square;
    const int64_t length =
        (random_integer(stream, 0, 2) ? 8193 : 4097) + random_integer(stream, 0, 2);
    triplets pattern = random_triplets(stream, length + 3, length + 3, 100);
    add_cross(stream, &pattern, length);
    return pattern;
}

static void very_long_rows_are_summed_whole(void) {
    sweep_all_forms(6, (sweep){pattern_with_a_very_long_row, 1, 5, 2, .trials = 1});
}

static void very_long_rows_span_several_tiles(void) {
    random_stream stream = {7};
    for (int k = 0; k < VARIANTS; k++) {
        triplets pattern = pattern_with_a_very_long_row(&stream, true);
        const mps_dtype dtype = k % 2 ? MPS_FLOAT64 : MPS_COMPLEX128;
        ensemble model = random_ensemble(
            &stream, &pattern, (recipe){&variants[k], dtype, k % 2 ? 51 : 27, .terms = 2});
        const trial plan = random_trial(&stream, &model, 2);
        free_triplets(&pattern);
        run_trial(&stream, &model, &plan, variants[k].name);
        free_ensemble(&model);
    }
}

static void any_device_config_gives_the_same_sum(void) {
    sweep_all_forms(8, (sweep){small_pattern, 1, 129, 3, .trials = 2, .varies_config = true});
    sweep_all_forms(9, (sweep){uneven_pattern, 1, 17, 2, .trials = 1, .varies_config = true});
}

/* Megabytes of values each, as many rows of few members and as few rows of many. */
static void any_thread_count_gives_the_same_sum(void) {
    static const struct {
        int side, members;
    } shapes[] = {{20, 1}, {14, 3}, {7, 33}, {3, 520}, {1, 70001}};
    random_stream stream = {10};
    for (int k = 0; k < VARIANTS * COUNT_OF(shapes); k += 2) {
        const variant *kind = &variants[k % VARIANTS];
        triplets pattern = cube_triplets(shapes[k / VARIANTS].side);
        const recipe how = {kind, scalar_types[random_integer(&stream, 0, 3)],
                            shapes[k / VARIANTS].members, .terms = 3};
        ensemble model = random_ensemble(&stream, &pattern, how);
        free_triplets(&pattern);
        for (int turn = 0; turn < 3; turn++) {
            const trial plan = turn ? random_trial(&stream, &model, 2) : plain_trial(&model);
            OK(mps_context_set_threads(context, 1 + (k / 2 * 3 + turn) % 8));
            run_trial(&stream, &model, &plan, kind->name);
        }
        free_ensemble(&model);
    }
}

/* A CUDA grid has at most 65535 blocks across members or columns, even if each takes several. */
static void panels_and_columns_may_outnumber_a_grid_dimension(void) {
    random_stream stream = {1};
    triplets pattern = full_triplets(1, 1);
    for (int wide_axis = MPS_COLUMNS; wide_axis <= MPS_MEMBERS; wide_axis++) {
        const int64_t members = wide_axis == MPS_MEMBERS ? 300001 : 2;
        ensemble model =
            random_ensemble(&stream, &pattern, (recipe){variants, MPS_FLOAT32, .members = members});
        trial plan = plain_trial(&model);
        plan.columns = wide_axis == MPS_COLUMNS ? 300001 : 1;
        plan.config.vector_threads = wide_axis == MPS_MEMBERS;
        run_trial(&stream, &model, &plan, "wide");
        free_ensemble(&model);
    }
    free_triplets(&pattern);
}

const test_case test_cases[] = {
    TEST_CASE(general_form_is_the_plain_sum),
    TEST_CASE(symmetric_and_hermitian_forms_are_the_plain_sum),
    TEST_CASE(affine_form_is_the_plain_sum),
    TEST_CASE(empty_matrices_only_scale_y),
    TEST_CASE(uneven_rows_are_summed_whole),
    TEST_CASE(very_long_rows_are_summed_whole),
    TEST_CASE(very_long_rows_span_several_tiles),
    TEST_CASE(any_device_config_gives_the_same_sum),
    TEST_CASE(any_thread_count_gives_the_same_sum),
    TEST_CASE(panels_and_columns_may_outnumber_a_grid_dimension),
    TEST_END,
};
