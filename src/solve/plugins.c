/* The tables of methods and preconditioners. */
#include "solve/krylov/methods.h"
#include "solve/solver.h"

#define DECLARE(name, constant, has_basis) extern const mps_plugin mps_##name;
MPS_KRYLOV_METHODS(DECLARE)
extern const mps_plugin mps_jacobi, mps_block_jacobi, mps_chebyshev, mps_amg;
extern const mps_plugin mps_lu_method, mps_ilu0;

static const mps_plugin identity = {.name = "none"};

static mps_status call_back(mps_solver *solver, void *state, const mps_application *application) {
    (void)state;
    return mps_linear_map_apply(solver->context, "preconditioner", solver->options.preconditioner,
                                application->op, application->first, &application->r,
                                &application->z);
}

static const mps_plugin callback = {.name = "callback", .apply = call_back};

#define PLACE(name, constant, has_basis) [constant] = &mps_##name,
static const mps_plugin *const methods[] = {[MPS_METHOD_LU] = &mps_lu_method,
                                            MPS_KRYLOV_METHODS(PLACE)};

static const mps_plugin *const preconds[] = {
    [MPS_PRECOND_NONE] = &identity,
    [MPS_PRECOND_JACOBI] = &mps_jacobi,
    [MPS_PRECOND_BLOCK_JACOBI] = &mps_block_jacobi,
    [MPS_PRECOND_CHEBYSHEV] = &mps_chebyshev,
    [MPS_PRECOND_AMG] = &mps_amg,
    [MPS_PRECOND_CALLBACK] = &callback,
    [MPS_PRECOND_ILU0] = &mps_ilu0,
};

#define ROW_OF(table, index)                                                                       \
    ((size_t)(index) < sizeof(table) / sizeof((table)[0]) ? (table)[index] : NULL)

const mps_plugin *mps_method_plugin(mps_method method) {
    return ROW_OF(methods, method);
}

const mps_plugin *mps_precond_plugin(mps_precond precond) {
    return ROW_OF(preconds, precond);
}

static const char *name_of(const mps_plugin *plugin) {
    return plugin ? plugin->name : NULL;
}

const char *mps_method_name(mps_method method) {
    return method == MPS_METHOD_AUTO ? "auto" : name_of(mps_method_plugin(method));
}

const char *mps_precond_name(mps_precond precond) {
    return precond == MPS_PRECOND_AUTO ? "auto" : name_of(mps_precond_plugin(precond));
}

const char *mps_member_status_name(mps_member_status status) {
    static const char *const names[] = {"converged", "rounding_limit", "iteration_limit",
                                        "breakdown", "singular",       "not_finite",
                                        "skipped"};
    return ROW_OF(names, status);
}
