/* The two ways in which a team of threads holds one member: in registers, where rows are few and
 * short, and otherwise in memory. Thread t has the rows at places t, t + threads, ... of the jagged
 * layout. A team can
 *
 *     open(job, lane)             find room for the vectors
 *     load(job, lane)             take the member's matrix
 *     each_row<flags>(visit)      call visit(place, i, v) on its i-th row's elements of the slots
 *     multiply(from, to)          a sum over the team must come before the next product
 *     walk(place, i)              give that row's sums for a verdict, on the x last shown
 *     show(slot)                  make a slot that x, once a barrier has passed */
#ifndef MPS_CUDA_RESIDENT_TEAMS_CUH
#define MPS_CUDA_RESIDENT_TEAMS_CUH

#include "cuda/team_sum.cuh"
#include "solve/kernels/verdict.h"
#include "solve/krylov/jagged.h"
#include "solve/krylov/kernels/method.h"

#define TEAM_INLINE __device__ __forceinline__

/* What a memory team keeps on the chip: its table or not, its first vectors, its values or not. The
 * rest is in its part of `spilled`, in that order. */
struct placement {
    int table, vectors, values; /* on the chip: scalars, vectors, scalars */
    int64_t spilled_table, spilled_scalars;
};

struct resident_job {
    mps_round round;
    mps_entries a;
    mps_jagged layout;
    int entries;
    real row_share;   /* 1 / rows */
    int team_scalars; /* of shared memory: the tally, the partial sums, then the rest */
    placement room;
    scalar *spilled;
};

static __device__ __noinline__ pack any_form_entry(const mps_entries *a, int entry, int64_t lane) {
    return operator_entry(a, entry, lane, 1);
}

/* The scalar at one of the two 16-bit shared addresses in a word. Left to itself, the compiler
 * would unpack them all ahead of the iterations, and spill. */
KERNEL_INLINE pack load_packed(unsigned addresses, int which) {
    unsigned address;
    if (which)
        asm volatile("shr.u32 %0, %1, 16;" : "=r"(address) : "r"(addresses));
    else
        asm volatile("and.b32 %0, %1, 0xffff;" : "=r"(address) : "r"(addresses));
    const pack *element = (const pack *)__cvta_shared_to_generic(address);
    __builtin_assume(__isShared(element));
    return *element;
}

/* Each thread keeps `depth` rows of up to `width` entries, and their elements of every vector. Only
 * the vector being multiplied passes through shared memory. Rows and entries that do not exist are
 * zeros. */
template <int depth, int width, int most_warps> struct register_team {
    /* Sums for each row: few rows need several, to hide their latency. */
    static constexpr int CHAINS = depth > 2 ? 1 : 2;
    static constexpr bool HOLDS_BASIS = false;
    lanes k;
    team_partials<most_warps> partials;
    pack *shared;
    pack v[depth][MPS_KRYLOV_SLOTS];
    pack values[depth][width];
    unsigned addresses[depth][(width + 1) / 2];

    TEAM_INLINE void open(const resident_job *, int64_t) {}

    TEAM_INLINE void load(const resident_job *job, int64_t lane) {
        const plain_values plain = plain_entries_of(&job->a, lane, 1);
        const unsigned base = (unsigned)__cvta_generic_to_shared(shared);
        unsigned items[depth][width];
#pragma unroll
        for (int at = 0; at < depth * width; at++) {
            const int i = at / width, j = at % width;
            items[i][j] =
                __ldg(job->layout.padded + (i * blockDim.x + threadIdx.x) + j * MPS_PADDED_ROWS);
            const unsigned address = base + (items[i][j] & 0xffff) * sizeof(pack);
            addresses[i][j / 2] = j % 2 ? addresses[i][j / 2] | address << 16 : address;
        }
        const auto fill = [&](auto fetch) {
#pragma unroll
            for (int at = 0; at < depth * width; at++) {
                const unsigned number = items[at / width][at % width] >> 16;
                values[at / width][at % width] = number ? fetch(number) : pack_zero();
            }
        };
        const scalar *before = plain.first - plain.stride;
        if (plain.first)
            fill([&](unsigned number) {
                __builtin_assume(__isGlobal(before));
                return before[(uint64_t)number * (unsigned)plain.stride];
            });
        else
            fill([&](unsigned number) { return any_form_entry(&job->a, number - 1, lane); });
    }

    template <unsigned flags, typename visitor> TEAM_INLINE void each_row(visitor visit) {
#pragma unroll
        for (int i = 0; i < depth; i++)
            visit(i * blockDim.x + threadIdx.x, i, v[i]);
    }

    TEAM_INLINE void show(int slot) {
#pragma unroll
        for (int i = 0; i < depth; i++)
            shared[i * blockDim.x + threadIdx.x] = v[i][slot];
    }

    /* It skips no gap: loads do not overlap a branch, and a warp's gaps all read one address. */
    template <typename visitor> TEAM_INLINE void each_entry(int i, visitor visit) const {
#pragma unroll
        for (int j = 0; j < width; j++)
            visit(j, values[i][j], load_packed(addresses[i][j / 2], j % 2));
    }

    TEAM_INLINE void multiply(int from, int to) {
        show(from);
        wait_for_team();
#pragma unroll
        for (int i = 0; i < depth; i++) {
            pack sums[CHAINS] = {};
            each_entry(i, [&](int j, pack a, pack x) {
                sums[j % CHAINS] = pack_madd(a, x, sums[j % CHAINS]);
            });
            v[i][to] = CHAINS > 1 ? pack_add(sums[0], sums[CHAINS - 1]) : sums[0];
        }
    }

    TEAM_INLINE row_sums walk(int, int i) const {
        row_sums sums = {};
        each_entry(i, [&](int, pack a, pack x) { row_sums_add(&sums, a, x); });
        return sums;
    }
};

/* Vectors and values lie in shared memory as far as they fit, and otherwise in a copy of the team's
 * own. `is_on_chip` promises that all the vectors fit, and that none is bound. */
template <bool is_on_chip> struct memory_team {
    static constexpr bool HOLDS_BASIS = !is_on_chip;
    lanes k;
    team_partials<MPS_WARP> partials;
    pack *shared, *spilled, *values;
    const resident_job *job;
    int bound[2] = {P, V}; /* the vectors in those slots */
    int shown;

    TEAM_INLINE pack *vector(int slot) const {
        const int rows = job->layout.rows;
        if (is_on_chip)
            return shared + slot * rows;
        const int index = slot == P ? bound[0] : slot == V ? bound[1] : slot;
        return index < job->room.vectors ? shared + index * rows
                                         : spilled + (int64_t)(index - job->room.vectors) * rows;
    }

    TEAM_INLINE void open(const resident_job *whole, int64_t lane) {
        job = whole;
        const placement *room = &job->room;
        spilled = job->spilled + lane * room->spilled_scalars;
        k.table = room->table ? shared : spilled;
        k.pitch = 1;
        k.count = threadIdx.x == 0;
        values = room->values ? shared + room->table + room->vectors * job->layout.rows
                              : spilled + room->spilled_scalars - job->entries;
        shared += room->table;
        spilled += room->spilled_table;
    }

    TEAM_INLINE void load(const resident_job *, int64_t lane) {
        const plain_values plain = plain_entries_of(&job->a, lane, 1);
        if (plain.first)
#pragma unroll 4
            for (unsigned item = threadIdx.x; item < job->entries; item += blockDim.x)
                values[item] = plain.first[__ldg(job->layout.entries + item) * plain.stride];
        else
            for (unsigned item = threadIdx.x; item < job->entries; item += blockDim.x)
                values[item] = any_form_entry(&job->a, job->layout.entries[item], lane);
    }

    template <unsigned flags, typename visitor> TEAM_INLINE void each_row(visitor visit) {
#pragma unroll 1
        for (unsigned place = threadIdx.x; place < job->layout.rows; place += blockDim.x) {
            pack v[MPS_KRYLOV_SLOTS];
#pragma unroll
            for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
                v[slot] = flags & READS(slot) ? vector(slot)[place] : pack_zero();
            visit(place, -1, v);
#pragma unroll
            for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
                if (flags & WRITES(slot))
                    vector(slot)[place] = v[slot];
        }
    }

    TEAM_INLINE void show(int slot) {
        shown = slot;
    }

    TEAM_INLINE pack term_of(const pack *x, unsigned item, pack sum) const {
        return pack_madd(values[item], x[__ldg(job->layout.columns + item)], sum);
    }

    TEAM_INLINE void multiply_long_rows(const pack *x, pack *y) const {
        const mps_jagged *layout = &job->layout;
        for (int place = threadIdx.x / MPS_WARP; place < layout->long_rows;
             place += blockDim.x / MPS_WARP) {
            const unsigned begin = layout->begins[place], end = begin + layout->lengths[place];
            pack sum = pack_zero();
#pragma unroll 4
            for (unsigned item = begin + threadIdx.x % MPS_WARP; item < end; item += MPS_WARP)
                sum = term_of(x, item, sum);
            __syncwarp();
            sum = sum_parts<warp_sum>(sum);
            if (threadIdx.x % MPS_WARP == 0)
                y[place] = sum;
        }
    }

    TEAM_INLINE void multiply(int from, int to) {
        const mps_jagged *layout = &job->layout;
        const pack *x = vector(from);
        __syncthreads();
        for (unsigned place = threadIdx.x; place < layout->rows; place += blockDim.x) {
            if (place < layout->long_rows)
                continue;
            const int length = __ldg(layout->lengths + place);
            pack sum = pack_zero();
#pragma unroll 4
            for (int j = 0; j < length; j++)
                sum = term_of(x, __ldg(layout->starts + j) + place, sum);
            vector(to)[place] = sum;
        }
        if (layout->long_rows > 0) {
            multiply_long_rows(x, vector(to));
            __syncthreads();
        }
    }

    TEAM_INLINE row_sums walk(int place, int) const {
        const mps_jagged *layout = &job->layout;
        const int length = layout->lengths[place];
        row_sums sums = {};
#pragma unroll 2
        for (int j = 0; j < length; j++) {
            const int item = place < layout->long_rows ? __ldg(layout->begins + place) + j
                                                       : __ldg(layout->starts + j) + place;
            row_sums_add(&sums, values[item], vector(shown)[__ldg(layout->columns + item)]);
        }
        return sums;
    }
};

#endif
