/* The matrix of the host's resident schedule, as lines of packs. A line is one row of a pack of
 * members or, for one member alone, a slice of its rows: see sliced.h. */
#ifndef MPS_SOLVE_KRYLOV_KERNELS_PACK_MATRIX_H
#define MPS_SOLVE_KRYLOV_KERNELS_PACK_MATRIX_H

#include "solve/kernels/verdict.h"

typedef struct pack_matrix {
    int64_t lines;
    const int64_t *offsets;
    const int32_t *columns;
    const bool *gathers; /* NULL unless the lines are slices */
    const pack *values;
} pack_matrix;

typedef enum line_kind {
    LINE_OF_MEMBERS,
    LINE_OF_DIAGONALS,
    LINE_OF_GATHERS
} line_kind;

/* Walks the items of one line after another. */
typedef struct item_cursor {
    const pack *value;
    const int32_t *column;
} item_cursor;

KERNEL_INLINE line_kind kind_of(const pack_matrix *a, int64_t line) {
    return !a->gathers ? LINE_OF_MEMBERS : a->gathers[line] ? LINE_OF_GATHERS : LINE_OF_DIAGONALS;
}

/* The part of x that the next item's value multiplies. */
KERNEL_INLINE pack next_x(item_cursor *at, line_kind kind, const pack *x) {
    const int32_t *column = at->column;
    at->column += kind == LINE_OF_GATHERS ? PACK_LANES : 1;
    if (kind == LINE_OF_GATHERS)
        return pack_gather((const scalar *)x, column, 1, PACK_LANES);
    return kind == LINE_OF_MEMBERS ? x[*column]
                                   : pack_load((const scalar *)x + *column, PACK_LANES);
}

KERNEL_INLINE pack add_item(item_cursor *at, line_kind kind, const pack *x, pack sum) {
    return pack_madd(*at->value++, next_x(at, kind, x), sum);
}

/* Short lines make the loop's own cost count: it walks pointers, and takes four items a turn. */
KERNEL_INLINE pack multiply_line(item_cursor *at, line_kind kind, int64_t left, const pack *x) {
    pack even = pack_zero(), odd = pack_zero();
    for (; left >= 4; left -= 4) {
        /* or gcc works out where each loop will end */
        __asm__("" : "+r"(at->value), "+r"(at->column));
        even = add_item(at, kind, x, even);
        odd = add_item(at, kind, x, odd);
        even = add_item(at, kind, x, even);
        odd = add_item(at, kind, x, odd);
    }
    if (left & 2) {
        even = add_item(at, kind, x, even);
        odd = add_item(at, kind, x, odd);
    }
    return pack_add(left & 1 ? add_item(at, kind, x, even) : even, odd);
}

static __attribute__((noinline)) void multiply_members(const pack_matrix *a, const pack *x,
                                                       pack *y) {
    item_cursor at = {a->values, a->columns};
    const int64_t *offset = a->offsets;
    for (pack *const end = y + a->lines; y < end; y++, offset++)
        *y = multiply_line(&at, LINE_OF_MEMBERS, offset[1] - offset[0], x);
}

static __attribute__((noinline)) void multiply_slices(const pack_matrix *a, const pack *x,
                                                      pack *y) {
    item_cursor at = {a->values, a->columns};
    const int64_t *offset = a->offsets;
    const bool *gathers = a->gathers;
    for (pack *const end = y + a->lines; y < end; y++, offset++, gathers++)
        *y = *gathers ? multiply_line(&at, LINE_OF_GATHERS, offset[1] - offset[0], x)
                      : multiply_line(&at, LINE_OF_DIAGONALS, offset[1] - offset[0], x);
}

KERNEL_INLINE row_sums walk_line(const pack_matrix *a, int64_t line, item_cursor *at,
                                 const pack *x) {
    const line_kind kind = kind_of(a, line);
    row_sums sums = {0};
    for (int64_t left = a->offsets[line + 1] - a->offsets[line]; left > 0; left--)
        row_sums_add(&sums, *at->value++, next_x(at, kind, x));
    return sums;
}

#endif
