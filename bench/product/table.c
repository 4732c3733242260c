/* Keeps data from one case to the next, and formats the results. */
#include "product/table.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Below this floor, in seconds, a call's time says more of latency than of bandwidth. */
static const double least_ranked_floor = 10e-6;

static void print_heading(const product_table *table) {
    printf("%-16s %7s %7s %10s %10s %5s %7s %6s", "workload", "size", "members", "time us",
           "floor us", "share", "error", "memory");
    for (int i = 0; i < table->peer_count; i++)
        printf(" %15s", table->peers[i]->name);
    printf("%s  settings\n", table->peer_count ? " speed-up" : "");
}

void product_table_begin(product_table *table) {
    table->bandwidth = bench_measure_bandwidth(table->context);
    printf("Memory reads %.1f GB/s and copies %.1f GB/s. The share is the floor over the time,\n"
           "memory is bytes held over values plus indices, and the speed-up is over the best peer."
           "\n\n",
           table->bandwidth.read / 1e9, table->bandwidth.copy / 1e9);
    print_heading(table);
}

static void drop_workload(product_table *table) {
    product_problem_destroy(&table->problem);
    bench_workload_close(&table->workload);
    free(table->workload_name);
    table->workload_name = NULL;
}

static void use_workload(product_table *table, const product_case *chosen) {
    if (table->workload_name && strcmp(table->workload_name, chosen->workload) == 0 &&
        table->workload_size == chosen->size)
        return;
    drop_workload(table);
    table->workload = bench_workload_open(table->context, chosen->workload, chosen->size);
    table->workload_name = strdup(chosen->workload);
    table->workload_size = chosen->size;
}

static bool can_run(const product_table *table, const product_case *chosen) {
    const mps_csr *csr = &table->workload.csr;
    const bool halved = chosen->form == MPS_FORM_SYMMETRIC || chosen->form == MPS_FORM_HERMITIAN;
    const double bytes =
        (double)csr->entries * chosen->members * (double)mps_dtype_size((mps_dtype)chosen->dtype);
    return (!halved || table->workload.is_symmetric) && bytes <= table->most_bytes;
}

static void use_problem(product_table *table, const product_case *chosen) {
    if (!product_problem_serves(&table->problem, chosen)) {
        product_problem_destroy(&table->problem);
        table->problem = product_problem_create(&table->workload, chosen);
        table->has_peer_seconds = false;
    }
    if (chosen->call == CALL_PRODUCT && !table->has_peer_seconds) {
        product_measure_peers(&table->problem, table->peers, table->peer_count, table->budget,
                              table->peer_seconds);
        table->has_peer_seconds = true;
    }
}

static void rank(product_ranking *ranking, double score, const char *text) {
    int place = ranking->count;
    for (; place > 0 && ranking->rows[place - 1].score > score; place--)
        ranking->rows[place] = ranking->rows[place - 1];
    ranking->rows[place].score = score;
    snprintf(ranking->rows[place].text, ROW_TEXT, "%s", text);
    ranking->count += ranking->count < WORST_ROWS;
}

static void write_figure(FILE *row, int width, int decimals, double figure) {
    if (isfinite(figure))
        fprintf(row, " %*.*f", width, decimals, figure);
    else
        fprintf(row, " %*s", width, "-");
}

/* Writes the peers' columns, and returns the speed-up over the best, or infinity. */
static double write_peers(FILE *row, const product_table *table, bool compared, double seconds) {
    double best = INFINITY;
    for (int i = 0; i < table->peer_count; i++) {
        const double peer = compared ? table->peer_seconds[i] : INFINITY;
        write_figure(row, 15, 1, 1e6 * peer);
        best = fmin(best, peer);
    }
    if (table->peer_count)
        write_figure(row, 8, 2, best / seconds);
    return best / seconds;
}

static void record(const product_table *table, const product_case *chosen,
                   const product_measurement *result, double least) {
    char settings[ROW_TEXT], name[2 * ROW_TEXT], key[ROW_TEXT];
    product_describe(chosen, settings, sizeof settings);
    snprintf(name, sizeof name, "product %s size=%d members=%d %s", basename(chosen->workload),
             chosen->size, chosen->members, settings);
    bench_record("time", result->seconds, "%s", name);
    bench_record("floor", least, "%s", name);
    bench_record("memory", result->memory, "%s", name);
    for (int i = 0; i < table->peer_count && chosen->call == CALL_PRODUCT; i++) {
        snprintf(key, sizeof key, "peer %s", table->peers[i]->name);
        bench_record(key, table->peer_seconds[i], "%s", name);
    }
}

static void report(product_table *table, const product_case *chosen,
                   const product_measurement *result) {
    const bool is_product = chosen->call == CALL_PRODUCT;
    const double least =
        result->bytes / (is_product ? table->bandwidth.read : table->bandwidth.copy);
    char text[ROW_TEXT] = "", settings[ROW_TEXT];
    FILE *row = fmemopen(text, sizeof text - 1, "w");
    if (!row)
        bench_fail("out of memory");
    fprintf(row, "%-16.16s %7lld %7d %10.1f %10.1f %4.0f%% %7.0e", basename(chosen->workload),
            (long long)table->workload.size, chosen->members, 1e6 * result->seconds, 1e6 * least,
            100 * least / result->seconds, result->error);
    write_figure(row, 6, 2, chosen->storage == STORAGE_LENT ? NAN : result->memory);
    const double speed_up = write_peers(row, table, is_product, result->seconds);
    product_describe(chosen, settings, sizeof settings);
    fprintf(row, "  %s%s", settings, result->is_right ? "" : "WRONG");
    fclose(row);

    puts(text);
    fflush(stdout);
    record(table, chosen, result, least);
    if (least >= least_ranked_floor)
        rank(&table->by_floor, least / result->seconds, text);
    if (isfinite(speed_up))
        rank(&table->by_peer, speed_up, text);
}

void product_table_add(void *state, const product_case *chosen) {
    product_table *table = state;
    use_workload(table, chosen);
    if (!can_run(table, chosen)) {
        table->left_out++;
        return;
    }
    use_problem(table, chosen);
    const product_measurement result = product_measure(&table->problem, chosen, table->budget);
    report(table, chosen, &result);
    table->rows++;
    table->wrong += !result.is_right;
}

static void print_ranking(const product_table *table, const product_ranking *ranking) {
    print_heading(table);
    for (int i = 0; i < ranking->count; i++)
        puts(ranking->rows[i].text);
}

void product_table_print_worst(const product_table *table) {
    printf("\nThe lowest shares of a floor of %.0f us or more:\n", 1e6 * least_ranked_floor);
    print_ranking(table, &table->by_floor);
    if (table->peer_count) {
        printf("\nThe lowest speed-ups:\n");
        print_ranking(table, &table->by_peer);
    }
}

bool product_table_end(product_table *table) {
    drop_workload(table);
    printf("\n%d cases, %d wrong", table->rows, table->wrong);
    if (table->left_out)
        printf("; %d left out, as not symmetric or over %.0f MB", table->left_out,
               table->most_bytes / 1e6);
    printf("\n");
    return table->rows > 0 && table->wrong == 0;
}
