/* Products, halos and solves on 1, 2, 4, ... of the ranks that it is started with.
 *
 *     scripts/mpirun RANKS distributed host|cuda [strong|weak|halo|solve [SIDE [MEMBERS [FEWEST]]]]
 *
 * SIDE counts the nodes along the whole cube for `strong`, and along a rank's box otherwise. FEWEST
 * is the number of ranks to begin with. The peer of a product on P ranks is the core's product on P
 * threads, or on one GPU. */
#include "distributed/box.h"
#include <stdlib.h>
#include <string.h>

typedef struct trial {
    mps_context *context;
    MPI_Comm comm; /* null on the ranks that sit this one out */
    int ranks, side, members;
    bool speaks;
} trial;

static mps_status multiply_across(void *state) {
    box_system *system = state;
    return mps_mpi_crs_multiply(system->matrix, &system->x, &system->y);
}

static mps_status multiply_transposed(void *state) {
    box_system *system = state;
    return mps_mpi_crs_apply(system->matrix, MPS_OP_TRANSPOSE, mps_real(1), &system->x, mps_real(0),
                             &system->y);
}

static mps_status multiply_alone(void *state) {
    box_system *system = state;
    return mps_crs_multiply(mps_mpi_crs_get_blocks(system->matrix).own, &system->x, &system->y);
}

static void time_product(const trial *run, box_grid grid) {
    mps_context *context = run->context;
    double plain = 0, transposed = 0;
    if (run->comm != MPI_COMM_NULL) {
        box_system system = box_open(context, run->comm, grid, run->members);
        plain = box_time(context, run->comm, multiply_across, &system);
        transposed = box_time(context, run->comm, multiply_transposed, &system);
        box_close(&system);
    }
    box_rest();
    if (!run->speaks)
        return;
    bench_require(context, mps_context_set_threads(context, run->ranks));
    box_system whole = box_open(context, MPI_COMM_SELF, box_grid_joined(grid), run->members);
    const double peer = box_time(context, MPI_COMM_SELF, multiply_alone, &whole);
    printf("%5d %9lld %9.3f %11.3f %7.2f %14.3f\n", run->ranks, (long long)whole.x.view.extent[0],
           1e3 * plain, 1e3 * peer, plain / peer, 1e3 * transposed);
    for (int k = 0; k < 2; k++)
        bench_record(k ? "peer threads" : "time", k ? peer : plain,
                     "distributed product rows=%lld members=%d ranks=%d",
                     (long long)whole.x.view.extent[0], run->members, run->ranks);
    box_close(&whole);
    bench_require(context, mps_context_set_threads(context, 1));
}

static void time_strong(const trial *run) {
    time_product(run, box_grid_for(run->ranks, run->side, true));
}

static void time_weak(const trial *run) {
    time_product(run, box_grid_for(run->ranks, run->side, false));
}

/* Fetches the ghosts of each of `count` vectors in turn. */
typedef struct exchanges {
    mps_mpi_graph *graph;
    int count;
    mps_vector *vectors; /* pairs of x and its ghosts */
} exchanges;

static mps_status exchange(void *state) {
    const exchanges *job = state;
    mps_status status = MPS_SUCCESS;
    for (int k = 0; k < 2 * job->count && status == MPS_SUCCESS; k += 2)
        status = mps_mpi_graph_fetch_ghosts(job->graph, &job->vectors[k], &job->vectors[k + 1]);
    return status;
}

static double time_exchanges(const trial *run, box_grid grid, int count, int members) {
    box_system system = box_open(run->context, run->comm, grid, 0);
    const mps_mpi_graph_info info = mps_mpi_graph_get_info(system.graph);
    exchanges job = {system.graph, count,
                     bench_allocate(run->context, MPS_SPACE_HOST, count, 2 * sizeof(mps_vector))};
    for (int k = 0; k < 2 * count; k++)
        job.vectors[k] = box_vector(run->context, k % 2 ? info.ghosts : info.columns, members);
    const double seconds = box_time(run->context, run->comm, exchange, &job);
    for (int k = 0; k < 2 * count; k++)
        mps_vector_destroy(&job.vectors[k]);
    mps_memory_free(run->context, job.vectors);
    box_close(&system);
    return seconds;
}

/* With empty boxes, a call is only the ranks' agreement before and after it. */
static void time_halo(const trial *run) {
    if (run->comm == MPI_COMM_NULL || run->ranks == 1)
        return;
    const box_grid grid = box_grid_for(run->ranks, run->side, false);
    const double together = time_exchanges(run, grid, 1, run->members);
    const double apart = time_exchanges(run, grid, run->members, 1);
    const double checks = time_exchanges(run, box_grid_for(run->ranks, 0, false), 1, 1);
    if (run->speaks)
        printf("%5d %12.1f %15.1f %6.1f %10.1f %20.1f\n", run->ranks, 1e6 * together, 1e6 * apart,
               apart / together, 1e6 * checks,
               (apart - run->members * checks) / (together - checks));
}

static void time_solver(const trial *run, const box_system *system, mps_precond precond,
                        mps_mpi_coarse coarse) {
    const mps_solver_options options = {.method = MPS_METHOD_CG, .precond = precond};
    const mps_mpi_schwarz schwarz = {.coarse = coarse};
    mps_mpi_solver *solver = NULL;
    mps_solve_report report;
    bench_require(run->context, mps_mpi_solver_create(system->matrix, &options, &schwarz, &solver));
    double seconds = 0;
    for (int round = 0; round < 2; round++) { /* the second is on a solver that is set up */
        const double start = MPI_Wtime();
        bench_require(run->context,
                      mps_mpi_solver_solve(solver, &system->x, &system->y, NULL, &report));
        seconds = MPI_Wtime() - start;
    }
    if (run->speaks)
        printf(" %6d %6.0f", report.iterations[0], 1e3 * seconds);
    mps_mpi_solver_destroy(solver);
}

static void time_solves(const trial *run) {
    if (run->comm == MPI_COMM_NULL)
        return;
    const box_grid grid = box_grid_for(run->ranks, run->side, false);
    box_system system = box_open(run->context, run->comm, grid, run->members);
    if (run->speaks)
        printf("%5d", run->ranks);
    time_solver(run, &system, MPS_PRECOND_JACOBI, MPS_COARSE_NONE);
    for (int k = 0; k < 4; k++)
        time_solver(run, &system, k < 2 ? MPS_PRECOND_ILU0 : MPS_PRECOND_AMG,
                    k % 2 ? MPS_COARSE_BALANCED : MPS_COARSE_NONE);
    if (run->speaks)
        printf("\n");
    box_close(&system);
}

static const char product_heading[] =
    "ranks      rows  ranks ms  threads ms   ratio  transposed ms";

static const struct suite {
    const char *name;
    int side;
    void (*time)(const trial *run);
    const char *heading;
} suites[] = {{"strong", 64, time_strong, product_heading},
              {"weak", 24, time_weak, product_heading},
              {"halo", 16, time_halo,
               "ranks  together us  one by one us  ratio  checks us  ratio without checks"},
              {"solve", 16, time_solves,
               "CG's iterations and ms\n"
               "ranks        jacobi          ilu0   ilu0+coarse           amg    amg+coarse"}};

static int argument(int argc, char **argv, int index, int otherwise) {
    const long value = argc > index ? strtol(argv[index], NULL, 10) : otherwise;
    if (value < 1 || value > 1024)
        bench_fail("the side, the members and the fewest ranks must be from 1 to 1024");
    return (int)value;
}

static void run_suite(const struct suite *suite, trial run, int argc, char **argv) {
    int rank = 0, all = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &all);
    run.side = argument(argc, argv, 3, suite->side);
    run.members = argument(argc, argv, 4, 32);
    run.speaks = rank == 0;
    if (run.speaks)
        printf("\n%s: side %d, %d members\n%s\n", suite->name, run.side, run.members,
               suite->heading);
    for (run.ranks = 1; run.ranks <= all; run.ranks *= 2) {
        if (run.ranks < argument(argc, argv, 5, 1))
            continue;
        MPI_Comm_split(MPI_COMM_WORLD, rank < run.ranks ? 0 : MPI_UNDEFINED, rank, &run.comm);
        suite->time(&run);
        fflush(stdout);
        box_rest();
        if (run.comm != MPI_COMM_NULL)
            MPI_Comm_free(&run.comm);
    }
}

int main(int argc, char **argv) {
    int threading = 0, found = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    const bool on_gpu = argc > 1 && strcmp(argv[1], "cuda") == 0;
    if (!on_gpu && (argc < 2 || strcmp(argv[1], "host") != 0))
        bench_fail("the first argument must be host or cuda");
    const mps_context_options options = {.device = on_gpu ? MPS_DEVICE_CUDA : MPS_DEVICE_CPU,
                                         .threads = 1};
    trial run = {0};
    mps_message why;
    const mps_status status = mps_mpi_context_create(MPI_COMM_WORLD, &options, &run.context, &why);
    if (status != MPS_SUCCESS) {
        fprintf(stderr, "%s\n", why.text);
        MPI_Finalize();
        return status == MPS_ERROR_NO_DEVICE ? BENCH_SKIPPED : EXIT_FAILURE;
    }
    for (size_t k = 0; k < sizeof suites / sizeof *suites; k++)
        if (argc < 3 || strcmp(argv[2], suites[k].name) == 0) {
            run_suite(&suites[k], run, argc, argv);
            found++;
        }
    if (!found)
        bench_fail("the suite must be strong, weak, halo or solve");
    mps_context_destroy(run.context);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
