/* The Krylov methods under the GPU's resident schedule: a team of threads takes a member through
 * every round and judgement. All its threads hold the same scalars, so they go on or stop together.
 */
#ifndef MPS_CUDA_RESIDENT_KERNEL_CUH
#define MPS_CUDA_RESIDENT_KERNEL_CUH

#include "cuda/resident_teams.cuh"
#include "solve/krylov/kernels/lane_tally.h"

#define KRYLOV_DRIVER template <typename schedule> KERNEL_INLINE

/* Gives the team thread 0's scalars, as a sum to which the others bring zeros. */
KRYLOV_DRIVER void follow_thread_zero(schedule *s) {
    lanes *k = &s->k;
    pack *const scalars[] = {&k->alpha, &k->beta, &k->omega, &k->rho, &k->status, &k->iterations};
    pack totals[MPS_KRYLOV_SCALARS];
#pragma unroll
    for (int index = 0; index < MPS_KRYLOV_SCALARS; index++)
        totals[index] = threadIdx.x == 0 ? *scalars[index] : pack_zero();
    team_sum<MPS_KRYLOV_SCALARS>(&s->partials, totals);
#pragma unroll
    for (int index = 0; index < MPS_KRYLOV_SCALARS; index++)
        *scalars[index] = totals[index];
}

/* Sums the terms that `body` gives for each row. */
template <unsigned flags, int sums, typename schedule, typename row_body>
KERNEL_INLINE void sweep(schedule *s, pack *totals, row_body body) {
    s->template each_row<flags>([&](int place, int i, pack *v) {
        pack terms[TEAM_MOST_TERMS] = {};
        body(place, i, v, terms);
#pragma unroll
        for (int term = 0; term < sums; term++)
            totals[term] = i == 0 ? terms[term] : pack_add(totals[term], terms[term]);
    });
    if constexpr (sums > 0)
        team_sum<sums>(&s->partials, totals);
}

/* A step runs only while its lane does, and saying so folds the tests of its status. */
#define KRYLOV_STEP(name, flags, sums, end)                                                        \
    KRYLOV_DRIVER bool name(schedule *s) {                                                         \
        pack totals[TEAM_MOST_TERMS] = {};                                                         \
        if constexpr (((flags)&FINISHES) != 0)                                                     \
            s->k.alpha = weight_of(&s->k);                                                         \
        else                                                                                       \
            s->k.status = pack_real(MPS_RUNNING);                                                  \
        sweep<flags, sums>(s, totals,                                                              \
                           [&](int, int, pack *v, pack *terms) { name##_row(&s->k, v, terms); });  \
        if (!((flags)&READS_TABLE) || threadIdx.x == 0)                                            \
            end(&s->k, totals);                                                                    \
        if constexpr (((flags)&READS_TABLE) != 0)                                                  \
            follow_thread_zero(s);                                                                 \
        return sums == 0 || is_running(s->k.status);                                               \
    }

KRYLOV_DRIVER bool multiply(schedule *s, int from, int to) {
    s->multiply(from, to);
    return true;
}

KRYLOV_DRIVER bool is_general(const schedule *) {
    return false;
}

KRYLOV_DRIVER bool precondition(schedule *, int) {
    return true;
}

KRYLOV_DRIVER int iteration_of(const schedule *s) {
    return s->k.iteration;
}

KRYLOV_DRIVER int restart_of(const schedule *s) {
    return s->k.restart;
}

KRYLOV_DRIVER void bind(schedule *s, int slot, int vector) {
    s->bound[slot == V] = MPS_KRYLOV_SLOTS + vector;
}

KRYLOV_DRIVER void set_index(schedule *s, int index) {
    s->k.index = index;
}

#include "solve/krylov/methods.h"

template <mps_method method, typename team> KERNEL_INLINE void iterate(team *s) {
#define ROW(name, constant, has_basis)                                                             \
    if constexpr (method == (constant))                                                            \
        RUN_DRIVERS(name, s);
    MPS_KRYLOV_METHODS(ROW)
#undef ROW
}

KERNEL_INLINE scalar *element_at(const resident_job *job, const mps_operand *v, int place,
                                 int64_t lane) {
    return operand_at(v, __ldg(job->layout.order + place), 0, lane);
}

/* Adds the correction in D to x, judges x, and leaves its residual in R. The mean of |x_i| stands
 * in for their maximum as its scale. */
template <typename team>
KERNEL_INLINE void correct_and_judge(team *s, const resident_job *job, const mps_round *round,
                                     int64_t lane, bool has_x) {
    const pack size = round_size(round, 0, 1);
    const pack b_unit = inverse_of_size(doubles_load(round->tally.b_size, 1));
    pack x_size = pack_zero(), totals[VERDICT_SUMS] = {};
    sweep<READS(D) | WRITES(Y), 0>(s, totals, [&](int place, int, pack *v, pack *) {
        v[Y] = pack_zero();
        if (place < job->layout.rows) {
            scalar *x = element_at(job, &round->x, place, lane);
            v[Y] = *x = corrected(has_x ? *x : pack_zero(), size, v[D]);
            x_size = pack_madd_real(job->row_share, pack_magnitude(v[Y]), x_size);
        }
    });
    s->show(Y);
    team_sum<1>(&s->partials, &x_size);
    const pack x_unit = unit_of_x(x_size);
    sweep<WRITES(R), VERDICT_SUMS>(s, totals, [&](int place, int i, pack *v, pack *terms) {
        const pack b =
            place < job->layout.rows ? *element_at(job, &round->b, place, lane) : pack_zero();
        v[R] = verdict_terms(s->walk(place, i), b, b_unit, x_unit, terms);
    });
    if (threadIdx.x == 0) {
        *round->tally.x_size = scalar_re(x_size);
        integers_store(round->tally.status, s->k.status, 1);
        integers_store(round->tally.iterations, s->k.iterations, 1);
        give_verdicts(&round->tally, 0, 1, round->tolerance, totals, MPS_RUNNING);
    }
    wait_for_team();
}

/* `round` has the team's own tally. */
template <mps_method method, typename team>
KERNEL_INLINE void solve_member(team *s, const resident_job *job, const mps_round *round,
                                int64_t lane) {
    s->k.iterations = integers_load(round->tally.iterations, 1);
    s->k.max_iterations = (real)round->max_iterations;
    s->k.restart = round->restart;
    /* A guess is judged first, as if by a round of no iterations. */
    for (bool is_first = true; *round->tally.status == MPS_RUNNING; is_first = false) {
        const pack unit = inverse_of_size(round_size(round, 0, 1));
        s->template each_row<UPDATES(R) | WRITES(D)>([&](int, int, pack *v) {
            v[R] = pack_mul_real(v[R], unit);
            v[D] = pack_zero();
        });
        s->k.status = pack_real(MPS_RUNNING);
        open_lanes(&s->k, round, is_first, 0, 1);
        if (!is_first || round->starts_from_b)
            iterate<method>(s);
        correct_and_judge(s, job, round, lane, !is_first || !round->starts_from_b);
    }
}

enum {
    TALLY_SCALARS = (sizeof(lane_tally) + sizeof(scalar) - 1) / sizeof(scalar)
};

/* The scalars of shared memory that come before a team's `shared`. */
template <typename team>
constexpr int TEAM_HEAD = TALLY_SCALARS + decltype(team::partials)::SCALARS;

/* The tally, b and the diagonal are asked for together, and the tally then stays on the chip: with
 * so few members on a multiprocessor, each round trip to memory shows. */
template <mps_method method, typename team, int threads, int blocks>
static __global__ void __launch_bounds__(threads, blocks)
    resident_kernel(const __grid_constant__ resident_job job) {
    extern __shared__ __align__(16) char room[];
    const int64_t lane = (int64_t)blockIdx.x * blockDim.y + threadIdx.y;
    if (lane >= job.round.lanes)
        return;
    pack *const head = (pack *)room + threadIdx.y * job.team_scalars;
    lane_tally given;
    const mps_tally given_tally = tally_in(&given);
    copy_system(&given_tally, 0, &job.round.tally, lane);
    team s;
    s.shared = head + TEAM_HEAD<team>;
    s.open(&job, lane);
    s.template each_row<WRITES(R) | WRITES(W)>([&](int place, int, pack *v) {
        v[R] = v[W] = pack_zero();
        if (place < job.layout.rows) {
            const step_at at = {__ldg(job.layout.order + place), 0, lane, 1};
            v[R] = operand_read(&job.round.b, at);
            v[W] = round_diagonal(&job.round, at);
        }
    });
    if (*given.status != MPS_RUNNING)
        return;
    if (threadIdx.x == 0)
        *(lane_tally *)head = given;
    s.load(&job, lane);
    s.partials.open(head + TALLY_SCALARS);
    mps_round round = job.round;
    round.tally = tally_in((lane_tally *)head);
    solve_member<method>(&s, &job, &round, lane);
    if (threadIdx.x == 0)
        copy_system(&job.round.tally, lane, &round.tally, 0);
}

#endif
