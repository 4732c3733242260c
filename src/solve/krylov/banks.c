/* Orders the items within each padded row, so that a GPU's threads meet in few banks.
 *
 * In a product's k-th turn, each thread reads x at the column of its row's k-th item. Shared memory
 * serves neighbouring threads together, as many as it has banks for scalars, and takes a pass for
 * each distinct column in its busiest bank. On an irregular pattern in its natural order that is
 * over two passes, and most of the time of a solve. */
#include "solve/krylov/jagged.h"
#include <string.h>

enum {
    /* Sweeps over a group's rows. The first few find nearly all that there is to gain. */
    MOST_SWEEPS = 8
};

/* The rows that are served together, and how many of them read each bank and column in a turn. */
typedef struct group {
    uint32_t *items;
    int banks, turns;
    uint8_t in_bank[MPS_PADDED_WIDTH][MPS_BANK_BYTES / sizeof(float)];
    uint8_t in_column[MPS_PADDED_WIDTH][MPS_PADDED_ROWS];
} group;

static uint32_t *item_at(const group *g, int row, int turn) {
    return g->items + (ptrdiff_t)turn * MPS_PADDED_ROWS + row;
}

static void count_item(group *g, uint32_t item, int turn, int change) {
    const int column = (uint16_t)item;
    if (item) {
        g->in_bank[turn][column & (g->banks - 1)] += change;
        g->in_column[turn][column] += change;
    }
}

/* The rows that would read another column of the item's bank. */
static int clashes(const group *g, uint32_t item, int turn) {
    const int column = (uint16_t)item;
    return item ? g->in_bank[turn][column & (g->banks - 1)] - g->in_column[turn][column] : 0;
}

/* Swaps pairs of a row's items, or an item and a gap, and returns whether the row clashes less. */
static bool improve_row(group *g, int row) {
    bool gains = false;
    for (int turn = 0; turn < g->turns; turn++)
        count_item(g, *item_at(g, row, turn), turn, -1);
    for (int j = 0; j < g->turns; j++) {
        uint32_t *a = item_at(g, row, j);
        for (int k = 0; k < g->turns && clashes(g, *a, j) > 0; k++) {
            uint32_t *b = item_at(g, row, k);
            const uint32_t item = *a;
            const int before = clashes(g, item, j) + clashes(g, *b, k);
            const int after = clashes(g, item, k) + clashes(g, *b, j);
            if (after <= before) {
                *a = *b;
                *b = item;
                gains |= after < before;
            }
        }
    }
    for (int turn = 0; turn < g->turns; turn++)
        count_item(g, *item_at(g, row, turn), turn, 1);
    return gains;
}

/* A gap is read too, so it takes a column that is read anyway. */
static void fill_gaps(const group *g, int turn) {
    uint32_t column = 0;
    for (int row = 0; row < g->banks; row++)
        column = *item_at(g, row, turn) ? (uint16_t)*item_at(g, row, turn) : column;
    for (int row = 0; row < g->banks; row++)
        if (!*item_at(g, row, turn))
            *item_at(g, row, turn) = column;
}

static void spread_group(group *g) {
    memset(g->in_bank, 0, sizeof g->in_bank);
    memset(g->in_column, 0, (size_t)g->turns * sizeof *g->in_column);
    for (int turn = 0; turn < g->turns; turn++)
        for (int row = 0; row < g->banks; row++)
            count_item(g, *item_at(g, row, turn), turn, 1);
    bool gains = true;
    for (int sweep = 0; gains && sweep < MOST_SWEEPS; sweep++) {
        gains = false;
        for (int row = 0; row < g->banks; row++)
            gains |= improve_row(g, row);
    }
    for (int turn = 0; turn < g->turns; turn++)
        fill_gaps(g, turn);
}

void mps_spread_over_banks(uint32_t *padded, const int32_t *lengths, int rows, int scalar_bytes) {
    group g;
    g.banks = MPS_BANK_BYTES / scalar_bytes;
    for (int first = 0; first < rows; first += g.banks) {
        const int32_t reach = lengths[first - first % MPS_PADDED_WARP];
        g.items = padded + first;
        g.turns = (int)mps_min(mps_round_up(reach, MPS_PADDED_STRIDE), lengths[0]);
        spread_group(&g);
    }
}
