/* Lays out a solver's tally and report. What the report shows comes first, to cross in one copy. */
#include "solve/records.h"

enum {
    SHOWN_BYTES = sizeof(double) + 2 * sizeof(int32_t),
    TALLY_BYTES = SHOWN_BYTES + 5 * sizeof(double)
};

static void release_arrays(mps_context *context, mps_records *records) {
    mps_memory_free(context, records->device);
    mps_memory_free(context, records->host);
    *records = (mps_records){0};
}

mps_status mps_records_reserve(mps_solver *solver, int64_t columns, int64_t members) {
    mps_context *context = solver->context;
    if (!solver->records)
        MPS_TRY(MPS_ALLOCATE_ZEROED(context, "solver", MPS_SPACE_HOST, 1, &solver->records));
    mps_records *records = solver->records;
    const int64_t systems = columns * members;
    const int64_t mirrored = mps_on_gpu(context) ? SHOWN_BYTES : 0;
    if (systems > records->capacity || !records->host) {
        release_arrays(context, records);
        MPS_TRY(mps_memory_allocate(context, "solver tally", MPS_SPACE_DEFAULT, systems,
                                    TALLY_BYTES, &records->device));
        MPS_TRY(mps_memory_allocate(context, "solver report", MPS_SPACE_PINNED, systems,
                                    (size_t)mirrored + 2 * sizeof(int32_t), &records->host));
        records->capacity = systems;
    }
    double *const doubles = records->device;
    int32_t *const integers = (int32_t *)(doubles + systems);
    records->tally = (mps_tally){.pitch = members,
                                 .residual = doubles,
                                 .status = integers,
                                 .iterations = integers + systems,
                                 .b_size = doubles + 2 * systems,
                                 .x_size = doubles + 3 * systems,
                                 .r_size = doubles + 4 * systems,
                                 .reduction = doubles + 5 * systems,
                                 .backward_error = doubles + 6 * systems};
    records->residual = mirrored ? records->host : records->device;
    records->status = (int32_t *)(records->residual + systems);
    records->iterations = records->status + systems;
    records->methods = (int32_t *)((char *)records->host + systems * mirrored);
    records->pivots = records->methods + systems;
    return MPS_SUCCESS;
}

mps_status mps_records_fetch(mps_solver *solver, int64_t systems) {
    if (!mps_on_gpu(solver->context))
        return MPS_SUCCESS;
    return mps_memory_copy(solver->context, solver->records->host, MPS_SPACE_PINNED,
                           solver->records->device, MPS_SPACE_DEVICE,
                           (size_t)systems * SHOWN_BYTES);
}

void mps_records_destroy(mps_context *context, mps_records *records) {
    if (records)
        release_arrays(context, records);
    mps_memory_free(context, records);
}
