/* Inside a team kernel: nested loops, the barrier, scratch memory and nested reductions.
 *
 * Every lane of every thread runs the body. So code outside a vector loop is repeated by a thread's
 * lanes, and a side effect there needs `if (team->lane == 0)`, or mps_team_leads for once a team.
 */
#ifndef MPSPARSE_TEAM_H
#define MPSPARSE_TEAM_H

#include <mpsparse/types.h>

typedef struct mps_team {
    int64_t league_rank, league_size; /* which team this is */
    int rank, size;                   /* which of its threads */
    int lane, lanes;                  /* which of that thread's lanes; the host has one */
    void *scratch;                    /* the policy's scratch_bytes, shared by the team */
    struct mps_meeting *meeting;      /* private */
} mps_team;

/* Deals [begin, end) to the team's threads, or to one thread's lanes. Neither ends in a barrier. */
#define MPS_TEAM_FOR(team, i, begin, end)                                                          \
    for (int64_t i = (begin) + (int64_t)(team)->rank, i##_end_ = (end); i < i##_end_;              \
         i += (team)->size)
#define MPS_VECTOR_FOR(team, i, begin, end)                                                        \
    for (int64_t i = (begin) + (int64_t)(team)->lane, i##_end_ = (end); i < i##_end_;              \
         i += (team)->lanes)

/* True in one lane of one thread. */
MPS_INLINE bool mps_team_leads(const mps_team *team) {
    return team->rank == 0 && team->lane == 0;
}

/* The host's barrier. With `mine`, it returns what each of the team's threads passed, by rank. */
MPS_API const void *const *mps_host_team_meet(const mps_team *team, const void *mine);

/* Waits for the whole team, whose earlier writes are then visible. All of it must call. */
MPS_INLINE void mps_team_barrier(const mps_team *team) {
#ifdef __CUDA_ARCH__
    (void)team;
    __syncthreads();
#else
    if (team->size > 1)
        mps_host_team_meet(team, NULL);
#endif
}

/* Nested reductions, with a reducer from reducers.h or one's own. Each replaces `*value`, in every
 * caller, with the join of all callers' values.
 *
 * MPS_VECTOR_REDUCE joins one thread's lanes, which must all call it. MPS_TEAM_REDUCE joins the
 * threads, taking each one's lane 0; the whole team must call it. */
#ifdef __CUDA_ARCH__
#define MPS_VECTOR_REDUCE(team, reducer, value)                                                    \
    mps_device_vector_reduce<reducer##_value, reducer##_join>(team, value)
#define MPS_TEAM_REDUCE(team, reducer, value)                                                      \
    mps_device_team_reduce<reducer##_value, reducer##_join>(team, value)
#else
#define MPS_VECTOR_REDUCE(team, reducer, value) ((void)(team), (void)(value))
#define MPS_TEAM_REDUCE(team, reducer, value)                                                      \
    do {                                                                                           \
        if ((team)->size == 1)                                                                     \
            break;                                                                                 \
        const reducer##_value mine_ = *(value);                                                    \
        const void *const *all_ = mps_host_team_meet(team, &mine_);                                \
        *(value) = *(const reducer##_value *)all_[0];                                              \
        for (int rank_ = 1; rank_ < (team)->size; rank_++)                                         \
            reducer##_join(value, (const reducer##_value *)all_[rank_]);                           \
        mps_team_barrier(team);                                                                    \
    } while (0)
#endif

#ifdef __CUDACC__
#include <mpsparse/detail/team.cuh>
#endif

#endif
