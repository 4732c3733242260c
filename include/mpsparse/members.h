/* Member kernels: a loop over items whose body works on MP vectors.
 *
 *     MPS_MP_KERNEL(square, square_args, args, i, share) {
 *         const mps_mp x = mps_mp_at(share, &args->x, i, 0);
 *         mps_mp_mul(x, x, x);
 *     }
 *
 *     mps_parallel_for_members(context, "square x", mps_members(0, n, 32), &square, &args);
 *
 * The rules of mpsparse/parallel.h hold. On a GPU each lane of the item's share runs the body, so a
 * side effect other than through an MP vector or an assembly needs `if (share.place.lane == 0)`. */
#ifndef MPSPARSE_MEMBERS_H
#define MPSPARSE_MEMBERS_H

#include <mpsparse/mp.h>
#include <mpsparse/parallel.h>

typedef struct mps_member_policy {
    mps_policy range; /* of rank 1. Its schedule, chunk and occupancy apply. */
    int64_t members;
    /* Bytes a member for the temporaries that a body holds at once, laid out like a struct's
     * fields: 3 * sizeof(double) for three mps_mp. */
    int64_t scratch;
} mps_member_policy;

/* Items [begin, end), with no scratch. */
MPS_API mps_member_policy mps_members(int64_t begin, int64_t end, int64_t members);

typedef struct mps_mp_kernel {
    const char *name;
    const mps_kernel *teams; /* takes an mps_member_launch, followed by the user's arguments */
    size_t args_offset, args_size, size;
} mps_mp_kernel;

/* Runs the body once for each item. It waits for the device, and returns the first fault that an MP
 * vector recorded (mpsparse/mp.h) as an error. A NULL label takes the kernel's name. */
MPS_API mps_status mps_parallel_for_members(mps_context *context, const char *label,
                                            mps_member_policy policy, const mps_mp_kernel *kernel,
                                            const void *args);

/* The rest is what MPS_MP_KERNEL stamps: a team kernel in which a team's thread takes an item. */
typedef struct mps_member_launch {
    int64_t begin, items;
    mps_share share;
    int64_t scratch_pitch; /* from one running item's scratch to the next */
} mps_member_launch;

MPS_INLINE mps_share mps_share_in_team(const mps_member_launch *launch, const mps_team *team) {
    mps_share share = launch->share;
    share.place.lane = team->lane;
    share.place.lanes = team->lanes;
    if (share.scratch)
        share.scratch += mps_thread_id() / team->lanes * launch->scratch_pitch;
    return share;
}

/* Defines `static const mps_mp_kernel name`. In the body that follows, `args` is a
 * `const args_type *`, `i` an int64_t and `share` an mps_share. */
/* clang-format off */
#define MPS_MP_KERNEL(name, args_type, args, i, share)                                             \
    typedef struct {                                                                               \
        mps_member_launch launch;                                                                  \
        args_type user;                                                                            \
    } name##_all_;                                                                                 \
    MPS_INLINE void name##_item(const args_type *args, int64_t i, mps_share share);                \
    MPS_TEAM_KERNEL(name##_teams, name##_all_, all_, team_) {                                      \
        const mps_share share_ = mps_share_in_team(&all_->launch, team_);                          \
        for (int64_t k_ = team_->league_rank * team_->size + team_->rank;                          \
             k_ < all_->launch.items; k_ += team_->league_size * team_->size) {                    \
            name##_item(&all_->user, all_->launch.begin + k_, share_);                             \
        }                                                                                          \
    }                                                                                              \
    static const mps_mp_kernel name = {#name, &name##_teams, offsetof(name##_all_, user),          \
                                       sizeof(args_type), sizeof(name##_all_)};                    \
    MPS_INLINE void name##_item(MPS_UNUSED_ const args_type *args, MPS_UNUSED_ const int64_t i,    \
                                MPS_UNUSED_ mps_share share)
/* clang-format on */

#endif
