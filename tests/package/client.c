/* A user's program, in C and in C++: multiplies, and solves back by a Krylov method and by LU. */
#include <math.h>
#include <mpsparse.h>
#include <stdlib.h>
#include <string.h>

static mps_context *context;

static void require(bool holds) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", context ? mps_context_error(context) : "no context");
        exit(EXIT_FAILURE);
    }
}

static mps_vector vector_of(double data[2][2]) {
    const mps_view view = mps_view_of_array(MPS_FLOAT64, data, 2, 2);
    mps_vector vector;
    require(mps_vector_borrow(context, &view, &vector) == MPS_SUCCESS);
    return vector;
}

/* The members [1 2; 0 3] and twice that. */
static mps_crs *create_matrix(void) {
    const int32_t offsets[] = {0, 2, 3}, columns[] = {0, 1, 1};
    const double values[3][2] = {{1, 2}, {2, 4}, {3, 6}};
    const mps_pattern pattern = {2, 2, 3, offsets, NULL, columns, MPS_INDEX_32, MPS_INDEX_32, 0};
    const mps_view view = mps_view_of_array(MPS_FLOAT64, values, 3, 2);
    mps_graph *graph = NULL;
    mps_crs *matrix = NULL;
    require(mps_graph_create(context, &pattern, &graph) == MPS_SUCCESS);
    require(mps_crs_create(graph, 2, NULL, &matrix) == MPS_SUCCESS);
    require(mps_crs_set_values(matrix, &view) == MPS_SUCCESS);
    mps_graph_destroy(graph);
    return matrix;
}

static void solve_for_ones(mps_crs *matrix, mps_method method, const mps_vector *b) {
    double solution[2][2] = {{0, 0}, {0, 0}};
    const mps_vector x = vector_of(solution);
    mps_solver_options options;
    memset(&options, 0, sizeof options);
    options.method = method;
    mps_solver *solver = NULL;
    require(mps_solver_create(matrix, &options, &solver) == MPS_SUCCESS);
    require(mps_solver_solve(solver, b, &x, NULL, NULL) == MPS_SUCCESS);
    for (int k = 0; k < 4; k++)
        require(fabs(solution[k / 2][k % 2] - 1) < 1e-7);
    mps_solver_destroy(solver);
}

int main(void) {
    require(mps_context_create(NULL, &context, NULL) == MPS_SUCCESS);
    mps_crs *matrix = create_matrix();
    double ones[2][2] = {{1, 1}, {1, 1}}, product[2][2] = {{0, 0}, {0, 0}};
    const mps_vector x = vector_of(ones), y = vector_of(product);
    require(mps_crs_multiply(matrix, &x, &y) == MPS_SUCCESS);
    require(product[0][0] == 3 && product[1][0] == 3 && product[0][1] == 6 && product[1][1] == 6);
    solve_for_ones(matrix, MPS_METHOD_GMRES, &y);
    solve_for_ones(matrix, MPS_METHOD_LU, &y);
    mps_crs_destroy(matrix);
    mps_context_destroy(context);
    return EXIT_SUCCESS;
}
