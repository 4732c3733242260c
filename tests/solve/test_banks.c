/* The order of a padded row's items, against a model of a GPU's shared memory. */
#include "solve/krylov/jagged.h"
#include "support/matrices.h"
#include <stdlib.h>

typedef struct table {
    uint32_t items[MPS_PADDED_WIDTH][MPS_PADDED_ROWS];
    int32_t lengths[MPS_PADDED_ROWS];
} table;

/* Rows of falling length with distinct random columns. An item's entry tells its row and column. */
static table *random_table(random_stream *stream, int rows, int longest) {
    table *made = calloc(1, sizeof *made);
    for (int row = 0; row < rows; row++) {
        const int length = made->lengths[row] = longest - longest * row / (2 * rows);
        for (int column = 0, k = 0; k < length; column++)
            if (random_integer(stream, 1, rows - column) <= length - k) {
                made->items[k][row] = (uint32_t)column | (uint32_t)(row * 32 + k + 1) << 16;
                k++;
            }
    }
    return made;
}

static int turns_of(const table *t, int row) {
    const int turns = (t->lengths[row / 32 * 32] + 3) / 4 * 4;
    return turns < t->lengths[0] ? turns : t->lengths[0];
}

/* The mean number of distinct columns in the busiest bank. */
static double mean_passes(const table *t, int rows, int banks) {
    int passes = 0, reads = 0;
    for (int first = 0; first < rows; first += banks)
        for (int turn = 0; turn < turns_of(t, first); turn++, reads++) {
            bool is_read[MPS_PADDED_ROWS] = {false};
            int in_bank[32] = {0}, most = 0;
            for (int row = first; row < first + banks; row++) {
                const int column = (uint16_t)t->items[turn][row];
                in_bank[column % banks] += !is_read[column];
                is_read[column] = true;
                most = in_bank[column % banks] > most ? in_bank[column % banks] : most;
            }
            passes += most;
        }
    return (double)passes / reads;
}

static bool keeps_its_items(const table *before, const table *after, int rows, int row) {
    int found = 0;
    for (int turn = 0; turn < MPS_PADDED_WIDTH; turn++) {
        const uint32_t item = after->items[turn][row];
        if ((uint16_t)item >= rows || (item >> 16 && turn >= turns_of(after, row)))
            return false;
        for (int k = 0; k < before->lengths[row]; k++)
            found += item == before->items[k][row];
        found += item >> 16 && (int)((item >> 16) - 1) / 32 != row ? MPS_PADDED_WIDTH : 0;
    }
    return found == before->lengths[row];
}

static void rows_keep_their_items_and_meet_in_fewer_banks(void) {
    static const struct {
        int rows, longest;
        double most_passes;
    } shapes[] = {{1, 1, 1}, {10, 5, 1.3}, {54, 29, 1.1}, {200, 30, 1.5}, {1024, 9, 2}};
    random_stream stream = {3};
    for (int shape = 0; shape < COUNT_OF(shapes); shape++)
        for (int bytes = 4; bytes <= 16; bytes *= 2) {
            const int rows = shapes[shape].rows;
            table *before = random_table(&stream, rows, shapes[shape].longest);
            table *after = malloc(sizeof *after);
            *after = *before;
            mps_spread_over_banks(*after->items, after->lengths, rows, bytes);
            const double passes = mean_passes(after, rows, 128 / bytes);
            describe_case("%d rows of %d bytes: %.2f passes", rows, bytes, passes);
            for (int row = 0; row < MPS_PADDED_ROWS; row++)
                CHECK(keeps_its_items(before, after, rows, row));
            CHECK(passes <= shapes[shape].most_passes);
            CHECK(passes <= mean_passes(before, rows, 128 / bytes));
            free(before);
            free(after);
        }
}

const test_case test_cases[] = {TEST_CASE(rows_keep_their_items_and_meet_in_fewer_banks), TEST_END};
