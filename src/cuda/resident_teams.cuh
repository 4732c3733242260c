/* The two ways in which a team of threads holds one member: in registers, where rows are few and
 * short, and otherwise in shared memory. Thread t has the rows at places t, t + threads, ... of the
 * jagged layout. */
#ifndef MPS_CUDA_RESIDENT_TEAMS_CUH
#define MPS_CUDA_RESIDENT_TEAMS_CUH

#include "cuda/team_sum.cuh"
#include "solve/krylov/kernels/method.h"

struct resident_job {
    mps_round round;
    mps_entries a;
    mps_jagged layout;
    int entries;
    int team_scalars; /* of shared memory: the partial sums, then the rest */
    scalar *staged;   /* a member's values for each team, if they do not fit on the chip */
};

typedef void row_body(const lanes *, pack *, pack *);

static __device__ __noinline__ pack any_form_entry(const mps_entries *a, int entry, int64_t lane) {
    return operator_entry(a, entry, lane, 1);
}

KERNEL_INLINE void load_row(const resident_job *job, int place, int64_t lane, pack unit, pack *v) {
    const step_at at = {job->layout.order[place], 0, lane, 1};
    v[R] = pack_mul_real(round_residual(&job->round, at), unit);
    v[W] = round_diagonal(&job->round, at);
    v[D] = pack_zero();
}

KERNEL_INLINE void store_row(const resident_job *job, int place, int64_t lane, pack size, pack d) {
    const step_at at = {job->layout.order[place], 0, lane, 1};
    const pack x = job->round.starts_from_b ? pack_zero() : operand_read(&job->round.x, at);
    operand_write(&job->round.x, at, corrected(x, size, d));
}

/* Each thread keeps `depth` rows of up to `width` entries, and their elements of every vector. Only
 * the vector being multiplied passes through shared memory. Rows and entries that do not exist are
 * zeros. */
template <int depth, int width> struct register_team {
    enum {
        /* Entries that a warp skips together where all its rows are shorter. */
        STRIDE = width > 16 ? 4 : width
    };
    lanes k;
    team_partials partials;
    pack *shared;
    pack v[depth][MPS_KRYLOV_SLOTS];
    pack values[depth][width];
    unsigned offsets[depth][(width + 1) / 2]; /* into `shared`, in bytes, two a word */
    int reach[depth];                         /* the longest row of the warp */

    __device__ __forceinline__ void load(const resident_job *job, int64_t lane, pack unit) {
        const mps_jagged *layout = &job->layout;
        const plain_values plain = plain_values_of(&job->a, lane, 1);
        int entries[depth][width];
#pragma unroll
        for (int i = 0; i < depth; i++) {
            const int place = i * blockDim.x + threadIdx.x;
            const int length = place < layout->rows ? layout->lengths[place] : 0;
            reach[i] = __shfl_sync(~0U, length, 0);
#pragma unroll
            for (int j = 0; j < width; j++) {
                const int item = __ldg(layout->starts + j) + place;
                const unsigned offset =
                    j < length ? __ldg(layout->columns + item) * sizeof(pack) : 0;
                offsets[i][j / 2] = j % 2 ? offsets[i][j / 2] | offset << 16 : offset;
                entries[i][j] = j < length ? __ldg(layout->entries + item) : -1;
            }
            v[i][R] = v[i][W] = v[i][D] = pack_zero();
            if (place < layout->rows)
                load_row(job, place, lane, unit, v[i]);
        }
        if (plain.first) {
#pragma unroll
            for (int at = 0; at < depth * width; at++) {
                const int entry = entries[at / width][at % width];
                values[at / width][at % width] =
                    entry < 0 ? pack_zero() : plain.first[entry * plain.stride];
            }
        } else {
#pragma unroll
            for (int at = 0; at < depth * width; at++) {
                const int entry = entries[at / width][at % width];
                values[at / width][at % width] =
                    entry < 0 ? pack_zero() : any_form_entry(&job->a, entry, lane);
            }
        }
    }

    template <unsigned flags, int sums, row_body body>
    __device__ __forceinline__ void sweep(pack *totals) {
#pragma unroll
        for (int i = 0; i < depth; i++) {
            pack terms[STEP_MAX_TERMS];
            body(&k, v[i], terms);
#pragma unroll
            for (int term = 0; term < sums; term++)
                totals[term] = i ? pack_add(totals[term], terms[term]) : terms[term];
        }
    }

    /* A sum over the team lies between any two products, so `shared` is free. */
    __device__ __forceinline__ void multiply(int from, int to) {
#pragma unroll
        for (int i = 0; i < depth; i++)
            shared[i * blockDim.x + threadIdx.x] = v[i][from];
        team_barrier();
#pragma unroll
        for (int i = 0; i < depth; i++) {
            pack sums[2] = {};
#pragma unroll
            for (int first = 0; first < width; first += STRIDE)
                if (first == 0 || first < reach[i])
#pragma unroll
                    for (int j = first; j < first + STRIDE; j++) {
                        const unsigned offset = offsets[i][j / 2] >> 16 * (j % 2) & 0xffff;
                        pack *sum = &sums[depth == 1 ? j % 2 : 0];
                        *sum =
                            pack_madd(values[i][j], *(const pack *)((char *)shared + offset), *sum);
                    }
            v[i][to] = depth == 1 ? pack_add(sums[0], sums[1]) : sums[0];
        }
    }

    __device__ __forceinline__ void store(const resident_job *job, int64_t lane, pack size) {
#pragma unroll
        for (int i = 0; i < depth; i++)
            if (i * blockDim.x + threadIdx.x < job->layout.rows)
                store_row(job, i * blockDim.x + threadIdx.x, lane, size, v[i][D]);
    }
};

/* The vectors are in shared memory. So are the values if they fit, and otherwise in a copy of the
 * team's own, in the order of the layout, which the L2 cache holds. */
struct memory_team {
    lanes k;
    team_partials partials;
    pack *shared, *values;
    const mps_jagged *layout;

    __device__ __forceinline__ pack *vector(int slot) const { return shared + slot * layout->rows; }

    __device__ __forceinline__ void load(const resident_job *job, int64_t lane, pack unit) {
        layout = &job->layout;
        values = job->staged ? job->staged + (int64_t)blockIdx.x * job->entries
                             : vector(MPS_KRYLOV_SLOTS);
        const plain_values plain = plain_values_of(&job->a, lane, 1);
        if (plain.first)
#pragma unroll 4
            for (int item = threadIdx.x; item < job->entries; item += blockDim.x)
                values[item] = plain.first[__ldg(layout->entries + item) * plain.stride];
        else
            for (int item = threadIdx.x; item < job->entries; item += blockDim.x)
                values[item] = any_form_entry(&job->a, layout->entries[item], lane);
        for (int place = threadIdx.x; place < layout->rows; place += blockDim.x) {
            pack v[MPS_KRYLOV_SLOTS];
            load_row(job, place, lane, unit, v);
            vector(R)[place] = v[R];
            vector(W)[place] = v[W];
            vector(D)[place] = v[D];
        }
    }

    template <unsigned flags, int sums, row_body body>
    __device__ __forceinline__ void sweep(pack *totals) {
        for (int place = threadIdx.x; place < layout->rows; place += blockDim.x) {
            pack v[MPS_KRYLOV_SLOTS], terms[STEP_MAX_TERMS];
#pragma unroll
            for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
                v[slot] = flags & READS(slot) ? vector(slot)[place] : pack_zero();
            body(&k, v, terms);
#pragma unroll
            for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
                if (flags & WRITES(slot))
                    vector(slot)[place] = v[slot];
#pragma unroll
            for (int term = 0; term < sums; term++)
                totals[term] = pack_add(totals[term], terms[term]);
        }
    }

    __device__ __forceinline__ pack term_of(const pack *x, int item, pack sum) const {
        return pack_madd(values[item], x[__ldg(layout->columns + item)], sum);
    }

    __device__ __forceinline__ void multiply_long_rows(const pack *x, pack *y) const {
        for (int place = threadIdx.x / MPS_WARP; place < layout->long_rows;
             place += blockDim.x / MPS_WARP) {
            const int begin = layout->begins[place], end = begin + layout->lengths[place];
            pack sum = pack_zero();
#pragma unroll 4
            for (int item = begin + threadIdx.x % MPS_WARP; item < end; item += MPS_WARP)
                sum = term_of(x, item, sum);
            real re = scalar_re(sum), im = scalar_im(sum);
            sum = pack_of(warp_fold<1>(&re), SCALAR_IS_COMPLEX ? warp_fold<1>(&im) : 0);
            if (threadIdx.x % MPS_WARP == 0)
                y[place] = sum;
        }
    }

    /* A sum over the team follows every product, before anything writes `from` again. */
    __device__ __forceinline__ void multiply(int from, int to) {
        team_barrier();
        for (int place = threadIdx.x; place < layout->rows; place += blockDim.x) {
            if (place < layout->long_rows)
                continue;
            const int length = __ldg(layout->lengths + place);
            pack sum = pack_zero();
#pragma unroll 4
            for (int j = 0; j < length; j++)
                sum = term_of(vector(from), __ldg(layout->starts + j) + place, sum);
            vector(to)[place] = sum;
        }
        if (layout->long_rows > 0) {
            multiply_long_rows(vector(from), vector(to));
            team_barrier();
        }
    }

    __device__ __forceinline__ void store(const resident_job *job, int64_t lane, pack size) {
        for (int place = threadIdx.x; place < layout->rows; place += blockDim.x)
            store_row(job, place, lane, size, vector(D)[place]);
    }
};

#endif
