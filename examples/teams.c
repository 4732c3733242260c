/* Teams: y_s = A x_s for many vectors and the dense A_ij = i + j. A team takes a vector and keeps
 * it in scratch, its threads take the rows, and their lanes the columns. */
#include "example.h"

enum {
    VECTORS = 500,
    N = 48
};

MPS_TEAM_KERNEL(multiply, mps_view, y, team) {
    double *x = (double *)team->scratch;
    MPS_TEAM_FOR (team, j, 0, N) {
        if (team->lane == 0)
            x[j] = (double)team->league_rank;
    }
    mps_team_barrier(team);
    MPS_TEAM_FOR (team, i, 0, N) {
        double sum = 0;
        MPS_VECTOR_FOR (team, j, 0, N) {
            sum += (double)(i + j) * x[j];
        }
        MPS_VECTOR_REDUCE(team, mps_sum_f64, &sum);
        if (team->lane == 0)
            MPS_AT(double, *y, team->league_rank, i) = sum;
    }
}

int main(int argc, char **argv) {
    mps_context *context = open_device(argc, argv);
    const mps_view_spec spec = {
        .label = "y", .dtype = MPS_FLOAT64, .rank = 2, .extent = {VECTORS, N}};
    mps_view y;
    require(context, mps_view_create(context, &spec, &y));

    mps_policy policy = mps_teams(VECTORS, MPS_AUTO, 16);
    policy.scratch_bytes = N * sizeof(double);
    require(context, mps_parallel_for(context, "multiply", policy, &multiply, &y));

    mps_view mirror;
    require(context, mps_view_mirror(&y, &mirror));
    require(context, mps_view_copy(context, &mirror, &y));
    const double got = MPS_AT(double, mirror, 2, 1);
    printf("y[2][1] = %g\n", got);

    mps_view_destroy(&mirror);
    mps_view_destroy(&y);
    mps_context_destroy(context);
    return got == N * (N + 1) ? EXIT_SUCCESS : EXIT_FAILURE;
}
