/* The response of a lossy LC ladder at 10,000 frequencies, read at three ports.
 *
 * Its admittance matrix Y = G + i w C + K / (i w) is an affine ensemble: three real matrices, and
 * three complex coefficients a frequency. LU takes the frequencies a few at a time, so neither the
 * matrices, nor their factors, nor the whole solutions are ever stored. */
#include "example.h"
#include <complex.h>
#include <math.h>

enum {
    NODES = 200,
    FREQUENCIES = 10000,
    TERMS = 3,
    PORTS = 3,
    INPUTS = 3 * NODES - 2
};

/* Each node has a capacitor and a leak to ground, and an inductor to the next.
 * The ends are matched. */
static const double LEAK = 0.002, CAPACITANCE = 1, INDUCTANCE = 1, LOAD = 1;

static double omega_of(int frequency) {
    return 2.2 * (frequency + 1) / FREQUENCIES; /* the ladder cuts off at 2 */
}

static double conductance_of(int node) {
    return LEAK + (node == 0 || node == NODES - 1 ? LOAD : 0);
}

/* G, C and K, as the members of one matrix. */
static mps_crs *ladder_terms(mps_context *context) {
    static int32_t rows[INPUTS], columns[INPUTS];
    static double values[INPUTS][TERMS];
    int input = 0;
    for (int node = 0; node < NODES; node++)
        for (int other = node - (node > 0); other <= node + (node < NODES - 1); other++, input++) {
            const int inductors = (node > 0) + (node < NODES - 1);
            rows[input] = node;
            columns[input] = other;
            values[input][0] = other == node ? conductance_of(node) : 0;
            values[input][1] = other == node ? CAPACITANCE : 0;
            values[input][2] = (other == node ? inductors : -1) / INDUCTANCE;
        }
    const mps_pattern pattern = {.rows = NODES,
                                 .columns = NODES,
                                 .inputs = INPUTS,
                                 .row_indices = rows,
                                 .column_indices = columns};
    const mps_view view = mps_view_of_array(MPS_FLOAT64, values, INPUTS, TERMS);
    mps_graph *graph = NULL;
    mps_crs *terms = NULL;
    require(context, mps_graph_create(context, &pattern, &graph));
    require(context, mps_crs_create(graph, TERMS, NULL, &terms));
    require(context, mps_crs_set_values(terms, &view));
    mps_graph_destroy(graph);
    return terms;
}

static mps_crs *admittances(mps_context *context) {
    static double complex coefficients[TERMS][FREQUENCIES];
    for (int f = 0; f < FREQUENCIES; f++) {
        coefficients[0][f] = 1;
        coefficients[1][f] = I * omega_of(f);
        coefficients[2][f] = 1 / (I * omega_of(f));
    }
    const mps_view view = mps_view_of_array(MPS_COMPLEX128, coefficients, TERMS, FREQUENCIES);
    mps_crs *terms = ladder_terms(context), *y = NULL;
    require(context, mps_crs_create_affine(terms, &view, &y));
    mps_crs_destroy(terms);
    return y;
}

/* The input impedance as a continued fraction, to check against. */
static double complex input_impedance(double omega) {
    double complex beyond = 0, y = 0;
    for (int node = NODES - 1; node >= 0; node--) {
        y = conductance_of(node) + I * omega * CAPACITANCE + beyond;
        beyond = 1 / (I * omega * INDUCTANCE + 1 / y);
    }
    return 1 / y;
}

int main(int argc, char **argv) {
    mps_context *context = open_device(argc, argv);
    mps_crs *y = admittances(context);

    /* One ampere flows into node 0 at every frequency, so b has one member. */
    static double complex source[NODES] = {1}, voltages[PORTS][FREQUENCIES];
    mps_vector b, x;
    require(context, mps_vector_create(context, "currents", MPS_COMPLEX128, NODES, 1, 1, &b));
    require(context,
            mps_vector_create(context, "ports", MPS_COMPLEX128, PORTS, 1, FREQUENCIES, &x));
    require(context, mps_memory_copy(context, b.view.data, b.view.space, source, MPS_SPACE_HOST,
                                     sizeof source));

    const int64_t ports[PORTS] = {0, NODES / 2, NODES - 1};
    const mps_solver_options one_off = {.method = MPS_METHOD_LU, .discard_factors = true};
    const mps_solve_options at_ports = {.rows = ports, .row_count = PORTS};
    mps_solver *solver = NULL;
    mps_solve_report report;
    require(context, mps_solver_create(y, &one_off, &solver));
    require(context, mps_solver_solve(solver, &b, &x, &at_ports, &report));
    require(context, mps_memory_copy(context, voltages, MPS_SPACE_HOST, x.view.data, x.view.space,
                                     sizeof voltages));

    double error = 0;
    puts("omega    input   middle   output (dB)");
    for (int f = 0; f < FREQUENCIES; f++) {
        error = fmax(error, cabs(voltages[0][f] / input_impedance(omega_of(f)) - 1));
        if ((f + 1) % (FREQUENCIES / 10) == 0)
            printf("%5.2f %8.1f %8.1f %8.1f\n", omega_of(f), 20 * log10(cabs(voltages[0][f])),
                   20 * log10(cabs(voltages[1][f])), 20 * log10(cabs(voltages[2][f])));
    }
    printf("%d frequencies needed other pivots. The input impedance is right to %.0e.\n",
           (int)report.repivoted, error);

    mps_solver_destroy(solver);
    mps_vector_destroy(&b);
    mps_vector_destroy(&x);
    mps_crs_destroy(y);
    mps_context_destroy(context);
    return error < 1e-9 ? EXIT_SUCCESS : EXIT_FAILURE;
}
