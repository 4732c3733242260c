/* Mixed ensembles whose members are given their styles one by one. */
#include "solve/lu_casts.h"

static int style_in(int64_t member, void *state) {
    return ((const cast *)state)->styles[member];
}

static double rest_in(int64_t member, void *state) {
    return ((const cast *)state)->rests[member];
}

ensemble ensemble_from(cast *who, mps_dtype dtype, int64_t rows, int64_t members, int64_t extras) {
    random_stream stream = {(uint64_t)(rows + extras)};
    return mixed_ensemble(&stream,
                          (mixture){dtype, rows, members, 3, extras, style_in, rest_in, who});
}

cast thirds(void) {
    cast who = {0};
    for (int member = 1; member < MOST_MEMBERS; member += 3)
        who.styles[member] = 1;
    who.styles[5] = 2;
    who.styles[6] = SINGULAR_STYLE;
    return who;
}

static void check_cast(const cast *who, const ensemble *model, const answer *got,
                       const uint8_t *active) {
    for (int64_t member = 0; member < model->members; member++)
        if (active && !active[member])
            CHECK(got->report.status[member] == MPS_MEMBER_SKIPPED && got->x[member].re == 7);
        else if (who->styles[member] == SINGULAR_STYLE)
            CHECK(is_flagged(model, got, member, MPS_MEMBER_SINGULAR));
        else if (who->styles[member] == NAN_STYLE)
            CHECK(is_flagged(model, got, member, MPS_MEMBER_NOT_FINITE));
        else
            CHECK(is_well_solved(model, got, member));
}

void solve_and_check(const cast *who, mps_solver *solver, const ensemble *model, int64_t columns,
                     mps_solve_options options, answer *got) {
    static random_stream stream = {11};
    free_answer(got);
    *got = solve_at_random(&stream, solver, model, columns, options);
    REQUIRE(got->status == MPS_SUCCESS || got->status == MPS_ERROR_UNSOLVED);
    check_cast(who, model, got, options.active);
}
