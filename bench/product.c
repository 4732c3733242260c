/* Times the ensemble product beside its floor and its peers, and checks every result. */
#include "product/suites.h"
#include "product/table.h"
#include <getopt.h>
#include <malloc.h>
#include <stdlib.h>

static const product_peer *const peers_on[][MOST_PEERS + 1] = {
#ifdef BENCH_HAVE_STOKHOS
    [MPS_DEVICE_CPU] = {&product_scalar_loop, &product_stokhos},
#else
    [MPS_DEVICE_CPU] = {&product_scalar_loop},
#endif
#ifdef BENCH_HAVE_CUSPARSE
    [MPS_DEVICE_CUDA] = {&product_cusparse_loop, &product_cusparse_diagonal,
                         &product_cusparse_batch, &product_stokhos_mapping},
#else
    [MPS_DEVICE_CUDA] = {NULL},
#endif
};

typedef struct {
    bool sweep, no_peers;
    int threads;
    double budget, bytes; /* 0 for the defaults */
} options;

static void print_help(void) {
    puts("Usage: product host|cuda [OPTION ...] [WORKLOAD [SETTING=A,B,... ...] ...]\n"
         "With no workload, runs the headline cases.\n\n"
         "  --sweep          search member counts, patterns, types and forms for cliffs\n"
         "  --no-peers       time the library alone\n"
         "  --threads N      host threads\n"
         "  --seconds T      timing for each figure\n"
         "  --megabytes M    leave out cases with more values; the sweep scales itself to fit\n\n"
         "Workloads: diffusion3d, diffusion2d, collision, kinetics, powerlaw, FILE.mtx\n\n"
         "Settings, with the default first. Lists multiply out. A size (a grid's side, or the\n"
         "rows) of 0 is the usual one. Inner and outer place an array's axis of members.");
    product_print_settings(stdout);
}

static double positive(const char *text) {
    char *end = NULL;
    const double number = strtod(text, &end);
    if (*end || !(number > 0 && number <= MPS_MAX_COUNT))
        bench_fail("\"%s\" is not a positive number", text);
    return number;
}

static options parse_options(int argc, char **argv) {
    static const struct option known[] = {{"sweep", no_argument, NULL, 'w'},
                                          {"no-peers", no_argument, NULL, 'n'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {"megabytes", required_argument, NULL, 'm'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    options chosen = {0};
    for (int code; (code = getopt_long(argc, argv, "", known, NULL)) != -1;)
        switch (code) {
        case 'w':
            chosen.sweep = true;
            break;
        case 'n':
            chosen.no_peers = true;
            break;
        case 't':
            chosen.threads = (int)positive(optarg);
            break;
        case 's':
            chosen.budget = positive(optarg);
            break;
        case 'm':
            chosen.bytes = 1e6 * positive(optarg);
            break;
        default:
            print_help();
            exit(code == 'h' ? EXIT_SUCCESS : EXIT_FAILURE);
        }
    return chosen;
}

static void configure(product_table *table, const options *chosen) {
    const mps_device device = mps_context_get_info(table->context).device;
    /* The sweep's cases are a few times a cache. A host needs room for two copies of the values. */
    const double usual_bytes = chosen->sweep ? 400e6 : device == MPS_DEVICE_CPU ? 2e9 : 8e9;
    const double usual_budget = chosen->sweep ? BENCH_BUDGET / 25 : BENCH_BUDGET;
    table->most_bytes = chosen->bytes > 0 ? chosen->bytes : usual_bytes;
    table->budget = chosen->budget > 0 ? chosen->budget : usual_budget;
    table->peers = peers_on[device];
    while (!chosen->no_peers && table->peers[table->peer_count])
        table->peer_count++;
}

static void sweep(product_table *table) {
    /* Keeps freed arrays in the heap. Faulting in new pages would be most of the sweep's time. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    product_visit_sweep(table->most_bytes / 2, product_table_add, table); /* complex must fit too */
    product_table_print_worst(table);
}

static void ignore_case(void *state, const product_case *chosen) {
    (void)state;
    (void)chosen;
}

int main(int argc, char **argv) {
    const options chosen = parse_options(argc, argv);
    char *const *words = argv + optind + 1;
    const int count = argc - optind - 1;
    product_visit_cases(count, words, ignore_case, NULL); /* finds bad words before any work */

    product_table table = {.context = bench_open(argv[optind], chosen.threads)};
    configure(&table, &chosen);
    product_table_begin(&table);
    product_visit_cases(count, words, product_table_add, &table);
    if (chosen.sweep)
        sweep(&table);
    else if (count == 0)
        product_visit_headlines(product_table_add, &table);
    const bool passed = product_table_end(&table);
    mps_context_destroy(table.context);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
