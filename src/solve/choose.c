/* The choices of "auto": the first method and preconditioner, and the resorts after a failure. */
#include "solve/amg/amg.h"
#include "solve/direct/forecast.h"
#include "solve/kernels/judge.h"

MPS_KERNEL_FAMILY(mps_judge_kernels)

/* A survey reads each entry's mirror, which can cost as much as a solve. So many members go first:
 * more would be more typical, and fewer cheaper. */
enum {
    SAMPLE_MEMBERS = 8
};

/* How many of the members surveyed have each property. */
typedef struct census {
    int64_t members;
    int64_t hermitian;
    int64_t one_signed;    /* of the diagonal: needed for a definite matrix, though not enough */
    int64_t zero_diagonal; /* somewhere */
} census;

static mps_status survey(mps_solver *solver, int64_t first, int64_t members, census *counts) {
    mps_context *context = solver->context;
    mps_judge_job job = {.a.values = mps_crs_part(solver->matrix, first, members).values};
    int32_t *traits = NULL;
    MPS_TRY(mps_solver_rows(solver, MPS_OP_NONE, &job.a.rows));
    MPS_TRY(MPS_TAKE(context, context->space, members, &job.tally.status));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, members, &traits));
    const mps_step shape = {.rows = solver->rows,
                            .members = members,
                            .panel = mps_solver_tile(solver),
                            .all_reduce = solver->all_reduce};
    MPS_TRY(mps_judge_kernels_for(context, solver->dtype)->survey(context, shape, &job));
    MPS_TRY(mps_memory_copy(context, traits, MPS_SPACE_HOST, job.tally.status, context->space,
                            (size_t)members * sizeof *traits));
    const int32_t both_signs = MPS_TRAIT_POSITIVE_DIAGONAL | MPS_TRAIT_NEGATIVE_DIAGONAL;
    *counts = (census){.members = members};
    for (int64_t member = 0; member < members; member++) {
        const bool has_zero = traits[member] & MPS_TRAIT_ZERO_DIAGONAL;
        counts->hermitian += !(traits[member] & MPS_TRAIT_NOT_HERMITIAN);
        counts->one_signed += !has_zero && (traits[member] & both_signs) != both_signs;
        counts->zero_diagonal += has_zero;
    }
    return MPS_SUCCESS;
}

/* Only CG needs something of every member, so a sample from the middle that rules it out will do.
 */
static mps_status take_census(mps_solver *solver, census *counts) {
    const int64_t first = solver->members / 2 / SAMPLE_MEMBERS * SAMPLE_MEMBERS;
    if (solver->members >= 2 * SAMPLE_MEMBERS) {
        MPS_TRY(survey(solver, first, SAMPLE_MEMBERS, counts));
        if (counts->hermitian < counts->members)
            return MPS_SUCCESS;
    }
    return survey(solver, 0, solver->members, counts);
}

/* CG notices an indefinite member at once, but may run long on one that is not Hermitian. So that
 * much is asked of all members, and the rest only of most. */
static bool looks_definite(const census *counts) {
    return counts->hermitian == counts->members && 2 * counts->one_signed > counts->members;
}

static bool lacks_diagonal(const census *counts) {
    return 2 * counts->zero_diagonal > counts->members;
}

static mps_method choose_krylov(const census *counts) {
    if (looks_definite(counts))
        return MPS_METHOD_CG;
    return lacks_diagonal(counts) ? MPS_METHOD_GMRES : MPS_METHOD_BICGSTAB;
}

static mps_status prefer_multigrid(mps_solver *solver, mps_choice *choice) {
    if (choice->method != MPS_METHOD_CG || choice->precond != MPS_PRECOND_AUTO || !solver->matrix ||
        solver->options.schedule == MPS_SCHEDULE_RESIDENT)
        return MPS_SUCCESS;
    bool suits = false;
    MPS_TRY(mps_amg_suits(solver, &suits));
    choice->precond = suits ? MPS_PRECOND_AMG : MPS_PRECOND_AUTO;
    return MPS_SUCCESS;
}

/* All processes must choose alike, so they go by the form alone, and not by their own rows. */
static mps_choice choose_in_common(const mps_solver *solver, mps_choice choice) {
    const mps_crs *block = solver->matrix;
    const bool is_hermitian = block && mps_form_is_halved(block->form) &&
                              (block->form == MPS_FORM_HERMITIAN || !mps_is_complex(block->dtype));
    if (choice.method == MPS_METHOD_AUTO)
        choice.method = is_hermitian ? MPS_METHOD_CG : MPS_METHOD_BICGSTAB;
    if (choice.precond == MPS_PRECOND_AUTO)
        choice.precond = block ? MPS_PRECOND_JACOBI : MPS_PRECOND_NONE;
    return choice;
}

mps_status mps_solver_choose(mps_solver *solver) {
    mps_choice choice = {solver->options.method, solver->options.precond};
    if (solver->all_reduce)
        return mps_solver_install(solver, choose_in_common(solver, choice));
    if (solver->needs_lu)
        return mps_solver_install(solver, (mps_choice){MPS_METHOD_LU, MPS_PRECOND_NONE});
    solver->patience = 0;
    /* A user's map need be neither Hermitian nor, as a preconditioner, the same every time. */
    if (choice.method == MPS_METHOD_AUTO &&
        (solver->product.apply || choice.precond == MPS_PRECOND_CALLBACK))
        choice.method = MPS_METHOD_GMRES;
    if (choice.method == MPS_METHOD_AUTO) {
        census counts;
        MPS_TRY(take_census(solver, &counts));
        choice.method = solver->iterative = choose_krylov(&counts);
        MPS_TRY(prefer_multigrid(solver, &choice));
        bool is_direct = false;
        if (choice.precond == MPS_PRECOND_AUTO && solver->options.schedule == MPS_SCHEDULE_AUTO)
            MPS_TRY(mps_lu_install_if_cheaper(solver, lacks_diagonal(&counts), &is_direct));
        if (is_direct)
            return MPS_SUCCESS;
    } else {
        MPS_TRY(prefer_multigrid(solver, &choice));
    }
    if (choice.precond == MPS_PRECOND_AUTO)
        choice.precond = solver->matrix ? MPS_PRECOND_JACOBI : MPS_PRECOND_NONE;
    return mps_solver_install(solver, choice);
}

/* Where LU has cut a Krylov method short or taken its place, that still gets its full turn, since
 * it can solve a singular system that has solutions. */
bool mps_solver_next_resort(const mps_solver *solver, int step, mps_choice *next) {
    const mps_method first = solver->choice.method;
    const bool is_hasty = first == MPS_METHOD_LU ? solver->needs_lu : solver->patience > 0;
    mps_method resorts[3];
    int count = 0;
    if (is_hasty && first != MPS_METHOD_LU)
        resorts[count++] = MPS_METHOD_LU;
    if (is_hasty)
        resorts[count++] = solver->iterative;
    const mps_method last = is_hasty ? solver->iterative : first;
    if (last != MPS_METHOD_GMRES && last != MPS_METHOD_LU)
        resorts[count++] = MPS_METHOD_GMRES;
    if (!is_hasty && first != MPS_METHOD_LU && step == count && mps_lu_can_be_last_resort(solver))
        resorts[count++] = MPS_METHOD_LU;
    if (step >= count)
        return false;
    const bool is_direct = resorts[step] == MPS_METHOD_LU;
    *next = (mps_choice){resorts[step], is_direct ? MPS_PRECOND_NONE : solver->options.precond};
    return true;
}

void mps_solver_learn(mps_solver *solver, const mps_solve_report *report) {
    const int64_t systems = report->columns * report->members;
    int64_t by_lu = 0;
    for (int64_t system = 0; system < systems; system++)
        by_lu += report->methods[system] == MPS_METHOD_LU &&
                 mps_member_is_solved(report->status[system]);
    solver->is_chosen = false; /* new values may suit another choice */
    const bool may_switch = (solver->needs_lu || report->method != MPS_METHOD_LU) &&
                            solver->options.precond == MPS_PRECOND_AUTO &&
                            solver->options.schedule == MPS_SCHEDULE_AUTO;
    if (may_switch && solver->needs_lu != (2 * by_lu > systems)) {
        solver->needs_lu = !solver->needs_lu;
        solver->is_refreshed = false;
    }
}
