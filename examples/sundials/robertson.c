/* CVODE integrates Robertson's stiff kinetics in 10,000 cells with different rates: once on
 * libmpsparse, and once on its own KLU solver with the block-diagonal matrix. Both use one thread.
 *
 *     A -> B  (k1)        B + C -> A + C  (k2)        B + B -> C + B  (k3) */
#include "../example.h"
#include "ensemble_solver.h"
#include <cvode/cvode.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_klu.h>

enum {
    CELLS = 10000,
    SPECIES = 3,
    ENTRIES = 8,
    UNKNOWNS = CELLS * SPECIES
};
static const int32_t OFFSETS[SPECIES + 1] = {0, 3, 6, 8};
static const int32_t COLUMNS[ENTRIES] = {0, 1, 2, 0, 1, 2, 1, 2};
static const double END = 4e5, RTOL = 1e-6, ATOL = 1e-12;

static double rates[CELLS][3];

/* One integration. Each solver gets the order of unknowns that suits it. */
typedef struct run {
    int64_t species_stride, cell_stride;
    CVLsJacFn jacobian;
    SUNMatrix matrix;
    SUNLinearSolver solver;
    N_Vector y;
} run;

static void insist(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s failed\n", what);
        exit(EXIT_FAILURE);
    }
}

static double *species(const run *self, N_Vector y, int64_t cell, int64_t i) {
    return NV_DATA_S(y) + cell * self->cell_stride + i * self->species_stride;
}

static int derivative(sunrealtype t, N_Vector y, N_Vector slope, void *self) {
    (void)t;
    for (int cell = 0; cell < CELLS; cell++) {
        const double *k = rates[cell], b = *species(self, y, cell, 1);
        const double of_a =
            k[1] * b * *species(self, y, cell, 2) - k[0] * *species(self, y, cell, 0);
        const double of_c = k[2] * b * b;
        *species(self, slope, cell, 0) = of_a;
        *species(self, slope, cell, 1) = -of_a - of_c;
        *species(self, slope, cell, 2) = of_c;
    }
    return 0;
}

/* One cell's Jacobian, with `stride` between its entries. */
static void write_block(const run *self, N_Vector y, int cell, double *values, int64_t stride) {
    const double *k = rates[cell], b = *species(self, y, cell, 1), c = *species(self, y, cell, 2);
    const double block[ENTRIES] = {
        -k[0], k[1] * c, k[1] * b, k[0], -k[1] * c - 2 * k[2] * b, -k[1] * b, 2 * k[2] * b, 0};
    for (int entry = 0; entry < ENTRIES; entry++)
        values[entry * stride] = block[entry];
}

static int ensemble_jacobian(sunrealtype t, N_Vector y, N_Vector slope, SUNMatrix matrix,
                             void *self, N_Vector spare1, N_Vector spare2, N_Vector spare3) {
    (void)t, (void)slope, (void)spare1, (void)spare2, (void)spare3;
    static double values[ENTRIES * CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        write_block(self, y, cell, &values[cell], CELLS);
    const mps_view view = mps_view_of_array(MPS_FLOAT64, values, ENTRIES, CELLS);
    return mps_crs_set_values(ensemble_matrix_blocks(matrix), &view) == MPS_SUCCESS ? 0 : -1;
}

static int block_diagonal_jacobian(sunrealtype t, N_Vector y, N_Vector slope, SUNMatrix matrix,
                                   void *self, N_Vector spare1, N_Vector spare2, N_Vector spare3) {
    (void)t, (void)slope, (void)spare1, (void)spare2, (void)spare3;
    for (int cell = 0; cell < CELLS; cell++) {
        const int first = cell * ENTRIES;
        write_block(self, y, cell, &SM_DATA_S(matrix)[first], 1);
        for (int row = 0; row <= SPECIES; row++)
            SM_INDEXPTRS_S(matrix)[cell * SPECIES + row] = first + OFFSETS[row];
        for (int entry = 0; entry < ENTRIES; entry++)
            SM_INDEXVALS_S(matrix)[first + entry] = cell * SPECIES + COLUMNS[entry];
    }
    return 0;
}

/* Times the set-ups and solves of the running solver, whose own operations are in `inner`. */
static struct {
    struct _generic_SUNLinearSolver_Ops inner;
    mps_context *context;
    double seconds;
} stopwatch;

static mps_timer start(void) {
    mps_timer timer;
    require(stopwatch.context, mps_timer_start(stopwatch.context, &timer));
    return timer;
}

static int stop(mps_timer timer, int flag) {
    double seconds = 0;
    require(stopwatch.context, mps_timer_read(&timer, &seconds));
    stopwatch.seconds += seconds;
    return flag;
}

static int timed_setup(SUNLinearSolver solver, SUNMatrix matrix) {
    const mps_timer timer = start();
    return stop(timer, stopwatch.inner.setup(solver, matrix));
}

static int timed_solve(SUNLinearSolver solver, SUNMatrix matrix, N_Vector x, N_Vector b,
                       sunrealtype tolerance) {
    const mps_timer timer = start();
    return stop(timer, stopwatch.inner.solve(solver, matrix, x, b, tolerance));
}

/* Leaves the final state in `y`, and returns the seconds in the linear solver. */
static double integrate(const char *name, run *self, SUNContext sundials) {
    insist(self->y && self->matrix && self->solver, name);
    stopwatch.inner = *self->solver->ops;
    stopwatch.seconds = 0;
    self->solver->ops->setup = timed_setup;
    self->solver->ops->solve = timed_solve;
    N_VConst(0, self->y);
    for (int cell = 0; cell < CELLS; cell++)
        *species(self, self->y, cell, 0) = 1;

    void *cvode = CVodeCreate(CV_BDF, sundials);
    sunrealtype t = 0;
    long steps = 0, setups = 0, solves = 0;
    insist(cvode && !CVodeInit(cvode, derivative, 0, self->y) && !CVodeSetUserData(cvode, self) &&
               !CVodeSStolerances(cvode, RTOL, ATOL) && !CVodeSetMaxNumSteps(cvode, 10000) &&
               !CVodeSetLinearSolver(cvode, self->solver, self->matrix) &&
               !CVodeSetJacFn(cvode, self->jacobian) && !CVode(cvode, END, self->y, &t, CV_NORMAL),
           name);
    CVodeGetNumSteps(cvode, &steps);
    CVodeGetNumLinSolvSetups(cvode, &setups);
    CVodeGetNumNonlinSolvIters(cvode, &solves);
    printf("%-12s %ld steps; %ld set-ups and %ld solves in %.1f ms\n", name, steps, setups, solves,
           1e3 * stopwatch.seconds);
    CVodeFree(&cvode);
    SUNLinSolFree(self->solver);
    SUNMatDestroy(self->matrix);
    return stopwatch.seconds;
}

static mps_crs *create_blocks(mps_context *context) {
    const mps_pattern pattern = {.rows = SPECIES,
                                 .columns = SPECIES,
                                 .inputs = ENTRIES,
                                 .row_offsets = OFFSETS,
                                 .column_indices = COLUMNS};
    mps_graph *graph = NULL;
    mps_crs *blocks = NULL;
    require(context, mps_graph_create(context, &pattern, &graph));
    require(context, mps_crs_create(graph, CELLS, NULL, &blocks));
    mps_graph_destroy(graph);
    return blocks;
}

/* In CVODE's norm, where the tolerance is 1. */
static double difference(const run *a, const run *b) {
    double sum = 0;
    for (int cell = 0; cell < CELLS; cell++)
        for (int i = 0; i < SPECIES; i++) {
            const double y = *species(b, b->y, cell, i);
            sum += pow((*species(a, a->y, cell, i) - y) / (RTOL * fabs(y) + ATOL), 2);
        }
    return sqrt(sum / UNKNOWNS);
}

int main(int argc, char **argv) {
    mps_context *context = stopwatch.context = open_device(argc, argv);
    require(context, mps_context_set_threads(context, 1));
    SUNContext sundials = NULL;
    insist(SUNContext_Create(NULL, &sundials) == 0, "SUNContext_Create");
    const double classic[3] = {0.04, 1e4, 3e7};
    for (int cell = 0; cell < CELLS; cell++)
        for (int k = 0; k < 3; k++) /* from half to twice the classic rate */
            rates[cell][k] = classic[k] * exp2(sin(cell * (k + 1.0)));

    run ours = {.species_stride = CELLS, .cell_stride = 1, .jacobian = ensemble_jacobian};
    ours.y = N_VNew_Serial(UNKNOWNS, sundials);
    ours.matrix = ensemble_matrix_create(create_blocks(context), sundials);
    ours.solver = ours.matrix ? ensemble_solver_create(ours.matrix, sundials) : NULL;
    const double our_seconds = integrate("libmpsparse", &ours, sundials);

    run klu = {.species_stride = 1, .cell_stride = SPECIES, .jacobian = block_diagonal_jacobian};
    klu.y = N_VNew_Serial(UNKNOWNS, sundials);
    klu.matrix = SUNSparseMatrix(UNKNOWNS, UNKNOWNS, ENTRIES * CELLS, CSR_MAT, sundials);
    klu.solver = SUNLinSol_KLU(klu.y, klu.matrix, sundials);
    const double klu_seconds = integrate("KLU", &klu, sundials);

    const double apart = difference(&ours, &klu);
    printf("%.2f of KLU's time; the results are %.1e tolerances apart\n", our_seconds / klu_seconds,
           apart);
    N_VDestroy(ours.y);
    N_VDestroy(klu.y);
    SUNContext_Free(&sundials);
    mps_context_destroy(context);
    return apart <= 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
