/* An ensemble of diffusion problems, -div(k grad u) = f on the unit cube with u = 0 on its surface,
 * by trilinear (Q1) elements on a uniform grid. The unknowns are the interior nodes.
 *
 * The coefficient is log-normal: log k(x) = sum over t of xi_t phi_t(x), where each phi_t is a
 * product of cosines and each member has its own standard normal xi_t. */
#ifndef DIFFUSION_H
#define DIFFUSION_H

#include <mpsparse.h>
#include <stdlib.h>

enum {
    DIFFUSION_TERMS = 8,    /* two frequencies on each axis */
    DIFFUSION_MEMBERS = 32, /* the ensemble size that gets fixed-length storage */
    CORNERS = 8,            /* of a cell, and its Gauss points too: bit d is the side on axis d */
    DIFFUSION_ROOM = 2 * CORNERS + DIFFUSION_TERMS /* MP vectors that a cell needs */
};

typedef struct diffusion {
    int cells; /* along each axis */
    mps_context *context;
    mps_graph *graph;
    mps_view waves;     /* (Gauss point along an axis, frequency): the factors of the phi_t */
    mps_view stiffness; /* (corner, corner, Gauss point): weight x grad N_i . grad N_j */
} diffusion;

typedef struct diffusion_args {
    diffusion problem;
    mps_vector xi;
    mps_assembly matrix;
} diffusion_args;

MPS_INLINE int side_of(int corner, int axis) {
    return corner >> axis & 1;
}

/* The unknown at a corner of the cell at (x, y, z), or -1 on the surface. */
MPS_INLINE int32_t unknown_at(int cells, const int *cell, int corner) {
    int32_t unknown = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int node = cell[axis] + side_of(corner, axis);
        if (node == 0 || node == cells)
            return -1;
        unknown = unknown * (cells - 1) + node - 1;
    }
    return unknown;
}

MPS_INLINE void locate_cell(int cells, int index, int *cell) {
    cell[0] = index % cells;
    cell[1] = index / cells % cells;
    cell[2] = index / cells / cells;
}

/* phi_term at a Gauss point of a cell. */
MPS_INLINE double mode_at(const mps_view *waves, const int *cell, int point, int term) {
    double mode = 1;
    for (int axis = 0; axis < 3; axis++)
        mode *= MPS_AT(double, *waves, 2 * cell[axis] + side_of(point, axis), side_of(term, axis));
    return mode;
}

/* The physics, for one cell and any number of members in any storage. */
MPS_INLINE void add_cell(const diffusion_args *args, int index, mps_share share,
                         mps_mp_array room) {
    const diffusion *problem = &args->problem;
    const mps_mp_array k = mps_mp_items(room, 0, CORNERS);
    const mps_mp_array row = mps_mp_items(room, CORNERS, CORNERS);
    const mps_mp_array xi = mps_mp_items(room, 2 * CORNERS, DIFFUSION_TERMS);
    int cell[3];
    locate_cell(problem->cells, index, cell);

    for (int term = 0; term < DIFFUSION_TERMS; term++)
        mps_mp_copy(mps_mp_item(xi, term), mps_mp_at(share, &args->xi, term, 0));
    for (int q = 0; q < CORNERS; q++) {
        double modes[DIFFUSION_TERMS];
        for (int term = 0; term < DIFFUSION_TERMS; term++)
            modes[term] = mode_at(&problem->waves, cell, q, term);
        const mps_mp log_k = mps_mp_combine(mps_mp_item(k, q), modes, xi);
        mps_mp_exp(mps_mp_item(k, q), log_k);
    }

    int32_t unknowns[CORNERS];
    int corners[CORNERS];
    int count = 0;
    for (int corner = 0; corner < CORNERS; corner++) {
        unknowns[count] = unknown_at(problem->cells, cell, corner);
        corners[count] = corner;
        count += unknowns[count] >= 0;
    }
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++) {
            const double *weights = &MPS_AT(double, problem->stiffness, corners[i], corners[j]);
            mps_mp_combine(mps_mp_item(row, j), weights, k);
        }
        mps_mp_assemble_row(share, &args->matrix, MPS_ATOMIC_ADD, unknowns[i], unknowns,
                            mps_mp_items(row, 0, count));
    }
}

MPS_MP_KERNEL(add_cells_of_ensemble, diffusion_args, args, i, share) {
    MPS_FIXED_ARRAY(mps_mp, room, share, DIFFUSION_MEMBERS, DIFFUSION_ROOM);
    add_cell(args, (int)i, share, room);
}

MPS_MP_KERNEL(add_cells_of_one, diffusion_args, args, i, share) {
    MPS_FIXED_ARRAY(mps_mp, room, share, 1, DIFFUSION_ROOM);
    add_cell(args, (int)i, share, room);
}

MPS_MP_KERNEL(add_cells_of_any, diffusion_args, args, i, share) {
    const mps_mp_array room = mps_mp_temporaries(&share, DIFFUSION_ROOM);
    add_cell(args, (int)i, share, room);
}

MPS_MP_KERNEL(clear_rows, diffusion_args, args, row, share) {
    const mps_csr *csr = &args->matrix.csr;
    const double zeros[27] = {0};
    const int64_t first = csr->row_offsets[row];
    mps_mp_assemble_scalars(share, &args->matrix, MPS_REPLACE, row, &csr->column_indices[first],
                            zeros, csr->row_offsets[row + 1] - first);
}

/* Replaces the values of a double matrix on the problem's graph, general or symmetric. `xi` has
 * DIFFUSION_TERMS rows and the matrix's members. */
static inline mps_status diffusion_assemble(const diffusion *problem, const mps_vector *xi,
                                            mps_crs *matrix) {
    const mps_crs_info info = mps_crs_get_info(matrix);
    const int64_t cells = problem->cells;
    const mps_mp_kernel *kernel = info.members == 1                   ? &add_cells_of_one
                                  : info.members == DIFFUSION_MEMBERS ? &add_cells_of_ensemble
                                                                      : &add_cells_of_any;
    mps_member_policy policy = mps_members(0, cells * cells * cells, info.members);
    policy.scratch = kernel == &add_cells_of_any ? DIFFUSION_ROOM * sizeof(double) : 0;

    diffusion_args args;
    args.problem = *problem;
    args.xi = *xi;
    mps_status status = mps_assembly_begin(matrix, &args.matrix);
    if (status != MPS_SUCCESS)
        return status;
    status = mps_parallel_for_members(problem->context, NULL,
                                      mps_members(0, info.rows, info.members), &clear_rows, &args);
    if (status == MPS_SUCCESS)
        status = mps_parallel_for_members(problem->context, NULL, policy, kernel, &args);
    const mps_status ended = mps_assembly_end(&args.matrix);
    return status == MPS_SUCCESS ? ended : status;
}

/* Where Gauss point 0 or 1 lies in [0, 1]. */
static inline double gauss_point(int side) {
    return 0.5 + (side - 0.5) / sqrt(3.0);
}

/* A factor of phi_t, at x in [0, 1]. The higher frequency has half the amplitude. */
static inline double diffusion_wave(int frequency, double x) {
    return cos((frequency + 1) * 3.14159265358979323846 * x) / (frequency + 1);
}

/* dN_corner / dx_axis at a Gauss point of the unit cell. */
static inline double shape_slope(int corner, int axis, int point) {
    double slope = side_of(corner, axis) ? 1 : -1;
    for (int other = 0; other < 3; other++)
        if (other != axis)
            slope *= gauss_point(side_of(corner, other) == side_of(point, other));
    return slope;
}

/* Tables are filled on the host, then copied to where the context computes. */
static inline mps_status upload_table(mps_context *context, const char *label, double *table,
                                      int rows, int columns, int depth, mps_view *view) {
    mps_view_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.label = label;
    spec.rank = 3;
    spec.extent[0] = rows, spec.extent[1] = columns, spec.extent[2] = depth;
    const mps_status status = mps_view_create(context, &spec, view);
    return status != MPS_SUCCESS
               ? status
               : mps_memory_copy(context, view->data, view->space, table, MPS_SPACE_HOST,
                                 (size_t)rows * columns * depth * sizeof *table);
}

static inline mps_status tabulate_waves(diffusion *problem) {
    double *waves = (double *)malloc((size_t)problem->cells * 4 * sizeof *waves);
    if (!waves)
        return MPS_ERROR_MEMORY;
    for (int point = 0; point < 2 * problem->cells; point++) {
        const int cell = point / 2;
        for (int frequency = 0; frequency < 2; frequency++)
            waves[2 * point + frequency] =
                diffusion_wave(frequency, (cell + gauss_point(point % 2)) / problem->cells);
    }
    const mps_status status =
        upload_table(problem->context, "waves", waves, 2 * problem->cells, 2, 1, &problem->waves);
    free(waves);
    return status;
}

static inline mps_status tabulate_stiffness(diffusion *problem) {
    double table[CORNERS][CORNERS][CORNERS] = {{{0}}};
    for (int i = 0; i < CORNERS; i++)
        for (int j = 0; j < CORNERS; j++)
            for (int q = 0; q < CORNERS; q++)
                for (int axis = 0; axis < 3; axis++)
                    table[i][j][q] += shape_slope(i, axis, q) * shape_slope(j, axis, q) /
                                      (CORNERS * problem->cells);
    return upload_table(problem->context, "stiffness", table[0][0], CORNERS, CORNERS, CORNERS,
                        &problem->stiffness);
}

/* Each interior node couples to those within one step on every axis. */
static inline mps_status connect_nodes(diffusion *problem) {
    const int side = problem->cells - 1, rows = side * side * side;
    int32_t *offsets = (int32_t *)calloc((size_t)rows * 28 + 1, sizeof *offsets);
    if (!offsets)
        return MPS_ERROR_MEMORY;
    int32_t *columns = offsets + rows + 1;
    int32_t count = 0;
    for (int row = 0; row < rows; row++) {
        int node[3];
        locate_cell(side, row, node);
        for (int step = 0; step < 27; step++) {
            const int x = node[0] + step % 3 - 1, y = node[1] + step / 3 % 3 - 1;
            const int z = node[2] + step / 9 - 1;
            if (x >= 0 && x < side && y >= 0 && y < side && z >= 0 && z < side)
                columns[count++] = (z * side + y) * side + x;
        }
        offsets[row + 1] = count;
    }
    const mps_pattern pattern = {rows,    rows,         count,        offsets, NULL,
                                 columns, MPS_INDEX_32, MPS_INDEX_32, 0};
    const mps_status status = mps_graph_create(problem->context, &pattern, &problem->graph);
    free(offsets);
    return status;
}

/* For 2 to 400 cells along each axis. Destroy the problem even after a failure. */
static inline mps_status diffusion_create(mps_context *context, int cells, diffusion *problem) {
    memset(problem, 0, sizeof *problem);
    problem->context = context;
    problem->cells = cells;
    mps_status status = connect_nodes(problem);
    if (status == MPS_SUCCESS)
        status = tabulate_waves(problem);
    return status == MPS_SUCCESS ? tabulate_stiffness(problem) : status;
}

static inline void diffusion_destroy(diffusion *problem) {
    mps_graph_destroy(problem->graph);
    mps_view_destroy(&problem->waves);
    mps_view_destroy(&problem->stiffness);
}

/* Fills `normals` with standard normal numbers, by Box and Muller's method. */
static inline void draw_normals(uint64_t seed, double *normals, int64_t count) {
    for (int64_t k = 0; k < count; k++) {
        double uniform[2];
        for (int half = 0; half < 2; half++) {
            seed = seed * 6364136223846793005U + 1442695040888963407U;
            uniform[half] = ((double)(seed >> 12) + 0.5) / 4503599627370496.0;
        }
        normals[k] = sqrt(-2 * log(uniform[0])) * diffusion_wave(0, 2 * uniform[1]);
    }
}

#endif
