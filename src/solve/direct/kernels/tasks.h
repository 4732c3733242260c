/* The arithmetic of LU: one task of a program, on one pack of members. */
#ifndef MPS_SOLVE_DIRECT_KERNELS_TASKS_H
#define MPS_SOLVE_DIRECT_KERNELS_TASKS_H

#include "exec/pack.h"
#include "solve/direct/program.h"

enum {
#ifdef __CUDACC__
    /* A thread asks for so many terms, or steps of a run, before it waits for the first. */
    TERMS_AT_ONCE = 4,
    STEPS_AT_ONCE = sizeof(scalar) > 8 ? 1 : 2,
    LINES_AT_ONCE = LU_PANEL
#else
    TERMS_AT_ONCE = 1,
    STEPS_AT_ONCE = 1,
    /* So many lines of a patch take half of the vector registers. */
    LINES_AT_ONCE = SIMD_REGISTERS / 2 / LU_PANEL
#endif
};

#ifdef __CUDACC__
#define KERNEL_ROLLED _Pragma("unroll 1")
#else
#define KERNEL_ROLLED _Pragma("GCC unroll 1")
#endif

/* A pack's place in an array [slot][lane]. */
typedef struct slots {
    scalar *data;
    int width, count; /* of the array's lanes, and of the pack's; none, if one value fills it */
} slots;

KERNEL_INLINE pack slot_get(slots array, int64_t slot) {
    const scalar *from = array.data + slot * array.width;
    return array.count == 0 ? pack_splat(*from) : pack_load(from, array.count);
}

KERNEL_INLINE void slot_put(slots array, int64_t slot, pack value) {
    pack_store(array.data + slot * array.width, value, array.count);
}

KERNEL_INLINE void run_sum(mps_lu_sum sum, const mps_lu_term *terms, slots factors, slots y) {
    pack value = slot_get(y, sum.target);
    const pack inverse = sum.pivot >= 0 ? slot_get(factors, sum.pivot) : pack_zero();
    terms += sum.first;
    for (int left = sum.count; left > 0; left -= TERMS_AT_ONCE, terms += TERMS_AT_ONCE) {
        mps_lu_term term[TERMS_AT_ONCE];
        pack a[TERMS_AT_ONCE], b[TERMS_AT_ONCE];
        KERNEL_UNROLL
        for (int k = 0; k < TERMS_AT_ONCE; k++)
            term[k] = terms[k];
        KERNEL_UNROLL
        for (int k = 0; k < TERMS_AT_ONCE; k++) {
            a[k] = k < left ? slot_get(factors, term[k].factor) : pack_zero();
            b[k] = k < left ? slot_get(y, term[k].operand) : pack_zero();
        }
        KERNEL_UNROLL
        for (int k = 0; k < TERMS_AT_ONCE; k++)
            value = pack_minus_product(value, a[k], b[k]);
    }
    if (sum.pivot >= 0)
        value = pack_mul(value, inverse);
    else if (sum.pivot == LU_INVERT)
        value = pack_reciprocal(value);
    slot_put(y, sum.target, value);
}

typedef struct square {
    pack at[LU_PANEL][LU_PANEL];
} square;

/* Subtracts `steps` steps of a run, from step k on, from LINES_AT_ONCE lines. */
KERNEL_INLINE void subtract_steps(const mps_lu_run *run, int k, int steps, int first_line,
                                  slots factors, square *c) {
    pack a[STEPS_AT_ONCE][LINES_AT_ONCE], b[STEPS_AT_ONCE][LU_PANEL];
    KERNEL_UNROLL
    for (int step = 0; step < steps; step++) {
        KERNEL_UNROLL
        for (int j = 0; j < LU_PANEL; j++)
            b[step][j] = slot_get(factors, (int64_t)run->cross[j] + k + step);
        KERNEL_UNROLL
        for (int i = 0; i < LINES_AT_ONCE; i++)
            a[step][i] = slot_get(factors, (int64_t)run->line[first_line + i] + k + step);
    }
    KERNEL_UNROLL
    for (int step = 0; step < steps; step++) {
        KERNEL_UNROLL
        for (int i = 0; i < LINES_AT_ONCE; i++) {
            pack *line = c->at[first_line + i];
            KERNEL_UNROLL
            for (int j = 0; j < LU_PANEL; j++)
                line[j] = pack_minus_product(line[j], a[step][i], b[step][j]);
        }
    }
}

KERNEL_INLINE void subtract_runs(const mps_lu_patch *patch, const mps_lu_run *runs, slots factors,
                                 square *c) {
    KERNEL_UNROLL
    for (int first_line = 0; first_line < LU_PANEL; first_line += LINES_AT_ONCE)
        for (int32_t r = 0; r < patch->count && first_line < patch->lines; r++) {
            const mps_lu_run run = runs[patch->first + r];
            int k = 0;
            KERNEL_ROLLED
            for (; k + STEPS_AT_ONCE <= run.length; k += STEPS_AT_ONCE)
                subtract_steps(&run, k, STEPS_AT_ONCE, first_line, factors, c);
            if (STEPS_AT_ONCE > 1 && k < run.length)
                subtract_steps(&run, k, 1, first_line, factors, c);
        }
}

/* The slot of a patch's entry. The diagonal patch holds parts of L and U, and the pivots. */
KERNEL_INLINE int32_t patch_slot(const mps_lu_patch *patch, int i, int j) {
    if (patch->side != LU_DIAGONAL || i > j)
        return patch->line[i] + j;
    return i < j ? patch->cross[j] + i : patch->pivot + i;
}

/* Factors the diagonal patch. What lies past its width is never stored. */
KERNEL_INLINE void factor_square(square *c) {
    KERNEL_UNROLL
    for (int k = 0; k < LU_PANEL; k++) {
        c->at[k][k] = pack_reciprocal(c->at[k][k]);
        KERNEL_UNROLL
        for (int i = k + 1; i < LU_PANEL; i++) {
            c->at[i][k] = pack_mul(c->at[i][k], c->at[k][k]);
            KERNEL_UNROLL
            for (int j = k + 1; j < LU_PANEL; j++)
                c->at[i][j] = pack_minus_product(c->at[i][j], c->at[i][k], c->at[k][j]);
        }
    }
}

/* Divides each line by the other factor's triangle of the diagonal patch. */
KERNEL_INLINE void solve_square(const mps_lu_patch *patch, slots factors, square *c) {
    pack triangle[LU_PANEL][LU_PANEL];
    KERNEL_UNROLL
    for (int j = 0; j < LU_PANEL; j++) {
        const bool is_there = j < patch->width;
        KERNEL_UNROLL
        for (int k = 0; k < j; k++)
            triangle[j][k] = is_there ? slot_get(factors, patch->cross[j] + k) : pack_zero();
        triangle[j][j] = is_there && patch->side == LU_LOWER ? slot_get(factors, patch->pivot + j)
                                                             : pack_real(1);
    }
    KERNEL_UNROLL
    for (int j = 0; j < LU_PANEL; j++) {
        KERNEL_UNROLL
        for (int i = 0; i < LU_PANEL; i++) {
            KERNEL_UNROLL
            for (int k = 0; k < j; k++)
                c->at[i][j] = pack_minus_product(c->at[i][j], c->at[i][k], triangle[j][k]);
            c->at[i][j] = pack_mul(c->at[i][j], triangle[j][j]);
        }
    }
}

KERNEL_INLINE void run_patch(mps_lu_patch patch, const mps_lu_run *runs, slots factors) {
    square c;
    KERNEL_UNROLL
    for (int at = 0; at < LU_PANEL * LU_PANEL; at++) {
        const int i = at / LU_PANEL, j = at % LU_PANEL;
        c.at[i][j] = i < patch.lines && j < patch.width
                         ? slot_get(factors, patch_slot(&patch, i, j))
                         : pack_zero();
    }
    subtract_runs(&patch, runs, factors, &c);
    if (patch.side == LU_DIAGONAL)
        factor_square(&c);
    else
        solve_square(&patch, factors, &c);
    KERNEL_UNROLL
    for (int at = 0; at < LU_PANEL * LU_PANEL; at++) {
        const int i = at / LU_PANEL, j = at % LU_PANEL;
        if (i < patch.lines && j < patch.width)
            slot_put(factors, patch_slot(&patch, i, j), c.at[i][j]);
    }
}

#endif
