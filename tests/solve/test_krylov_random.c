/* Seeded random ensembles in every type, form and shape. solve_with holds each outcome to the
 * contracts; the cases here say who must be solved. */
#include "solve/problems.h"
#include <math.h>
#include <stdlib.h>

#define PICK(stream, ...)                                                                          \
    ((const int[]){__VA_ARGS__}[random_integer(stream, 0, COUNT_OF(((int[]){__VA_ARGS__})) - 1)])

typedef enum temper {
    EASY,
    HARD,
    SINGULAR,
    POISONED,
    TEMPERS
} temper;

/* The singular member has a row of zeros, and a b that does not fit it. */
static void spoil(random_stream *stream, problem *p, int64_t member, temper how) {
    const int64_t row = random_integer(stream, 0, p->pattern.rows - 1);
    for (int64_t entry = 0; entry < p->pattern.count; entry++) {
        mps_complex128 *value = &p->values[entry * p->members + member];
        if (how == SINGULAR && p->pattern.at[entry].row == row)
            *value = (mps_complex128){0, 0};
        if (how == POISONED && entry == row)
            value->re = member % 2 ? NAN : INFINITY;
    }
    p->b[row * p->members + member].re = 1;
}

static mps_solver_options random_options(random_stream *stream) {
    mps_solver_options options = {
        .method = (mps_method)random_integer(stream, MPS_METHOD_AUTO, MPS_METHOD_GMRES),
        .precond = (mps_precond)random_integer(stream, MPS_PRECOND_AUTO, MPS_PRECOND_CHEBYSHEV),
        .schedule = PICK(stream, MPS_SCHEDULE_AUTO, MPS_SCHEDULE_WIDE),
        .max_iterations = 60,
        .restart = PICK(stream, 3, 8),
        .block_size = PICK(stream, 1, 3, 32),
        .workspace_bytes = PICK(stream, 0, 1)};
    return options;
}

static bool needs_definite(const mps_solver_options *options) {
    return options->method == MPS_METHOD_CG || options->precond == MPS_PRECOND_CHEBYSHEV;
}

static void mixed_members_keep_the_contracts(void) {
    random_stream stream = {6};
    for (int isa = 0; next_isa(&isa);)
        for (int trial = 0; trial < (on_gpu() ? 80 : 150); trial++) {
            const mps_solver_options options = random_options(&stream);
            const int members = PICK(&stream, 1, 3, 12, 33, 70);
            problem p = blank_problem(
                scalar_types[trial % 4],
                symmetric_triplets(&stream, PICK(&stream, 1, 5, 20, 47), PICK(&stream, 2, 8)),
                members);
            describe_case("trial %d: %s, %s", trial, mps_method_name(options.method),
                          mps_precond_name(options.precond));
            const bool is_hermitian = needs_definite(&options) || trial % 3 == 0;
            temper tempers[70];
            for (int member = 0; member < members; member++) {
                tempers[member] = (temper)random_integer(&stream, EASY, TEMPERS - 1);
                fill_member(&stream, &p, member, is_hermitian, tempers[member] == HARD ? 0.3 : 3);
                spoil(&stream, &p, member, tempers[member]);
            }
            answer found = solve_problem(&p, options);
            for (int member = 0; member < members; member++) {
                const int32_t status = found.report.status[member];
                CHECK(tempers[member] != EASY || status == MPS_MEMBER_CONVERGED);
                CHECK(tempers[member] != SINGULAR || !mps_member_is_solved(status));
                CHECK(tempers[member] != POISONED || status == MPS_MEMBER_NOT_FINITE);
            }
            free_answer(&found);
            free_problem(&p);
        }
}

/* Replaces the general matrix by another way to hold a like one. */
static void change_form(problem *p, int form, mps_view *lent) {
    mps_crs *general = p->matrix;
    const mps_crs_info info = mps_crs_get_info(general);
    mps_crs_options options = {.dtype = p->dtype, .form = MPS_FORM_HERMITIAN};
    if (form == 1 || form == 2) {
        options.float_storage = form == 2;
        OK(mps_crs_convert(general, &options, &p->matrix));
    } else if (form == 3) {
        mps_complex128 *theta = calloc(p->members * p->members, sizeof *theta);
        for (int64_t member = 0; member < p->members; member++)
            theta[member].re = theta[member * p->members + member].re = 0.5;
        mps_vector typed = vector_of(p->dtype, p->members, 1, p->members, theta);
        mps_view coefficients;
        OK(mps_view_select(context, &typed.view, MPS_COLUMNS, 0, &coefficients));
        OK(mps_crs_create_affine(general, &coefficients, &p->matrix));
        mps_vector_destroy(&typed);
        free(theta);
    } else if (form == 4) {
        const mps_view_spec spec = {
            .dtype = p->dtype, .rank = 2, .extent = {info.entries, p->members}};
        OK(mps_view_create(context, &spec, lent));
        OK(mps_crs_get_members(general, 0, lent));
        OK(mps_crs_borrow(info.graph, lent, &p->matrix));
    } else if (form == 5 && p->members > 3) {
        p->members -= 3;
        OK(mps_crs_range(general, 3, p->members, &p->matrix));
    } else {
        return;
    }
    mps_crs_destroy(general);
}

static void every_form_and_op_is_solved(void) {
    random_stream stream = {7};
    for (int isa = 0; next_isa(&isa);)
        for (int trial = 0; trial < (on_gpu() ? 144 : 240); trial++) {
            mps_solver_options options = random_options(&stream);
            options.max_iterations = 0;
            const int form = trial / 4 % 6;
            const bool is_hermitian = needs_definite(&options) || form == 1 || form == 2;
            problem p = dominant_problem(&stream, scalar_types[trial % 4],
                                         symmetric_triplets(&stream, PICK(&stream, 6, 40), 4),
                                         PICK(&stream, 1, 1, 7, 53), is_hermitian);
            mps_view lent = {0};
            make_matrix(&p);
            change_form(&p, form, &lent);
            widen_b(&stream, &p, PICK(&stream, 1, 1, 3),
                    p.members == 1 ? PICK(&stream, 1, 19) : p.members);
            uint8_t active[53];
            for (int64_t member = 0; member < p.systems; member++)
                active[member] = (uint8_t)PICK(&stream, 0, 1, 255);
            const mps_solve_options how = {.op = (mps_op)random_integer(&stream, 0, 2),
                                           .has_guess = PICK(&stream, 0, 1),
                                           .active = PICK(&stream, 0, 1) ? active : NULL};
            describe_case("trial %d: %s, %s, op %d", trial, mps_method_name(options.method),
                          mps_precond_name(options.precond), how.op);
            mps_complex128 *guess =
                random_scalars(&stream, p.dtype, p.pattern.rows * p.columns * p.systems);
            mps_solver *solver = NULL;
            OK(mps_solver_create(p.matrix, &options, &solver));
            answer found = solve_with(solver, &p, &options, how, guess);
            CHECK(found.status == MPS_SUCCESS && found.report.retried == 0);
            mps_solver_destroy(solver);
            free(guess);
            free_answer(&found);
            free_problem(&p);
            mps_view_destroy(&lent);
        }
}

/* Rows of exactly 2 reach + 1 entries, and with `has_arrow` a full first row and column. */
static triplets band_triplets(int64_t rows, int64_t reach, bool has_arrow) {
    triplets pattern = {.rows = rows, .columns = rows};
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t k = -reach; k <= reach; k++)
            add_triplet(&pattern, row, (row + k + rows) % rows);
        add_triplet(&pattern, has_arrow ? 0 : row, row);
        add_triplet(&pattern, row, has_arrow ? 0 : row);
    }
    return pattern;
}

/* The shapes lie on both sides of the limits of a GPU's registers and shared memory. A wrong
 * product inside a round would be mended by further rounds, so the iterations are compared too. */
static void the_schedules_take_the_same_iterations(void) {
    static const struct {
        int rows, reach;
        bool has_arrow;
    } shapes[] = {{10, 2, false},   {33, 4, false},   {54, 13, false},  {256, 15, false},
                  {257, 5, false},  {512, 4, false},  {1024, 4, false}, {1025, 4, false},
                  {130, 60, false}, {300, 1, true},   {1600, 14, true}, {32, 15, false},
                  {64, 7, false},   {512, 15, false}, {513, 8, false},  {7400, 1, false}};
    random_stream stream = {8};
    for (int trial = 0; trial < 4 * COUNT_OF(shapes); trial++) {
        const int shape = trial / 4;
        problem p = dominant_problem(
            &stream, scalar_types[trial % 4],
            band_triplets(shapes[shape].rows, shapes[shape].reach, shapes[shape].has_arrow), 5,
            true);
        mps_solver_options options = {0};
        answer found[2];
        for (int krylov = 0; next_krylov(&krylov, &options);) {
            found[krylov % 2] = solve_problem(&p, options);
            CHECK(found[krylov % 2].status == MPS_SUCCESS);
            if (krylov % 2)
                continue;
            for (int member = 0; member < 5; member++)
                CHECK(abs(found[0].report.iterations[member] -
                          found[1].report.iterations[member]) <= 1);
            free_answer(&found[0]);
            free_answer(&found[1]);
        }
        free_problem(&p);
    }
}

/* A large or lone member fills the host's lanes with its rows: by diagonals, by gathers, or sorted
 * by length. The arrow's first slice gathers among diagonals. */
static void rows_in_the_lanes_take_the_same_iterations(void) {
    random_stream stream = {11};
    for (int isa = 0; next_isa(&isa);)
        for (int trial = 0; trial < 36; trial++) {
            const int rows = PICK(&stream, 17, 64, 203, 901);
            const triplets pattern = trial % 3 == 2 ? symmetric_triplets(&stream, rows, 6)
                                                    : band_triplets(rows, 2, trial % 3);
            problem p = dominant_problem(&stream, scalar_types[trial % 4], pattern,
                                         PICK(&stream, 1, 2, 3, 19), false);
            const mps_solve_options how = {.op = (mps_op)(trial / 12)};
            mps_solver_options options = {.method =
                                              PICK(&stream, MPS_METHOD_BICGSTAB, MPS_METHOD_GMRES),
                                          .precond = MPS_PRECOND_JACOBI};
            describe_case("instruction set %d, trial %d", isa, trial);
            make_matrix(&p);
            answer found[2];
            for (int resides = 0; resides < 2; resides++) {
                mps_solver *solver = NULL;
                options.schedule = resides ? MPS_SCHEDULE_RESIDENT : MPS_SCHEDULE_WIDE;
                OK(mps_solver_create(p.matrix, &options, &solver));
                found[resides] = solve_with(solver, &p, &options, how, NULL);
                CHECK(found[resides].status == MPS_SUCCESS);
                mps_solver_destroy(solver);
            }
            for (int member = 0; member < p.members; member++)
                CHECK(abs(found[0].report.iterations[member] -
                          found[1].report.iterations[member]) <= 1);
            free_answer(&found[0]);
            free_answer(&found[1]);
            free_problem(&p);
        }
}

/* The host regroups members of unlike difficulty, in ways that depend on the threads. */
static void a_member_does_not_depend_on_its_neighbours(void) {
    random_stream stream = {10};
    for (int type = 0; type < 4; type++) {
        problem p = blank_problem(scalar_types[type], band_triplets(30, 1, false), 200);
        for (int member = 0; member < 200; member++)
            fill_member(&stream, &p, member, true, PICK(&stream, 1, 2, 1000));
        mps_solver_options options = {.method = MPS_METHOD_CG, .schedule = MPS_SCHEDULE_RESIDENT};
        OK(mps_context_set_threads(context, 1));
        answer together = solve_problem(&p, options);
        options.workspace_bytes = 1; /* a tile at a time */
        answer apart = solve_problem(&p, options);
        CHECK(together.status == MPS_SUCCESS && all_close(together.x, apart.x, 30 * p.members, 0));
        free_answer(&together);
        free_answer(&apart);
        free_problem(&p);
    }
}

static void many_members_give_the_same_bits_twice(void) {
    random_stream stream = {9};
    problem p =
        dominant_problem(&stream, MPS_FLOAT64, symmetric_triplets(&stream, 3, 2), 70001, true);
    mps_solver_options options = {0};
    for (int krylov = 0; next_krylov(&krylov, &options);) {
        answer first = solve_problem(&p, options), second = solve_problem(&p, options);
        CHECK(first.status == MPS_SUCCESS && all_close(first.x, second.x, 3 * p.members, 0));
        free_answer(&first);
        free_answer(&second);
    }
    free_problem(&p);
}

const test_case test_cases[] = {TEST_CASE(mixed_members_keep_the_contracts),
                                TEST_CASE(every_form_and_op_is_solved),
                                TEST_CASE(the_schedules_take_the_same_iterations),
                                TEST_CASE(rows_in_the_lanes_take_the_same_iterations),
                                TEST_CASE(a_member_does_not_depend_on_its_neighbours),
                                TEST_CASE(many_members_give_the_same_bits_twice),
                                TEST_END};
