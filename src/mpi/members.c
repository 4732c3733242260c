/* Members across ranks: a rank's device, the process grid, and statistics over all members. */
#include "mpi/common.h"
#include <limits.h>
#include <mpsparse/blas.h>
#include <mpsparse/ensemble.h>

static int rank_on_node(MPI_Comm comm) {
    MPI_Comm node = MPI_COMM_NULL;
    int rank = 0;
    if (MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node) == MPI_SUCCESS)
        MPI_Comm_rank(node, &rank);
    mps_comm_free(&node);
    return rank;
}

mps_status mps_mpi_context_create(MPI_Comm comm, const mps_context_options *options,
                                  mps_context **context, mps_message *why) {
    mps_message unread = {""};
    why = why ? why : &unread;
    if (context)
        *context = NULL;
    if (mps_comm_fault(comm)) {
        snprintf(why->text, sizeof why->text, "%s", mps_comm_fault(comm));
        return MPS_ERROR_ARGUMENT;
    }
    mps_context_options chosen = options ? *options : (mps_context_options){0};
    const int place = rank_on_node(comm);
    if (chosen.device == MPS_DEVICE_CUDA)
        chosen.gpu = place % (int)mps_max(mps_gpu_count(), 1);
    why->text[0] = 0;
    const mps_status status =
        mps_agree_in(why, comm, mps_context_create(&chosen, context, why), NULL);
    if (status != MPS_SUCCESS && context) {
        mps_context_destroy(*context);
        *context = NULL;
    }
    return status;
}

static mps_status check_grid(mps_context *context, int ranks, int groups, mps_mpi_grid *grid) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, grid);
    *grid = (mps_mpi_grid){MPI_COMM_NULL, MPI_COMM_NULL};
    if (groups < 1 || ranks % groups != 0)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d ranks do not make %d equal groups", ranks,
                        groups);
    return MPS_SUCCESS;
}

mps_status mps_mpi_grid_create(mps_context *context, MPI_Comm comm, int groups,
                               mps_mpi_grid *grid) {
    MPS_TRY(mps_comm_check(context, comm));
    int rank = 0, ranks = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    const mps_terms terms = {{{"groups", groups}}};
    MPS_TRY(mps_agree(context, comm, check_grid(context, ranks, groups, grid), &terms));
    const int each = ranks / groups;
    MPS_TRY_MPI(context, MPI_Comm_split(comm, rank / each, rank, &grid->rows));
    return mps_mpi_status(context, MPI_Comm_split(comm, rank % each, rank, &grid->members));
}

void mps_mpi_grid_destroy(mps_mpi_grid *grid) {
    if (!grid)
        return;
    mps_comm_free(&grid->rows);
    mps_comm_free(&grid->members);
}

mps_mpi_run mps_mpi_share(MPI_Comm comm, int64_t count) {
    int rank = 0, ranks = 1;
    if (mps_comm_fault(comm) || count < 0)
        return (mps_mpi_run){0, 0};
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    const int64_t first = mps_part_begin(count, ranks, rank);
    return (mps_mpi_run){first, mps_part_begin(count, ranks, rank + 1) - first};
}

/* Zeros on the host in the shape of `like`, and in double precision. */
static mps_status create_twin(mps_context *context, const mps_vector *like, bool is_complex,
                              mps_vector *twin) {
    const int64_t *extent = like->view.extent;
    const mps_view_spec spec = {.label = "statistics",
                                .dtype = mps_scalar_type(is_complex, true),
                                .rank = 3,
                                .extent = {extent[0], extent[1], extent[2]},
                                .space = MPS_SPACE_HOST};
    return mps_view_create(context, &spec, &twin->view);
}

static int64_t reals_in(const mps_vector *twin) {
    return mps_view_count(&twin->view) * (mps_is_complex(twin->view.dtype) ? 2 : 1);
}

static mps_status sum_twin(mps_context *context, MPI_Comm comm, const mps_vector *twin) {
    double *reals = twin->view.data;
    for (int64_t first = 0; first < reals_in(twin); first += INT_MAX)
        MPS_TRY_MPI(context, MPI_Allreduce(MPI_IN_PLACE, reals + first,
                                           (int)mps_min(INT_MAX, reals_in(twin) - first),
                                           MPI_DOUBLE, MPI_SUM, comm));
    return MPS_SUCCESS;
}

static mps_status check_vector(mps_context *context, const char *name, const mps_vector *vector) {
    mps_vector checked;
    if (!context)
        return MPS_ERROR_ARGUMENT;
    if (!vector || vector->view.rank != 3)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s is not a vector", name);
    return mps_vector_borrow(context, &vector->view, &checked);
}

static mps_status agree_on_twin(mps_context *context, MPI_Comm comm, mps_status status,
                                const mps_vector *twin, mps_term other) {
    const mps_terms terms = {{{"the vector's rows", twin->view.extent[MPS_ROWS]},
                              {"the vector's columns", twin->view.extent[MPS_COLUMNS]},
                              {"the vector's members", twin->view.extent[MPS_MEMBERS]},
                              {"the vector's type", twin->view.dtype},
                              other}};
    return mps_agree(context, comm, status, &terms);
}

mps_status mps_mpi_vector_sum(mps_context *context, MPI_Comm comm, const mps_vector *x) {
    MPS_TRY(mps_comm_check(context, comm));
    mps_vector twin = {0};
    mps_status status = check_vector(context, "x", x);
    if (status == MPS_SUCCESS)
        status = create_twin(context, x, mps_is_complex(x->view.dtype), &twin);
    if (status == MPS_SUCCESS)
        status = mps_vector_copy(context, x, &twin);
    status = agree_on_twin(context, comm, status, &twin, (mps_term){0});
    if (status == MPS_SUCCESS)
        status = sum_twin(context, comm, &twin);
    if (status == MPS_SUCCESS)
        status = mps_agree(context, comm, mps_vector_copy(context, &twin, x), NULL);
    mps_vector_destroy(&twin);
    return status;
}

typedef struct moments {
    mps_context *context;
    int64_t members;                    /* this rank's */
    mps_vector own_mean, mean, squares; /* twins */
    mps_vector results[2];              /* of the core, where it computes */
} moments;

static mps_status take_own_moments(moments *job, const mps_vector *x, const mps_vector *mean,
                                   const mps_vector *variance) {
    mps_context *context = job->context;
    MPS_TRY(check_vector(context, "mean", mean));
    const mps_dtype dtype = mean->view.dtype;
    const int64_t *extent = mean->view.extent;
    if (extent[MPS_MEMBERS] != 1)
        return MPS_FAIL(context, MPS_ERROR_SHAPE, "mean has %" PRId64 " members, not 1",
                        extent[MPS_MEMBERS]);
    MPS_TRY(create_twin(context, mean, mps_is_complex(dtype), &job->own_mean));
    MPS_TRY(create_twin(context, mean, mps_is_complex(dtype), &job->mean));
    MPS_TRY(create_twin(context, mean, false, &job->squares));
    if (!x)
        return MPS_SUCCESS;
    const mps_dtype types[2] = {dtype, mps_scalar_type(false, mps_is_double(dtype))};
    for (int k = 0; k < 2; k++)
        MPS_TRY(mps_vector_create(context, "statistics", types[k], extent[MPS_ROWS],
                                  extent[MPS_COLUMNS], 1, &job->results[k]));
    MPS_TRY(mps_vector_mean(context, x, &job->results[0]));
    job->members = x->view.extent[MPS_MEMBERS];
    if (variance)
        MPS_TRY(mps_vector_variance(context, x, 0, &job->results[1]));
    MPS_TRY(mps_vector_copy(context, &job->results[0], &job->own_mean));
    return mps_vector_copy(context, &job->results[1], &job->squares);
}

/* The squares about the common mean are those about each rank's own, plus its members times the
 * square of the distance between the two. Nothing cancels, so a large mean costs no accuracy. */
static mps_status pool_moments(const moments *job, MPI_Comm comm, int ddof) {
    int64_t all = job->members;
    MPS_TRY_MPI(job->context, MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT64_T, MPI_SUM, comm));
    if (ddof < 0 || ddof >= all)
        return MPS_FAIL(job->context, MPS_ERROR_ARGUMENT,
                        "ddof is %d, but the ranks hold %" PRId64 " members", ddof, all);
    const double *own = job->own_mean.view.data;
    double *mean = job->mean.view.data, *squares = job->squares.view.data;
    const int64_t parts = mps_is_complex(job->mean.view.dtype) ? 2 : 1;
    for (int64_t k = 0; k < reals_in(&job->mean); k++)
        mean[k] = own[k] * ((double)job->members / (double)all);
    MPS_TRY(sum_twin(job->context, comm, &job->mean));
    for (int64_t k = 0; job->members > 0 && k < reals_in(&job->squares); k++) {
        for (int64_t at = parts * k; at < parts * (k + 1); at++)
            squares[k] += (own[at] - mean[at]) * (own[at] - mean[at]);
        squares[k] *= (double)job->members / (double)(all - ddof);
    }
    return sum_twin(job->context, comm, &job->squares);
}

mps_status mps_mpi_vector_moments(mps_context *context, MPI_Comm comm, const mps_vector *x,
                                  int ddof, const mps_vector *mean, const mps_vector *variance) {
    MPS_TRY(mps_comm_check(context, comm));
    moments job = {.context = context};
    mps_status status = take_own_moments(&job, x, mean, variance);
    const mps_term wish = {"ddof, or in asking for the variance", 2 * (int64_t)ddof + !variance};
    status = agree_on_twin(context, comm, status, &job.mean, wish);
    if (status == MPS_SUCCESS) {
        status = pool_moments(&job, comm, ddof);
        if (status == MPS_SUCCESS && variance)
            status = mps_vector_copy(context, &job.squares, variance);
        if (status == MPS_SUCCESS)
            status = mps_vector_copy(context, &job.mean, mean);
        status = mps_agree(context, comm, status, NULL);
    }
    mps_vector *vectors[] = {&job.own_mean, &job.mean, &job.squares, job.results, job.results + 1};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        mps_vector_destroy(vectors[k]);
    return status;
}
