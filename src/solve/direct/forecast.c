/* What "auto" asks of LU before it commits to it. The answers come from the ordering alone. */
#include "solve/direct/forecast.h"
#include "solve/direct/lu.h"
#include <math.h>

/* Work is counted in entries of a sparse product. */
enum {
    /* An entry of the factors is loaded, updated, stored, and read again for the substitution. */
    WORK_PER_ENTRY = 3,
    /* Heavy fill runs in registers, so many products to the unit. */
    PRODUCTS_PER_WORK = 3,
    /* A Krylov method takes about so many products on an easy matrix, each with so much more work
     * for each row. */
    KRYLOV_PRODUCTS = 20,
    KRYLOV_WORK_PER_ROW = 4,
    /* With so many members, a GPU's Krylov methods run on the chip, so many times faster. */
    RESIDENT_MEMBERS = 1024,
    RESIDENT_GAIN = 2,
    /* One that has cost so many factorisations gives way to LU, which has its analysis to pay for
     * too. Short solves cost little, and are left to finish. */
    PATIENT_FACTORISATIONS = 30,
    LEAST_PATIENCE = 300,
    /* A large pattern is worth ordering only if it is as thin as a network's. */
    SMALL_ENTRIES = 200000,
    THIN_ENTRIES_PER_ROW = 4
};

/* About half a minute of KLU, which is as long as a last resort may take unasked. */
static const double MOST_PRODUCTS = 3e10;

static bool fits(const mps_solver *solver, mps_lu_forecast forecast) {
    return forecast.products <= MOST_PRODUCTS && mps_lu_can_analyse(forecast) &&
           forecast.entries * (double)mps_dtype_size(solver->dtype) <=
               mps_lu_available_bytes(solver) / 2;
}

static bool is_possible(const mps_solver *solver) {
    return mps_pivoting_is_built() && !solver->product.apply;
}

mps_status mps_lu_install_if_cheaper(mps_solver *solver, bool lacks_diagonal, bool *is_installed) {
    *is_installed = false;
    if (!is_possible(solver))
        return MPS_SUCCESS;
    const int64_t entries = solver->matrix->graph->host.entries;
    if (!lacks_diagonal && entries > mps_max(SMALL_ENTRIES, THIN_ENTRIES_PER_ROW * solver->rows))
        return MPS_SUCCESS;
    MPS_TRY(mps_solver_install(solver, (mps_choice){MPS_METHOD_LU, MPS_PRECOND_NONE}));
    const mps_lu_forecast lu = mps_pivoting_forecast(((mps_lu *)solver->method.state)->pivoting);
    if (!fits(solver, lu) || lu.is_singular)
        return MPS_SUCCESS;
    double product = (double)(entries + KRYLOV_WORK_PER_ROW * solver->rows);
    if (mps_on_gpu(solver->context) && solver->members >= RESIDENT_MEMBERS)
        product /= RESIDENT_GAIN;
    const double work = WORK_PER_ENTRY * lu.entries + lu.products / PRODUCTS_PER_WORK;
    /* Without a diagonal to scale by, a Krylov method may well take a step for each row. */
    *is_installed =
        work <= product * (double)mps_max(KRYLOV_PRODUCTS, lacks_diagonal ? solver->rows : 0);
    solver->patience = (int64_t)fmax(LEAST_PATIENCE, PATIENT_FACTORISATIONS * work / product);
    return MPS_SUCCESS;
}

bool mps_lu_can_be_last_resort(const mps_solver *solver) {
    mps_pivoting *pivoting = NULL;
    if (!is_possible(solver) ||
        mps_pivoting_create(solver->matrix->graph, &pivoting) != MPS_SUCCESS)
        return false;
    const bool can = fits(solver, mps_pivoting_forecast(pivoting));
    mps_pivoting_destroy(pivoting);
    return can;
}
