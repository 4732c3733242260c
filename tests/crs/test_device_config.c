/* The product under every shape of launch, against OpenBLAS and, on a GPU, cuSPARSE. */
#include "peers.h"
#include <stdlib.h>

enum {
    ROWS = 45,
    COLUMNS = 37,
    MOST_VECTOR_THREADS = 32,
    MOST_PER_THREAD = 4,
    MOST_MEMBERS = MOST_VECTOR_THREADS * MOST_PER_THREAD,
    OPS = 3,       /* plain, transposed and adjoint */
    ROUNDINGS = 16 /* of 1 + |y|, for sums of about ten terms below 1 */
};

/* A matrix of MOST_MEMBERS and a peer's products with it. Smaller ensembles take its first members.
 */
typedef struct {
    mps_dtype dtype;
    ensemble model;
    mps_complex128 *x[OPS], *y[OPS]; /* [member][row] */
} reference;

static int64_t rows_of_x(mps_op op) {
    return op_transposes(op) ? ROWS : COLUMNS;
}

static int64_t rows_of_y(mps_op op) {
    return op_transposes(op) ? COLUMNS : ROWS;
}

static reference make_reference(mps_dtype dtype, peer_product *peer) {
    random_stream stream = {2};
    triplets pattern = random_triplets(&stream, ROWS, COLUMNS, 8 * (int64_t)ROWS);
    tidy_triplets(&pattern);
    reference made = {.dtype = dtype};
    made.model = random_ensemble(
        &stream, &pattern, (recipe){.variant = variants, .dtype = dtype, .members = MOST_MEMBERS});
    free_triplets(&pattern);
    for (mps_op op = MPS_OP_NONE; (int)op < OPS; op++) {
        made.x[op] = random_scalars(&stream, dtype, rows_of_x(op) * MOST_MEMBERS);
        made.y[op] = peer(&made.model, op, made.x[op]);
    }
    return made;
}

static void free_reference(reference *known) {
    free_ensemble(&known->model);
    for (int op = 0; op < OPS; op++) {
        free(known->x[op]);
        free(known->y[op]);
    }
}

/* A copy, so that the members lie as they do in a matrix of that size. */
static mps_crs *first_members(const reference *known, int64_t members) {
    mps_crs *range = NULL;
    mps_crs *copy = NULL;
    OK(mps_crs_range(known->model.matrix, 0, members, &range));
    OK(mps_crs_convert(range, &(mps_crs_options){.dtype = known->dtype}, &copy));
    mps_crs_destroy(range);
    return copy;
}

/* The vector's elements with the axes (members, columns, rows). */
static mps_view members_first(const mps_vector *vector) {
    mps_view view = vector->view;
    for (int axis = 0; axis < 3; axis++) {
        view.extent[axis] = vector->view.extent[2 - axis];
        view.stride[axis] = vector->view.stride[2 - axis];
    }
    return view;
}

static void check_launch(mps_device_config config) {
    const mps_launch_shape shape = mps_context_last_launch(context);
    if (on_gpu() && config.blocks > 0)
        REQUIRE(shape.blocks == config.blocks);
    if (on_gpu() && config.vector_threads > 0 && config.row_threads > 0)
        REQUIRE(shape.threads[0] * shape.threads[1] * shape.threads[2] ==
                config.vector_threads * config.row_threads);
}

static void check_product(const reference *known, const mps_crs *matrix, mps_op op,
                          mps_device_config config) {
    const int64_t members = mps_crs_get_info(matrix).members;
    describe_case("%s, %d members, op %d, config %d %d %d", mps_dtype_name(known->dtype),
                  (int)members, op, config.blocks, config.vector_threads, config.row_threads);
    mps_vector x;
    mps_vector y;
    OK(mps_vector_create(context, "x", known->dtype, rows_of_x(op), 1, members, &x));
    OK(mps_vector_create(context, "y", known->dtype, rows_of_y(op), 1, members, &y));
    const mps_view x_by_member = members_first(&x);
    const mps_view y_by_member = members_first(&y);
    write_view(&x_by_member, known->x[op]);
    OK(op == MPS_OP_NONE ? mps_crs_multiply_with(matrix, &x, &y, &config)
                         : mps_crs_apply(matrix, op, mps_real(1), &x, mps_real(0), &y, &config));
    check_launch(config);
    mps_complex128 *got = read_view(&y_by_member);
    const bool agrees_with_peer =
        all_close(got, known->y[op], rows_of_y(op) * members, ROUNDINGS * epsilon_of(known->dtype));
    free(got);
    mps_vector_destroy(&x);
    mps_vector_destroy(&y);
    REQUIRE(agrees_with_peer);
}

/* Each pair of ThreadsPerVector and NumPerThread, with every thread busy and with a ragged end. The
 * ops and the counts of blocks and row threads cycle with coprime periods. */
static void sweep_launch_shapes(const reference *known) {
    static const int blocks[] = {10, 0, 1, 3, 200};
    static const int row_threads[] = {4, 1, 0, 32, 3, 7, 16};
    int turn = 0;
    for (int threads = 1; threads <= MOST_VECTOR_THREADS; threads++)
        for (int per_thread = 1; per_thread <= MOST_PER_THREAD; per_thread++)
            for (int ragged = 0; ragged < 2; ragged++, turn++) {
                const int idle = ragged ? threads / 2 : 0;
                mps_crs *matrix = first_members(known, threads * per_thread - idle);
                const mps_device_config config = {blocks[turn % COUNT_OF(blocks)], threads,
                                                  row_threads[turn % COUNT_OF(row_threads)]};
                check_product(known, matrix, (mps_op)(turn % OPS), config);
                mps_crs_destroy(matrix);
            }
}

static void sweep_against(peer_product *peer) {
    for (int isa = 0; next_isa(&isa);)
        for (int type = 0; type < COUNT_OF(scalar_types); type++) {
            reference known = make_reference(scalar_types[type], peer);
            sweep_launch_shapes(&known);
            for (int op = 0; op < OPS; op++)
                check_product(&known, known.model.matrix, (mps_op)op, (mps_device_config){0});
            free_reference(&known);
        }
}

static void every_launch_shape_agrees_with_openblas(void) {
    sweep_against(openblas_product);
}

static void every_launch_shape_agrees_with_cusparse(void) {
#ifdef HAVE_CUSPARSE
    if (on_gpu()) {
        sweep_against(cusparse_product);
        return;
    }
#endif
    skip_case("needs a GPU");
}

static void the_largest_and_smallest_blocks_work(void) {
    static const mps_device_config configs[] = {{1, 1, 1},    {2, 1024, 1}, {2, 1, 1024},
                                                {0, 1024, 0}, {0, 0, 1024}, {70000, 0, 0},
                                                {5, 0, 0},    {0, 0, 5},    {3, 100, 10}};
    for (int type = 0; type < COUNT_OF(scalar_types); type++) {
        reference known = make_reference(scalar_types[type], openblas_product);
        for (int k = 0; k < COUNT_OF(configs); k++)
            check_product(&known, known.model.matrix, (mps_op)((k + type) % OPS), configs[k]);
        free_reference(&known);
    }
}

static void an_impossible_config_names_the_limit(void) {
    static const mps_device_config too_large[] = {
        {0, 32, 33}, {0, 1025, 0}, {0, 0, 1025}, {0, 65536, 65536}};
    reference known = make_reference(MPS_FLOAT64, openblas_product);
    const mps_crs *matrix = known.model.matrix;
    mps_vector x = vector_of(MPS_FLOAT64, COLUMNS, 1, MOST_MEMBERS, known.x[MPS_OP_NONE]);
    mps_vector y = vector_of(MPS_FLOAT64, ROWS, 1, MOST_MEMBERS, known.y[MPS_OP_NONE]);
    for (int k = 0; k < COUNT_OF(too_large); k++)
        FAILS(mps_crs_multiply_with(matrix, &x, &y, &too_large[k]), MPS_ERROR_LIMIT, "1024");
    FAILS(mps_crs_multiply_with(matrix, &x, &y, &(mps_device_config){-1, 0, 0}), MPS_ERROR_ARGUMENT,
          "-1");
    FAILS(mps_crs_multiply_with(matrix, &x, &y, &(mps_device_config){0, -2, 0}), MPS_ERROR_ARGUMENT,
          "-2");
    FAILS(mps_crs_multiply_with(matrix, &x, &y, &(mps_device_config){0, 0, -3}), MPS_ERROR_ARGUMENT,
          "-3");
    mps_complex128 *after = read_view(&y.view);
    CHECK(all_close(after, known.y[MPS_OP_NONE], (int64_t)ROWS * MOST_MEMBERS, 0));
    free(after);
    mps_vector_destroy(&x);
    mps_vector_destroy(&y);
    free_reference(&known);
}

const test_case test_cases[] = {
    TEST_CASE(every_launch_shape_agrees_with_openblas),
    TEST_CASE(every_launch_shape_agrees_with_cusparse),
    TEST_CASE(the_largest_and_smallest_blocks_work),
    TEST_CASE(an_impossible_config_names_the_limit),
    TEST_END,
};
