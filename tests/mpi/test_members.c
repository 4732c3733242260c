/* Members across ranks: statistics, sums, the process grid and each rank's device. */
#include "mpi/ranks.h"
#include <mpsparse/distribution.h>

static void moments_equal_the_serial_ones(void) {
    use_one_thread();
    for (int trial = 0; trial < 4 * SHARINGS; trial++) {
        describe_case("trial %d on rank %d", trial, rank);
        const mps_dtype dtype = scalar_types[trial % 4];
        const mps_mpi_run own = share_of((sharing)(trial % SHARINGS), 21), rows = {0, 5};
        mps_vector x = random_vector(dtype, 5, 2, 21, 1), part, results[4];
        for (int k = 0; k < 4; k++)
            results[k] = random_vector(dtype, 5, 2, 1, 2);
        OK(mps_vector_mean(context, &x, &results[0]));
        OK(mps_vector_variance(context, &x, trial % 2, &results[1]));
        if (own.count > 0)
            OK(mps_vector_range(context, &x, own.first, own.count, &part));
        OK(mps_mpi_vector_moments(context, MPI_COMM_WORLD, own.count ? &part : NULL, trial % 2,
                                  &results[2], &results[3]));
        for (int k = 0; k < 2; k++)
            CHECK(equals_part(&results[2 + k], &results[k], rows, 8 * epsilon_of(dtype)));
        FAILS(mps_mpi_vector_moments(context, MPI_COMM_WORLD, NULL, 0, &results[2], NULL),
              MPS_ERROR_ARGUMENT, "hold 0 members");
        for (int k = 0; k < 4; k++)
            mps_vector_destroy(&results[k]);
        mps_vector_destroy(&x);
    }
}

static void a_grid_shares_rows_and_members(void) {
    use_one_thread();
    const int groups = ranks % 2 ? ranks : 2, each = ranks / groups, group = rank / each;
    mps_mpi_grid grid;
    FAILS(mps_mpi_grid_create(context, MPI_COMM_WORLD, ranks + 1, &grid), MPS_ERROR_ARGUMENT,
          "equal groups");
    OK(mps_mpi_grid_create(context, MPI_COMM_WORLD, groups, &grid));
    CHECK(mps_mpi_share(grid.rows, 10 * (int64_t)each).first == 10 * (int64_t)(rank % each));
    CHECK(mps_mpi_share(grid.members, groups + 1).count == 1 + (group == 0));
    double value = rank;
    mps_vector sum;
    const mps_view view = mps_view_of_array(MPS_FLOAT64, &value, 1, 1);
    OK(mps_vector_borrow(context, &view, &sum));
    OK(mps_mpi_vector_sum(context, grid.rows, &sum));
    CHECK(2 * value == each * (2 * group * each + each - 1));
    mps_mpi_grid_destroy(&grid);
}

static void each_rank_opens_its_own_device(void) {
    mps_context_options options = test_options();
    mps_context *own = NULL;
    mps_message why;
    REQUIRE(mps_mpi_context_create(MPI_COMM_WORLD, &options, &own, &why) == MPS_SUCCESS);
    CHECK(mps_context_get_info(own).gpu == (on_gpu() ? rank % mps_gpu_count() : -1));
    mps_context_destroy(own);
    options.threads = rank == ranks - 1 ? -1 : 1;
    CHECK(mps_mpi_context_create(MPI_COMM_WORLD, &options, &own, &why) == MPS_ERROR_ARGUMENT);
    CHECK(!own);
}

const test_case test_cases[] = {TEST_CASE(moments_equal_the_serial_ones),
                                TEST_CASE(a_grid_shares_rows_and_members),
                                TEST_CASE(each_rank_opens_its_own_device), TEST_END};
