/* Contingency analysis: the DC power flow of a grid with each of its lines out in turn.
 *
 * Member s is the susceptance matrix without line s, and keeps that line's entries as zeros. A
 * member whose outage cuts a bus off is singular, and the report says so while the rest are solved.
 */
#include "example.h"
#include <math.h>

/* A square mesh, and a few buses that each hang from it by a single line. */
enum {
    SIDE = 16,
    SPURS = 4,
    BUSES = SIDE * SIDE + SPURS,
    LINES = 2 * SIDE * (SIDE - 1) + SPURS,
    INPUTS = 4 * LINES + 1
};

typedef struct line {
    int32_t from, to;
    double susceptance;
} line;

static line lines[LINES];

static void lay_lines(void) {
    int count = 0;
    for (int bus = 0; bus < SIDE * SIDE; bus++) {
        if (bus % SIDE < SIDE - 1)
            lines[count++] = (line){bus, bus + 1, 4 + bus % 5};
        if (bus / SIDE < SIDE - 1)
            lines[count++] = (line){bus, bus + SIDE, 4 + bus % 3};
    }
    for (int spur = 0; spur < SPURS; spur++)
        lines[count++] = (line){(spur + 1) * 3 * SIDE, SIDE * SIDE + spur, 2};
}

/* Each line adds four inputs, which the graph sums. The last ties bus 0, the slack, to ground. */
static mps_crs *susceptances(mps_context *context) {
    static int32_t rows[INPUTS], columns[INPUTS];
    static double values[INPUTS][LINES];
    for (int input = 0; input < INPUTS - 1; input++) {
        const line *own = &lines[input / 4];
        rows[input] = input & 1 ? own->from : own->to;
        columns[input] = input & 2 ? own->from : own->to;
        for (int out = 0; out < LINES; out++)
            if (out != input / 4)
                values[input][out] = (rows[input] == columns[input] ? 1 : -1) * own->susceptance;
    }
    for (int out = 0; out < LINES; out++)
        values[INPUTS - 1][out] = 1;
    const mps_pattern pattern = {.rows = BUSES,
                                 .columns = BUSES,
                                 .inputs = INPUTS,
                                 .row_indices = rows,
                                 .column_indices = columns};
    const mps_view view = mps_view_of_array(MPS_FLOAT64, values, INPUTS, LINES);
    mps_graph *graph = NULL;
    mps_crs *matrix = NULL;
    require(context, mps_graph_create(context, &pattern, &graph));
    require(context, mps_crs_create(graph, LINES, NULL, &matrix));
    require(context, mps_crs_set_values(matrix, &view));
    mps_graph_destroy(graph);
    return matrix;
}

int main(int argc, char **argv) {
    mps_context *context = open_device(argc, argv);
    lay_lines();
    mps_crs *matrix = susceptances(context);

    /* Every bus draws the same load in every case, and the slack supplies it all. */
    const double load = 0.01;
    mps_vector b, x;
    require(context, mps_vector_create(context, "injections", MPS_FLOAT64, BUSES, 1, 1, &b));
    require(context, mps_vector_create(context, "angles", MPS_FLOAT64, BUSES, 1, LINES, &x));
    require(context, mps_vector_fill(context, mps_real(-load), &b));

    mps_solver *solver = NULL;
    mps_solve_report report;
    require(context,
            mps_solver_create(matrix, &(mps_solver_options){.method = MPS_METHOD_LU}, &solver));
    const mps_status status = mps_solver_solve(solver, &b, &x, NULL, &report);
    require(context, status == MPS_ERROR_UNSOLVED ? MPS_SUCCESS : status);
    static double angles[BUSES][LINES];
    require(context, mps_memory_copy(context, angles, MPS_SPACE_HOST, x.view.data, x.view.space,
                                     sizeof angles));

    double heaviest = 0;
    int worst = 0;
    bool is_right = report.failed == SPURS;
    for (int out = 0; out < LINES; out++) {
        if (!mps_member_is_solved(report.status[out])) {
            printf("Without line %d-%d the grid is %s.\n", lines[out].from, lines[out].to,
                   mps_member_status_name((mps_member_status)report.status[out]));
            continue;
        }
        is_right &= fabs(angles[0][out] + BUSES * load) < 1e-9;
        for (const line *l = lines; l < lines + LINES; l++) {
            const double flow = l->susceptance * fabs(angles[l->from][out] - angles[l->to][out]);
            if (l != &lines[out] && flow > heaviest) {
                heaviest = flow;
                worst = out;
            }
        }
    }
    printf("Of %d outages, that of line %d-%d gives the heaviest flow: %.3f.\n", LINES,
           lines[worst].from, lines[worst].to, heaviest);

    mps_solver_destroy(solver);
    mps_vector_destroy(&b);
    mps_vector_destroy(&x);
    mps_crs_destroy(matrix);
    mps_context_destroy(context);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
