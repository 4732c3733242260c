/* The product in each form: a chain of two springs whose stiffnesses differ between members, stored
 * whole, as one triangle, and as two terms with their coefficients. */
#include "example.h"

enum {
    ROWS = 3,
    ENTRIES = 7,
    TERMS = 2,
    MEMBERS = 4
};

static const int32_t offsets[ROWS + 1] = {0, 2, 5, 7};
static const int32_t columns[ENTRIES] = {0, 1, 0, 1, 2, 1, 2};
static const double springs[ENTRIES][TERMS] = {{1, 0},  {-1, 0}, {-1, 0}, {1, 1},
                                               {0, -1}, {0, -1}, {0, 1}};
static const double stiffness[TERMS][MEMBERS] = {{1, 2, 3, 4}, {5, 6, 7, 8}};

/* A(s) = the sum over k of stiffness[k][s] times spring k. */
static mps_crs *create_chain(mps_context *context) {
    const mps_pattern pattern = {.rows = ROWS,
                                 .columns = ROWS,
                                 .inputs = ENTRIES,
                                 .row_offsets = offsets,
                                 .column_indices = columns};
    const mps_view values = mps_view_of_array(MPS_FLOAT64, springs, ENTRIES, TERMS);
    const mps_view coefficients = mps_view_of_array(MPS_FLOAT64, stiffness, TERMS, MEMBERS);
    mps_graph *graph;
    mps_crs *terms;
    mps_crs *chain;
    require(context, mps_graph_create(context, &pattern, &graph));
    require(context, mps_crs_create(graph, TERMS, NULL, &terms));
    require(context, mps_crs_set_values(terms, &values));
    require(context, mps_crs_create_affine(terms, &coefficients, &chain));
    mps_crs_destroy(terms);
    mps_graph_destroy(graph);
    return chain;
}

/* Moves the middle node by 1, and returns whether the ends feel their springs' pull. */
static bool pulls_on_both_ends(mps_context *context, const mps_crs *matrix) {
    const double moves[ROWS] = {0, 1, 0};
    double forces[ROWS][MEMBERS] = {{0}};
    const mps_view host_x = mps_view_of_array(MPS_FLOAT64, moves, ROWS, 1);
    const mps_view host_y = mps_view_of_array(MPS_FLOAT64, forces, ROWS, MEMBERS);
    mps_vector given, wanted, x, y;
    require(context, mps_vector_borrow(context, &host_x, &given));
    require(context, mps_vector_borrow(context, &host_y, &wanted));
    require(context, mps_vector_create(context, "x", MPS_FLOAT64, ROWS, 1, 1, &x));
    require(context, mps_vector_create(context, "y", MPS_FLOAT64, ROWS, 1, MEMBERS, &y));
    require(context, mps_vector_copy(context, &given, &x));
    require(context, mps_crs_multiply(matrix, &x, &y));
    require(context, mps_vector_copy(context, &y, &wanted));
    mps_vector_destroy(&x);
    mps_vector_destroy(&y);
    bool right = true;
    for (int s = 0; s < MEMBERS; s++)
        right = right && forces[0][s] == -stiffness[0][s] && forces[2][s] == -stiffness[1][s];
    return right;
}

int main(int argc, char **argv) {
    const mps_crs_options forms[] = {
        {.label = "general"},
        {.label = "symmetric", .form = MPS_FORM_SYMMETRIC},
        {.label = "symmetric in floats", .form = MPS_FORM_SYMMETRIC, .float_storage = true},
        {.label = "affine", .form = MPS_FORM_AFFINE}};
    mps_context *context = open_device(argc, argv);
    mps_crs *chain = create_chain(context);
    bool all_right = true;
    for (size_t k = 0; k < sizeof forms / sizeof *forms; k++) {
        mps_crs *matrix;
        require(context, mps_crs_convert(chain, &forms[k], &matrix));
        const bool right = pulls_on_both_ends(context, matrix);
        printf("%-20s %4d bytes of values, %s\n", forms[k].label,
               (int)mps_crs_get_info(matrix).value_bytes, right ? "right" : "WRONG");
        all_right = all_right && right;
        mps_crs_destroy(matrix);
    }
    mps_crs_destroy(chain);
    mps_context_destroy(context);
    return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
