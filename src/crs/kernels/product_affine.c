/* The host product of an affine matrix, y = sum over k of theta_k (A_k x).
 *
 * A group of terms shares each load of x, and the coefficients are applied once a run. The work is
 * bound by arithmetic: one multiply-add for each term, entry and member. */
#include "crs/accessor.h"
#include "crs/kernels/product_host.h"

enum {
    /* The sums of a group of terms for a block of packs take half of the registers. */
    GROUP_TERMS = 4,
    BLOCK_PACKS = SIMD_REGISTERS / 2 / GROUP_TERMS
};

/* A run's sums for a block of packs. */
typedef struct {
    mps_run run;
    const scalar *x;
    int64_t x_stride, member;
    int last; /* lanes in the last pack */
    bool fetches;
} block;

/* Adds terms [first, first + terms) to the totals. */
KERNEL_INLINE void add_terms(const mps_product *job, const block *at, int first, int terms,
                             bool are_real, int packs, pack *totals) {
    pack sums[GROUP_TERMS][BLOCK_PACKS];
    for (int k = 0; k < terms; k++)
        for (int p = 0; p < packs; p++)
            sums[k][p] = pack_zero();
    for (int64_t item = at->run.begin; item < at->run.begin + at->run.length; item++) {
        const int64_t a =
            (job->runs.slots ? job->runs.slots[item] : item) * job->values.terms + first;
        const scalar *x = at->x + job->runs.columns[item] * at->x_stride;
        if (at->fetches && first == 0) {
            const int64_t later = mps_min(item + ITEMS_AHEAD, job->runs.items - 1);
            const int64_t slot = job->runs.slots ? job->runs.slots[later] : later;
            __builtin_prefetch((const char *)job->values.data +
                               slot * job->values.terms *
                                   (int64_t)(are_real ? sizeof(real) : sizeof(scalar)));
            fetch_bytes(at->x + job->runs.columns[later] * at->x_stride, packs * SIMD_BYTES,
                        FETCH_TO_L1);
        }
        for (int p = 0; p < packs; p++) {
            const pack b = pack_load(x + p * PACK_LANES, lanes_in(p, packs, at->last));
            for (int k = 0; k < terms; k++)
                sums[k][p] =
                    are_real
                        ? pack_madd_real(((const real *)job->values.data)[a + k], b, sums[k][p])
                        : pack_madd_conj(pack_splat(((const scalar *)job->values.data)[a + k]),
                                         job->conjugates, b, sums[k][p]);
        }
    }
    for (int k = 0; k < terms; k++)
        for (int p = 0; p < packs; p++)
            totals[p] = pack_madd_conj(coefficient_load(&job->values, first + k,
                                                        at->member + p * PACK_LANES,
                                                        lanes_in(p, packs, at->last)),
                                       job->conjugates, sums[k][p], totals[p]);
}

KERNEL_INLINE void sum_block(const mps_product *shared, const mps_product *job, const block *at,
                             int column, bool are_real, int packs) {
    pack totals[BLOCK_PACKS];
    for (int p = 0; p < packs; p++)
        totals[p] = pack_zero();
    int first =
        at->run.length > 0 ? 0 : job->values.terms; /* an empty sum is 0, whatever theta is */
    for (; first + GROUP_TERMS <= job->values.terms; first += GROUP_TERMS)
        add_terms(job, at, first, GROUP_TERMS, are_real, packs, totals);
    if (job->values.terms - first == 3)
        add_terms(job, at, first, 3, are_real, packs, totals);
    else if (job->values.terms - first == 2)
        add_terms(job, at, first, 2, are_real, packs, totals);
    else if (job->values.terms - first == 1)
        add_terms(job, at, first, 1, are_real, packs, totals);
    deliver(shared, job, at->run.target, column, at->member, totals, packs, at->last);
}

KERNEL_INLINE void sum_tile(const mps_product *shared, const product_tile *tile, bool are_real) {
    const mps_product job = *shared; /* a copy, which no store can alias */
    for (int64_t index = tile->run; index < tile->run_end; index++) {
        block at = {.run = mps_runs_get(&job.runs, index),
                    .x_stride = tile->x.row_stride,
                    .fetches = tile->is_large};
        if (at.fetches)
            fetch_target(&job, tile, index);
        for (int column = 0; column < job.columns; column++)
            for (int offset = 0, packs = 0; offset < tile->lane.count;
                 offset += packs * PACK_LANES) {
                const int rest = tile->lane.count - offset;
                at.x = (const scalar *)tile->x.data + column * tile->x.column_stride + offset;
                at.member = tile->member + offset;
                packs = rest > (BLOCK_PACKS - 1) * PACK_LANES ? BLOCK_PACKS
                        : rest > PACK_LANES                   ? 2
                                                              : 1;
                at.last = (int)mps_min(PACK_LANES, rest - (packs - 1) * PACK_LANES);
                if (packs == BLOCK_PACKS)
                    sum_block(shared, &job, &at, column, are_real, BLOCK_PACKS);
                else if (BLOCK_PACKS > 2 && packs == 2)
                    sum_block(shared, &job, &at, column, are_real, 2);
                else
                    sum_block(shared, &job, &at, column, are_real, 1);
            }
    }
}

void multiply_affine(const mps_product *job, const product_tile *tile) {
    if (!SCALAR_IS_COMPLEX || job->values.has_real_terms)
        sum_tile(job, tile, true);
    else
        sum_tile(job, tile, false);
}
