/* A user's MPI program: each rank holds one row of a cyclic shift, and so gets the next rank's x.
 */
#include <mpsparse.h>
#include <mpsparse/mpi.h>

int main(int argc, char **argv) {
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int32_t offsets[] = {0, 1}, next = (rank + 1) % ranks;
    const mps_pattern pattern = {
        .rows = 1, .columns = 1, .inputs = 1, .row_offsets = offsets, .column_indices = &next};
    double one = 1, own = rank;
    const mps_view values = mps_view_of_array(MPS_FLOAT64, &one, 1, 1);
    const mps_view entry = mps_view_of_array(MPS_FLOAT64, &own, 1, 1);
    mps_context *context = NULL;
    mps_mpi_graph *graph = NULL;
    mps_mpi_crs *matrix = NULL;
    mps_vector x;
    const bool failed =
        mps_mpi_context_create(MPI_COMM_WORLD, NULL, &context, NULL) ||
        mps_mpi_graph_create(context, MPI_COMM_WORLD, &pattern, MPS_TRANSPORT_AUTO, &graph) ||
        mps_mpi_crs_create(graph, 1, NULL, &matrix) || mps_mpi_crs_set_values(matrix, &values) ||
        mps_vector_borrow(context, &entry, &x) || mps_mpi_crs_multiply(matrix, &x, &x);
    mps_mpi_crs_destroy(matrix);
    mps_mpi_graph_destroy(graph);
    mps_context_destroy(context);
    MPI_Finalize();
    return failed || own != next;
}
