/* Starts MPI, and builds the systems that the ranks share. */
#include "mpi/ranks.h"
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_ROW = 6
};

int rank, ranks;

static void end_mpi(void) {
    MPI_Finalize();
}

__attribute__((constructor)) static void start_mpi(void) {
    /* Started without scripts/mpirun, Open MPI would open the network for a single rank. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self,vader", 0);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    atexit(end_mpi);
}

void use_one_thread(void) {
    OK(mps_context_set_threads(context, 1));
}

static int64_t weight_before(sharing how, int64_t end) {
    if (how == WITH_EMPTY_RANKS && ranks > 1)
        return end / 2;
    return how == UNEVEN ? end * end * end : end;
}

mps_mpi_run share_of(sharing how, int64_t count) {
    const int64_t all = weight_before(how, ranks), first = count * weight_before(how, rank) / all;
    return (mps_mpi_run){first, count * weight_before(how, rank + 1) / all - first};
}

static int64_t list_columns(const system_spec *spec, int64_t row, random_stream *stream,
                            int64_t *columns) {
    int64_t count = 0;
    if (spec->kind == RANDOM) {
        for (int64_t left = random_integer(stream, 0, LONGEST_ROW); left > 0; left--)
            columns[count++] = random_integer(stream, 0, spec->columns - 1);
        return count;
    }
    const int64_t width = spec->columns, steps[] = {0, width, -width, 1, -1};
    for (int k = 0; k < COUNT_OF(steps); k++) {
        const int64_t next = row + steps[k];
        if (next >= 0 && next < spec->rows && (k < 3 || next / width == row / width))
            columns[count++] = next;
    }
    return count;
}

/* Later members are better conditioned, so that members finish at different times. */
static mps_complex128 grid_value(const system_spec *spec, int64_t row, int64_t column,
                                 int64_t member) {
    if (row == column)
        return (mps_complex128){4 + (double)(member * (1 + row % 3)) / 16, 0};
    const double side = row < column ? 1 : -1;
    const bool is_complex = is_complex_type(spec->dtype);
    return (mps_complex128){(is_complex ? -0.75 : -1) + (spec->kind == DRIFT ? side / 4 : 0),
                            is_complex ? side / 4 : 0};
}

static void generate(const system_spec *spec, shared_system *system) {
    random_stream stream = {7};
    const int64_t most = spec->rows * LONGEST_ROW;
    system->offsets = calloc((size_t)(2 * spec->rows + 2 + most), sizeof(int64_t));
    system->indices = system->offsets + 2 * spec->rows + 2;
    system->values = random_scalars(&stream, spec->dtype, most * spec->members);
    for (int64_t row = 0, input = 0; row < spec->rows; row++) {
        const int64_t end = input + list_columns(spec, row, &stream, system->indices + input);
        for (; input < end; input++)
            for (int64_t s = 0; spec->kind != RANDOM && s < spec->members; s++)
                system->values[input * spec->members + s] =
                    grid_value(spec, row, system->indices[input], s);
        system->offsets[row + 1] = end;
    }
}

static mps_view values_from(const system_spec *spec, const shared_system *system, int64_t first,
                            int64_t count) {
    mps_view view = mps_view_of_array(MPS_COMPLEX128, system->values + first * spec->members, count,
                                      spec->members);
    if (!is_complex_type(spec->dtype)) { /* the real parts */
        view.dtype = MPS_FLOAT64;
        view.stride[0] *= 2;
        view.stride[1] *= 2;
    }
    return view;
}

shared_system open_system(system_spec spec) {
    const int64_t columns = spec.kind == RANDOM ? spec.columns : spec.rows;
    shared_system system = {.rows = share_of(spec.how, spec.rows),
                            .columns = share_of(columns == spec.rows ? spec.how : EVEN, columns)};
    generate(&spec, &system);
    const mps_crs_options options = {.dtype = spec.dtype, .form = spec.form};
    mps_pattern pattern = {spec.rows,      columns,      system.offsets[spec.rows],
                           system.offsets, NULL,         system.indices,
                           MPS_INDEX_64,   MPS_INDEX_64, 0};
    mps_graph *graph = NULL;
    const mps_view values = values_from(&spec, &system, 0, pattern.inputs);
    OK(mps_graph_create(context, &pattern, &graph));
    OK(mps_crs_create(graph, spec.members, &options, &system.whole));
    OK(mps_crs_set_values(system.whole, &values));
    mps_graph_destroy(graph);

    const int64_t *from = system.offsets + system.rows.first;
    int64_t *offsets = system.offsets + spec.rows + 1;
    for (int64_t row = 0; row <= system.rows.count; row++)
        offsets[row] = from[row] - from[0];
    pattern.rows = system.rows.count;
    pattern.columns = system.columns.count;
    pattern.inputs = offsets[pattern.rows];
    pattern.row_offsets = offsets;
    pattern.column_indices = system.indices + from[0];
    system.own_pattern = pattern;
    system.own_values = values_from(&spec, &system, from[0], pattern.inputs);
    OK(mps_mpi_graph_create(context, MPI_COMM_WORLD, &pattern, spec.transport, &system.graph));
    OK(mps_mpi_crs_create(system.graph, spec.members, &options, &system.matrix));
    OK(mps_mpi_crs_set_values(system.matrix, &system.own_values));
    return system;
}

void close_system(shared_system *system) {
    mps_mpi_graph_destroy(system->graph);
    mps_mpi_crs_destroy(system->matrix);
    mps_crs_destroy(system->whole);
    free(system->offsets);
    free(system->values);
}

mps_vector random_vector(mps_dtype dtype, int64_t rows, int64_t columns, int64_t members,
                         uint64_t seed) {
    mps_vector vector;
    OK(mps_vector_create(context, "random", dtype, rows, columns, members, &vector));
    OK(mps_vector_fill_random(context, seed, &vector));
    return vector;
}

mps_vector part_of(const mps_vector *whole, mps_mpi_run run) {
    const int64_t *extent = whole->view.extent;
    mps_complex128 *all = read_view(&whole->view);
    const mps_vector part = vector_of(whole->view.dtype, run.count, extent[1], extent[2],
                                      all + run.first * extent[1] * extent[2]);
    free(all);
    return part;
}

bool equals_part(const mps_vector *part, const mps_vector *whole, mps_mpi_run run,
                 double tolerance) {
    const int64_t width = whole->view.extent[1] * whole->view.extent[2];
    mps_complex128 *got = read_view(&part->view), *all = read_view(&whole->view);
    const bool is_equal = all_close(got, all + run.first * width, run.count * width, tolerance);
    free(got);
    free(all);
    return is_equal;
}

bool is_same_on_all_ranks(const void *data, size_t bytes) {
    char first[1024];
    REQUIRE(bytes <= sizeof first);
    memcpy(first, data, bytes);
    MPI_Bcast(first, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    return memcmp(first, data, bytes) == 0;
}
