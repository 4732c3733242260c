/* Distributed products against the serial ones. */
#include "mpi/ranks.h"
#include <stdlib.h>

static void check_product(const shared_system *system, mps_op op, int64_t columns,
                          int64_t x_members, int64_t y_members) {
    const mps_crs_info info = mps_crs_get_info(system->whole);
    const bool turned = op == MPS_OP_TRANSPOSE || op == MPS_OP_ADJOINT;
    const mps_mpi_run in = turned ? system->rows : system->columns;
    const mps_mpi_run out = turned ? system->columns : system->rows;
    mps_vector x =
        random_vector(info.dtype, turned ? info.rows : info.columns, columns, x_members, 1);
    mps_vector y =
        random_vector(info.dtype, turned ? info.columns : info.rows, columns, y_members, 2);
    mps_vector each = random_vector(info.dtype, 1, 1, y_members, 3);
    mps_vector own_x = part_of(&x, in), own_y = part_of(&y, out);
    OK(mps_crs_apply(system->whole, op, mps_per_member(&each), &x, mps_real(0.5), &y, NULL));
    OK(mps_mpi_crs_apply(system->matrix, op, mps_per_member(&each), &own_x, mps_real(0.5), &own_y));
    CHECK(equals_part(&own_y, &y, out, 64 * epsilon_of(info.dtype)));
    mps_vector *vectors[] = {&x, &y, &each, &own_x, &own_y};
    for (int k = 0; k < COUNT_OF(vectors); k++)
        mps_vector_destroy(vectors[k]);
}

static void products_equal_the_serial_ones(void) {
    use_one_thread();
    static const int64_t members[] = {1, 3, 37};
    for (int trial = 0; trial < 4 * SHARINGS * COUNT_OF(members); trial++) {
        const system_spec spec = {.rows = 61,
                                  .columns = trial % 5 < 2 ? 61 : 23,
                                  .members = members[trial / 12],
                                  .dtype = scalar_types[trial % 4],
                                  .how = (sharing)(trial % SHARINGS),
                                  .transport = (mps_mpi_transport)(trial / 4 % 2)};
        describe_case("trial %d on rank %d", trial, rank);
        shared_system system = open_system(spec);
        for (int op = MPS_OP_NONE; op <= MPS_OP_CONJUGATE; op++) {
            const int64_t all = spec.members == 1 && trial % 2 ? 5 : spec.members;
            check_product(&system, (mps_op)op, 1 + (trial + op) % 2, trial % 7 ? all : 1, all);
        }
        close_system(&system);
    }
}

static void hermitian_and_affine_forms_multiply(void) {
    use_one_thread();
    shared_system system = open_system(
        (system_spec){DIFFUSION, 48, 6, 3, MPS_COMPLEX128, MPS_FORM_HERMITIAN, UNEVEN, 0});
    check_product(&system, MPS_OP_TRANSPOSE, 1, 3, 3);
    static const double first[3][2] = {{1, 2}, {3, 4}, {5, 6}},
                        later[3][2] = {{2, 0}, {-1, 1}, {0, 3}};
    mps_view coefficients = mps_view_of_array(MPS_FLOAT64, first, 3, 2);
    shared_system affine = {.rows = system.rows, .columns = system.columns};
    OK(mps_mpi_crs_create_affine(system.matrix, &coefficients, &affine.matrix));
    coefficients.data = (void *)later;
    OK(mps_mpi_crs_set_coefficients(affine.matrix, &coefficients));
    OK(mps_crs_create_affine(system.whole, &coefficients, &affine.whole));
    close_system(&system);
    check_product(&affine, MPS_OP_NONE, 1, 2, 2);
    close_system(&affine);
}

static void a_repeated_product_sends_one_message_a_neighbour_and_allocates_nothing(void) {
    use_one_thread();
    shared_system system = open_system((system_spec){.kind = DRIFT, 96, 8, 32});
    mps_vector x = random_vector(MPS_FLOAT64, 96, 1, 32, 1), own = part_of(&x, system.rows);
    mps_vector y = random_vector(MPS_FLOAT64, 96, 1, 32, 1);
    OK(mps_crs_multiply(system.whole, &x, &y));
    OK(mps_mpi_crs_multiply(system.matrix, &own, &own));
    CHECK(equals_part(&own, &y, system.rows, 1e-14));
    fail_allocation(0);
    OK(mps_mpi_crs_multiply(system.matrix, &own, &own));
    CHECK(!fail_allocation(-1));
    const mps_mpi_graph_info info = mps_mpi_graph_get_info(system.graph);
    const int64_t neighbours = (rank > 0) + (rank < ranks - 1);
    CHECK(info.neighbours == neighbours && info.traffic.messages == 2 * neighbours);
    CHECK(info.traffic.bytes == 2 * neighbours * 8 * 32 * (int64_t)sizeof(double));
    CHECK(info.global_rows == 96 && info.first_row == system.rows.first);
    mps_vector_destroy(&x);
    mps_vector_destroy(&y);
    mps_vector_destroy(&own);
    close_system(&system);
}

static void ghosts_are_the_rows_that_they_name(void) {
    use_one_thread();
    shared_system system = open_system((system_spec){.rows = 40, 40, 2, .how = UNEVEN});
    const mps_mpi_graph_info info = mps_mpi_graph_get_info(system.graph);
    mps_vector x = random_vector(MPS_FLOAT32, 40, 1, 1, 1), own = part_of(&x, system.columns);
    mps_vector ghosts = random_vector(MPS_FLOAT32, info.ghosts, 1, 1, 2);
    OK(mps_mpi_graph_fetch_ghosts(system.graph, &own, &ghosts));
    mps_complex128 *all = read_view(&x.view), *got = read_view(&ghosts.view);
    CHECK(ranks == 1 || rank < ranks - 1 || info.ghosts > 0);
    for (int64_t k = 0; k < info.ghosts; k++)
        CHECK(got[k].re == all[info.ghost_columns[k]].re);
    free(all);
    free(got);
    mps_vector_destroy(&x);
    mps_vector_destroy(&own);
    mps_vector_destroy(&ghosts);
    close_system(&system);
}

/* Each rank has one row, with one entry in the last of all columns. No vector is made. */
static void global_columns_pass_32_bits(void) {
    use_one_thread();
    const int64_t row = 1, last = (int64_t)ranks * MPS_MAX_COUNT;
    const mps_pattern pattern = {1, MPS_MAX_COUNT, 1, NULL, &row, &last, MPS_INDEX_64, MPS_INDEX_64,
                                 1};
    mps_mpi_graph *graph = NULL;
    OK(mps_mpi_graph_create(context, MPI_COMM_WORLD, &pattern, MPS_TRANSPORT_AUTO, &graph));
    const mps_mpi_graph_info info = mps_mpi_graph_get_info(graph);
    CHECK(info.global_columns == last);
    CHECK(rank == ranks - 1 ? info.neighbours == ranks - 1 : info.ghost_columns[0] == last - 1);
    mps_mpi_graph_destroy(graph);
}

const test_case test_cases[] = {
    TEST_CASE(products_equal_the_serial_ones),
    TEST_CASE(hermitian_and_affine_forms_multiply),
    TEST_CASE(a_repeated_product_sends_one_message_a_neighbour_and_allocates_nothing),
    TEST_CASE(ghosts_are_the_rows_that_they_name),
    TEST_CASE(global_columns_pass_32_bits),
    TEST_END};
