/* Assembles 32 diffusion problems at once, then one at a time with the same code, and checks both.
 *
 *     assemble_diffusion [host|cuda] [cells along an axis] [members]
 *
 * The host uses one thread. The kernel is in diffusion.h. */
#include "diffusion.h"
#include "example.h"

enum {
    REPEATS = 4
};

static mps_context *context;

static double *zeros(int64_t count) {
    double *block = (double *)calloc((size_t)count, sizeof *block);
    if (!block) {
        perror("calloc");
        exit(EXIT_FAILURE);
    }
    return block;
}

/* Assembles members [first, first + count) into their columns of values[entry][member], and returns
 * the mean time of a warm call. */
static double assemble(const diffusion *problem, const mps_view *normals, int first, int count,
                       const mps_view *values) {
    mps_view from = *normals, to = *values;
    from.data = (double *)from.data + first;
    to.data = (double *)to.data + first;
    from.extent[1] = to.extent[1] = count;

    mps_vector xi, host_xi;
    mps_crs *matrix = NULL;
    require(context, mps_vector_borrow(context, &from, &host_xi));
    require(context, mps_vector_create(context, "xi", MPS_FLOAT64, DIFFUSION_TERMS, 1, count, &xi));
    require(context, mps_view_copy(context, &xi.view, &host_xi.view));
    require(context, mps_crs_create(problem->graph, count, NULL, &matrix));
    require(context, diffusion_assemble(problem, &xi, matrix));
    mps_timer timer;
    double seconds = 0;
    require(context, mps_timer_start(context, &timer));
    for (int repeat = 0; repeat < REPEATS; repeat++)
        require(context, diffusion_assemble(problem, &xi, matrix));
    require(context, mps_timer_read(&timer, &seconds));
    require(context, mps_crs_get_members(matrix, 0, &to));
    mps_crs_destroy(matrix);
    mps_vector_destroy(&xi);
    return seconds / REPEATS;
}

/* u = w(x) w(y) w(z) at the nodes. This is w at node i, 0 on the surface. */
static double profile(int cells, int i) {
    return i * (double)(cells - i) * (cells + i);
}

/* The integral of k |grad u|^2 by Gauss's rule, in plain C and with no matrix. */
static double energy_by_quadrature(int cells, const mps_view *normals, int member) {
    double energy = 0;
    for (int point = 0; point < cells * cells * cells * CORNERS; point++) {
        int cell[3];
        double value[3], slope[3], wave[3][2], log_k = 0;
        locate_cell(cells, point / CORNERS, cell);
        for (int axis = 0; axis < 3; axis++) {
            const double t = gauss_point(side_of(point, axis));
            slope[axis] = profile(cells, cell[axis] + 1) - profile(cells, cell[axis]);
            value[axis] = profile(cells, cell[axis]) + t * slope[axis];
            for (int frequency = 0; frequency < 2; frequency++)
                wave[axis][frequency] = diffusion_wave(frequency, (cell[axis] + t) / cells);
        }
        for (int term = 0; term < DIFFUSION_TERMS; term++)
            log_k += MPS_AT(double, *normals, term, member) * wave[0][side_of(term, 0)] *
                     wave[1][side_of(term, 1)] * wave[2][side_of(term, 2)];
        for (int axis = 0; axis < 3; axis++) {
            const double derivative = slope[axis] * value[(axis + 1) % 3] * value[(axis + 2) % 3];
            energy += exp(log_k) * derivative * derivative / (CORNERS * cells);
        }
    }
    return energy;
}

static double nodal_value(int cells, int unknown) {
    int node[3];
    locate_cell(cells - 1, unknown, node);
    return profile(cells, node[0] + 1) * profile(cells, node[1] + 1) * profile(cells, node[2] + 1);
}

/* The same as u^T A u. */
static double energy_by_matrix(const diffusion *problem, const mps_view *values, int member) {
    const mps_csr csr = mps_graph_get_csr(problem->graph, MPS_SPACE_HOST);
    double energy = 0;
    for (int row = 0; row < csr.rows; row++) {
        double sum = 0;
        for (int64_t entry = csr.row_offsets[row]; entry < csr.row_offsets[row + 1]; entry++)
            sum += MPS_AT(double, *values, entry, member) *
                   nodal_value(problem->cells, csr.column_indices[entry]);
        energy += nodal_value(problem->cells, row) * sum;
    }
    return energy;
}

/* Keeps a NaN, unlike fmax. */
static double worse(double a, double b) {
    return a > b || isnan(a) ? a : b;
}

static bool compare(const diffusion *problem, int members) {
    const int64_t entries = mps_graph_get_csr(problem->graph, MPS_SPACE_HOST).entries;
    double *xi = zeros((int64_t)DIFFUSION_TERMS * members);
    double *together = zeros(entries * members), *apart = zeros(entries * members);
    draw_normals(1, xi, (int64_t)DIFFUSION_TERMS * members);
    const mps_view normals = mps_view_of_array(MPS_FLOAT64, xi, DIFFUSION_TERMS, members);
    const mps_view together_view = mps_view_of_array(MPS_FLOAT64, together, entries, members);
    const mps_view apart_view = mps_view_of_array(MPS_FLOAT64, apart, entries, members);

    const double ensemble_time = assemble(problem, &normals, 0, members, &together_view);
    double loop_time = 0, energy_error = 0, difference = 0, largest = 0;
    for (int s = 0; s < members; s++) {
        loop_time += assemble(problem, &normals, s, 1, &apart_view);
        const double exact = energy_by_quadrature(problem->cells, &normals, s);
        energy_error =
            worse(energy_error, fabs(energy_by_matrix(problem, &together_view, s) / exact - 1));
    }
    for (int64_t k = 0; k < entries * members; k++) {
        difference = worse(difference, fabs(together[k] - apart[k]));
        largest = fmax(largest, fabs(apart[k]));
    }
    printf("%d^3 cells, %lld entries, %d members, on %s\n", problem->cells, (long long)entries,
           members, mps_context_get_info(context).name);
    printf("all at once    %9.3f ms\n", 1e3 * ensemble_time);
    printf("one at a time  %9.3f ms, %.1f times as long\n", 1e3 * loop_time,
           loop_time / ensemble_time);
    printf("they differ by %.1e; u^T A u differs from its integral by %.1e\n", difference / largest,
           energy_error);
    free(xi);
    free(together);
    free(apart);
    return difference <= 1e-13 * largest && energy_error <= 1e-10;
}

int main(int argc, char **argv) {
    const long cells = argc > 2 ? strtol(argv[2], NULL, 10) : 20;
    const long members = argc > 3 ? strtol(argv[3], NULL, 10) : (long)DIFFUSION_MEMBERS;
    if (cells < 2 || cells > 400 || members < 1 || members > MPS_MAX_COUNT) {
        fprintf(stderr, "usage: %s [host|cuda] [cells, 2 to 400] [members]\n", argv[0]);
        return EXIT_FAILURE;
    }
    context = open_device(argc, argv);
    require(context, mps_context_set_threads(context, 1));
    diffusion problem;
    require(context, diffusion_create(context, (int)cells, &problem));
    const bool is_right = compare(&problem, (int)members);
    diffusion_destroy(&problem);
    mps_context_destroy(context);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
