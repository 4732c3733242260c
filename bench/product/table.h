/* The benchmark's table: runs cases, prints a row for each, and ranks them. */
#ifndef PRODUCT_TABLE_H
#define PRODUCT_TABLE_H

#include "product/measure.h"

enum {
    MOST_PEERS = 4,
    WORST_ROWS = 10,
    ROW_TEXT = 320
};

/* The rows with the lowest scores so far, lowest first. */
typedef struct product_ranking {
    int count;
    struct {
        double score;
        char text[ROW_TEXT];
    } rows[WORST_ROWS + 1];
} product_ranking;

typedef struct product_table {
    mps_context *context;
    double budget;     /* seconds of timing for each figure */
    double most_bytes; /* cases with more expanded values than this are left out */
    const product_peer *const *peers;
    int peer_count;
    bench_bandwidth bandwidth;

    /* The latest case's data, which the next may share. */
    char *workload_name;
    int workload_size;
    bench_workload workload;
    product_problem problem;
    bool has_peer_seconds;
    double peer_seconds[MOST_PEERS];

    int rows, wrong, left_out;
    product_ranking by_floor, by_peer;
} product_table;

/* Measures the bandwidth and prints the heading. The fields before `bandwidth` must be set. */
void product_table_begin(product_table *table);

/* Adds a case to a product_table. */
product_visitor product_table_add;

void product_table_print_worst(const product_table *table);

/* Frees the data, and tells whether there were rows and all were right. */
bool product_table_end(product_table *table);

#endif
