/* The inside of a solver, and how a method or a preconditioner plugs into it: one mps_plugin, with
 * a row in plugins.c. The choices of "auto" are in choose.c. */
#ifndef MPS_SOLVE_SOLVER_H
#define MPS_SOLVE_SOLVER_H

#include "crs/crs.h"
#include "solve/task.h"
#include <mpsparse/distribution.h>

/* z = op(M)^-1 r on members [first, first + the members of r). The vectors do not overlap, and
 * have members innermost but any row stride. They have several columns only if the solver has one
 * member. Systems whose status is not MPS_RUNNING may hold anything, and may be skipped. */
typedef struct mps_application {
    mps_op op;
    int64_t first;
    mps_vector r, z;
    const int32_t *status; /* [column][member], where the context computes; NULL if all run */
} mps_application;

/* Any hook but the one that defines its kind may be NULL. Hooks may take from the workspace, which
 * their callers rewind. */
typedef struct mps_plugin {
    const char *name;
    bool needs_matrix; /* a method then refuses an operator; a preconditioner, one with no matrix */

    /* Once, in the first solve. The values are there to look at. `destroy` follows even a failure,
     * if `*state` was set. */
    mps_status (*analyse)(mps_solver *solver, void **state);
    /* After `analyse`, and whenever the values may have changed. A member that cannot be served
     * gets its status in solver->faults, and is then not solved. */
    mps_status (*refresh)(mps_solver *solver, void *state);
    void (*destroy)(mps_context *context, void *state);

    /* A method: takes the task's running systems to a verdict, through mps_task_judge. */
    mps_status (*solve)(const mps_task *task, void *state);
    bool is_direct; /* and so takes no preconditioner */

    /* A preconditioner. */
    mps_status (*apply)(mps_solver *solver, void *state, const mps_application *application);
    bool reads_current_values; /* as it is applied, so an old refresh would not match them */
    /* Hears how each solve on refreshed values went. Returns true to ask for a further refresh, as
     * the analysis has gone stale; a solve with failures is then run again. */
    bool (*review)(void *state, const mps_solve_report *report);
    /* A diagonal one gives this instead, and the Krylov steps multiply by it as they go: the
     * inverse, as rows x 1 x members. With neither hook, it is the identity. */
    const mps_vector *(*diagonal)(const void *state);
} mps_plugin;

typedef struct mps_part {
    const mps_plugin *plugin;
    void *state;
} mps_part;

typedef struct mps_choice {
    mps_method method;
    mps_precond precond;
} mps_choice;

/* The rows of op(A): item i is entry entries[i] of the matrix, or entry i if that is NULL. */
typedef struct mps_rows {
    const int64_t *offsets;
    const int32_t *columns, *entries;
} mps_rows;

struct mps_solver {
    mps_context *context;
    mps_solver_options options; /* checked, with the defaults filled in; AUTO stays AUTO */
    mps_view near_null_space;   /* what options.amg points to */
    mps_dtype dtype;
    int64_t rows, members;
    mps_crs *matrix;                  /* NULL for an operator with no approximation */
    mps_linear_map product;           /* if set, this is the operator rather than the matrix */
    const mps_all_reduce *all_reduce; /* joins every sum over rows with other processes' */
    mps_all_reduce joining;           /* what that points to, once the solver is ... */
    mps_distribution distribution;    /* ... one of several */

    mps_choice choice; /* what is installed */
    mps_part method, precond;
    bool is_chosen, is_refreshed;
    bool has_broken_down; /* some member has, since the last refresh */
    bool needs_lu;        /* most members have gone on to it under "auto" */
    mps_method iterative; /* the Krylov method that "auto" chose last */
    int64_t patience;     /* if set, the iterations after which "auto" turns to LU */
    uint64_t version;     /* of the values at the last refresh */
    /* One a member, where the context computes: 0, or the mps_member_status of a failed refresh.
     * Zeroed before each. */
    int32_t *faults;

    mps_rows transposed; /* made on first use */
    struct mps_records *records;
    mps_room joined;              /* the arrays of a report that was made group by group */
    mps_solver_schedule schedule; /* that the latest solve used */
    bool is_cancelled;
    int64_t systems_before, systems_after; /* the group in hand, if the solve goes by groups */
    double monitored_at;                   /* when this solve began, or last called the monitor */
    /* Of A and its transpose, for the resident schedule on a GPU and on the host. */
    struct mps_jagged *jagged[2];
    struct mps_sliced *sliced[2];
};

MPS_BEGIN_C

/* Checks an option that counts something, for which 0 means the default. */
mps_status mps_check_option(mps_context *context, const char *name, int64_t count, int64_t most);

/* NULL for AUTO, and past the last value. */
const mps_plugin *mps_method_plugin(mps_method method);
const mps_plugin *mps_precond_plugin(mps_precond precond);

/* Replaces the method and the preconditioner, and analyses for them. A part that stays the same
 * keeps its state, so "auto" can install a candidate, ask it for its predicted work, and move on.
 */
mps_status mps_solver_install(mps_solver *solver, mps_choice choice);

/* Installs what the options ask for, deciding whatever they leave to "auto". */
mps_status mps_solver_choose(mps_solver *solver);

/* What "auto" tries in turn on the members that failed; false if nothing is left. They are gathered
 * into an ensemble with a solver of its own. One that is refused for its size is passed over. */
bool mps_solver_next_resort(const mps_solver *solver, int step, mps_choice *next);

/* Tells "auto" how a solve in which members failed at first has ended. */
void mps_solver_learn(mps_solver *solver, const mps_solve_report *report);

/* Chooses, analyses and refreshes as far as need be. With `keeps`, an old refresh will do. */
mps_status mps_solver_prepare(mps_solver *solver, bool keeps, bool *is_stale);

/* Calls a user's map, and makes sure that a failure has a message. */
mps_status mps_linear_map_apply(mps_context *context, const char *name, mps_linear_map map,
                                mps_op op, int64_t first, const mps_vector *x, const mps_vector *y);

/* Gives each of a few small numbers its largest value in any of the solver's processes. */
mps_status mps_solver_agree(mps_solver *solver, int32_t *values, mps_space space, int64_t count);

/* A distributed solver's product of moduli. A NULL x stands for ones, taken from the workspace. */
mps_status mps_solver_measure_rows(mps_solver *solver, mps_op op, mps_join join, int64_t first,
                                   const mps_vector *x, const mps_vector *y);

/* The rows of op(A), where the context computes. */
mps_status mps_solver_rows(mps_solver *solver, mps_op op, mps_rows *rows);

/* y = op(A) x on members [first, first + the members of x), by the matrix or the user's product. */
mps_status mps_solver_multiply(mps_solver *solver, mps_op op, int64_t first, const mps_vector *x,
                               const mps_vector *y);

/* Takes the task's running systems to a verdict by a Krylov method, under the wide schedule. A
 * direct method can pass its factors of older values as the preconditioner. */
mps_status mps_krylov_solve(const mps_task *task, mps_method method, mps_part precond);

MPS_END_C

#endif
