/* What the host's threads share under the resident schedule. */
#ifndef MPS_SOLVE_KRYLOV_KERNELS_RESIDENT_JOB_H
#define MPS_SOLVE_KRYLOV_KERNELS_RESIDENT_JOB_H

#include "solve/krylov/kernels/lane_tally.h"
#include "solve/krylov/kernels/pack_schedule.h"
#include "solve/krylov/sliced.h"

typedef struct resident_job {
    const mps_round *round;
    const mps_entries *a;
    const mps_sliced *sliced; /* NULL if the lanes of a pack are members */
    int64_t lines, items;     /* of the matrix in packs */
    int copies;               /* of the system that a thread holds at once */
    int64_t claim, *claimed;  /* in lanes */
    mps_watch *watch;
    pack *scratch;
} resident_job;

/* An odd number of packs, so that the vectors' lines do not meet in one cache set. Each vector is
 * followed by a pack of zeros, and so is whatever comes before it: a diagonal may overhang. */
static int64_t pitch_of(int64_t lines) {
    return (lines + 8) | 1;
}

/* A copy of the system is these vectors and then the values. */
enum {
    COPY_X,
    COPY_B,
    COPY_DIAGONAL,
    COPY_VALUES
};

static int64_t copy_packs(int64_t lines, int64_t items) {
    return (COPY_VALUES * pitch_of(lines) + items + 1) | 1;
}

/* A thread's scratch is the table, a pack of zeros, the vectors and the copies. */
static int64_t scratch_packs(const mps_round *round, int64_t lines, int64_t items, int copies) {
    return mps_round_table(round) + 1 +
           (MPS_KRYLOV_SLOTS + mps_round_basis(round, false)) * pitch_of(lines) +
           copies * copy_packs(lines, items);
}

/* The lanes of a pack, counted from `first`. */
typedef struct selection {
    int64_t first;
    const int32_t *lanes;
    int count;
    bool is_run; /* they are 0, 1, ... */
} selection;

KERNEL_INLINE pack *part_of(const schedule *s, pack *copy, int part) {
    return copy + part * s->pitch;
}

static bool any_is_open(const mps_round *round, selection chosen) {
    bool is_open = false;
    for (int lane = 0; lane < chosen.count; lane++)
        is_open |= round->tally.status[chosen.first + chosen.lanes[lane]] == MPS_RUNNING;
    return is_open;
}

/* Solves the chosen systems in a copy of them, with a tally of its own. */
static void solve_copy(schedule *s, const resident_job *job, selection chosen, pack *copy) {
    lane_tally own;
    mps_round round = *job->round;
    round.tally = tally_in(&own);
    for (int lane = 0; lane < chosen.count; lane++)
        copy_system(&round.tally, lane, &job->round->tally, chosen.first + chosen.lanes[lane]);
    s->a.values = part_of(s, copy, COPY_VALUES);
    s->slots[W] = part_of(s, copy, COPY_DIAGONAL);
    for (int64_t line = 0; line < job->lines && (!round.diagonal.data || round.conjugates); line++)
        s->slots[W][line] = round.diagonal.data ? pack_conj(s->slots[W][line]) : pack_real(1);
    solve_pack(s, round, chosen.count, part_of(s, copy, COPY_B), part_of(s, copy, COPY_X));
    for (int lane = 0; lane < chosen.count; lane++)
        copy_system(&job->round->tally, chosen.first + chosen.lanes[lane], &round.tally, lane);
}

#endif
