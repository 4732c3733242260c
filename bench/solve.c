/* Times warm Krylov solves to the default tolerance, and checks each by a product of its own.
 * Usage: solve host|cuda [--threads N] [--targets | --sweep | --schedules | CASE ...]
 * A case is WORKLOAD,SIZE,MEMBERS,METHOD[,OPTION ...]. A size of 0 is the workload's usual one. An
 * option is a preconditioner (else jacobi), wide, resident, symmetric or refresh, which has the
 * preconditioner rebuilt in every solve. --schedules times both schedules beside the one that is
 * picked, on a ladder of sizes. */
#include "solve/system.h"
#include <stdlib.h>
#include <string.h>

static const char *const gpu_targets[] = {"collision,0,8192,bicgstab",
                                          "collision,0,8192,bicgstab,refresh",
                                          "kinetics,0,131072,bicgstab",
                                          "kinetics,0,131072,bicgstab,refresh",
                                          "diffusion3d,0,32,cg,symmetric,refresh",
                                          NULL};
static const char *const host_targets[] = {"collision,0,1024,bicgstab,refresh",
                                           "kinetics,0,16384,bicgstab,refresh",
                                           "diffusion3d,32,32,cg,symmetric,refresh", NULL};

/* From 10 rows to 20,000, even and uneven, and from one member to many. */
static const char *const sweep[] = {"kinetics,10,100000,bicgstab",
                                    "kinetics,10,100000,gmres",
                                    "kinetics,200,256,bicgstab",
                                    "kinetics,200,256,gmres",
                                    "network,200,2048,bicgstab",
                                    "network,200,2048,gmres",
                                    "network,3000,256,bicgstab",
                                    "network,3000,256,gmres",
                                    "network,20000,64,bicgstab",
                                    "network,20000,64,gmres",
                                    "collision,14,2048,bicgstab",
                                    "collision,32,1,bicgstab",
                                    "collision,32,3,bicgstab",
                                    "collision,32,12,bicgstab",
                                    "collision,32,33,bicgstab",
                                    "collision,32,100,bicgstab",
                                    "collision,32,1000,bicgstab",
                                    "collision,32,1000,gmres",
                                    "collision,33,1000,bicgstab",
                                    "collision,55,256,bicgstab",
                                    "collision,62,256,bicgstab",
                                    "collision,141,64,bicgstab",
                                    "collision,141,64,gmres",
                                    "diffusion2d,55,100,cg",
                                    "diffusion2d,55,100,cg,block_jacobi",
                                    "diffusion2d,55,100,cg,chebyshev",
                                    NULL};

typedef struct solve_case {
    char workload[256];
    long long size, members;
    mps_solver_options options;
    mps_form form;
    bool refreshes;
} solve_case;

static bool read_method(const char *word, mps_solver_options *options) {
    for (options->method = MPS_METHOD_AUTO; mps_method_name(options->method); options->method++)
        if (strcmp(word, mps_method_name(options->method)) == 0)
            return true;
    return false;
}

static bool read_option(const char *word, solve_case *chosen) {
    mps_solver_options *options = &chosen->options;
    mps_precond precond = MPS_PRECOND_NONE;
    while (mps_precond_name(precond) && strcmp(word, mps_precond_name(precond)) != 0)
        precond++;
    if (mps_precond_name(precond))
        options->precond = precond;
    else if (strcmp(word, "wide") == 0)
        options->schedule = MPS_SCHEDULE_WIDE;
    else if (strcmp(word, "resident") == 0)
        options->schedule = MPS_SCHEDULE_RESIDENT;
    else if (strcmp(word, "symmetric") == 0)
        chosen->form = MPS_FORM_SYMMETRIC;
    else if (strcmp(word, "refresh") == 0)
        chosen->refreshes = true;
    else
        return false;
    return true;
}

static solve_case read_case(const char *text) {
    solve_case chosen = {0};
    char *rest = chosen.workload;
    snprintf(chosen.workload, sizeof chosen.workload, "%s", text);
    strsep(&rest, ",");
    chosen.size = rest ? strtoll(strsep(&rest, ","), NULL, 10) : 0;
    chosen.members = rest ? strtoll(strsep(&rest, ","), NULL, 10) : 0;
    if (chosen.size < 0 || chosen.members < 1 || !rest ||
        !read_method(strsep(&rest, ","), &chosen.options))
        bench_fail("%s is not WORKLOAD,SIZE,MEMBERS,METHOD[,OPTION ...]", text);
    while (rest)
        if (!read_option(strsep(&rest, ","), &chosen))
            bench_fail("%s has an unknown option", text);
    if (chosen.options.method != MPS_METHOD_AUTO && chosen.options.method != MPS_METHOD_LU &&
        chosen.options.precond == MPS_PRECOND_AUTO)
        chosen.options.precond = MPS_PRECOND_JACOBI;
    return chosen;
}

/* The ensemble of the last case, which the next may share. */
typedef struct held {
    solve_case of;
    bench_workload workload;
    bench_system system;
} held;

static void release(held *last) {
    bench_system_destroy(&last->system);
    bench_workload_close(&last->workload);
}

static void hold(mps_context *context, const solve_case *chosen, held *last) {
    if (strcmp(chosen->workload, last->of.workload) == 0 && chosen->size == last->of.size &&
        chosen->members == last->of.members && chosen->form == last->of.form)
        return;
    release(last);
    last->of = *chosen;
    last->workload = bench_workload_open(context, chosen->workload, chosen->size);
    mps_view values = bench_workload_values(&last->workload, chosen->members);
    mps_view rhs = bench_workload_rhs(&last->workload, chosen->members);
    last->system = bench_system_create(last->workload.graph, chosen->form, &values, &rhs);
    mps_view_destroy(&values);
    mps_view_destroy(&rhs);
}

static bool run_case(mps_context *context, const char *text, held *last) {
    const solve_case chosen = read_case(text);
    hold(context, &chosen, last);
    const bench_solution found =
        bench_system_solve(&last->system, &chosen.options, chosen.refreshes, BENCH_BUDGET);
    const bool is_right = found.is_right && !found.failed;
    const double work =
        found.mean_iterations * (double)chosen.members * (double)last->workload.csr.entries;
    printf("%-42s %7lld %-8s %6.1f %5d %10.3f %10.3f %8.2f %8.1e %s\n", text,
           (long long)last->workload.csr.rows,
           found.schedule == MPS_SCHEDULE_RESIDENT ? "resident" : "wide", found.mean_iterations,
           found.most_iterations, 1e3 * found.seconds, 1e6 * found.seconds / (double)chosen.members,
           1e12 * found.seconds / work, found.residual, is_right ? "" : "WRONG");
    fflush(stdout);
    bench_record("time", found.seconds, "solve %s", text);
    return is_right;
}

/* Each size comes with few members, and with enough to fill a GPU. */
static bool compare_schedules(mps_context *context, held *last) {
    static const struct {
        const char *workload;
        int size, members;
    } rungs[] = {{"network", 1000, 12},  {"network", 1000, 1024}, {"network", 3000, 12},
                 {"network", 3000, 384}, {"network", 8000, 12},   {"network", 8000, 160},
                 {"network", 20000, 12}, {"network", 20000, 160}, {"network", 60000, 160},
                 {"collision", 55, 12},  {"collision", 55, 384},  {"collision", 90, 12},
                 {"collision", 90, 160}, {"collision", 141, 12},  {"collision", 141, 160},
                 {"collision", 250, 160}};
    static const char *const ways[] = {"bicgstab", "bicgstab,wide", "bicgstab,resident",
                                       "gmres",    "gmres,wide",    "gmres,resident"};
    bool is_right = true;
    for (size_t rung = 0; rung < sizeof rungs / sizeof *rungs; rung++)
        for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
            char text[64];
            snprintf(text, sizeof text, "%s,%d,%d,%s", rungs[rung].workload, rungs[rung].size,
                     rungs[rung].members, ways[way]);
            is_right &= run_case(context, text, last);
        }
    return is_right;
}

int main(int argc, char **argv) {
    const bool has_threads = argc > 3 && strcmp(argv[2], "--threads") == 0;
    mps_context *context =
        bench_open(argc > 1 ? argv[1] : "host", has_threads ? (int)strtol(argv[3], NULL, 10) : 0);
    const char *const *given = (const char *const *)argv + (argc < 2 ? argc : 2 + 2 * has_threads);
    const char *const *targets =
        mps_context_get_info(context).device == MPS_DEVICE_CUDA ? gpu_targets : host_targets;
    const char *const *lists[2] = {given, NULL};
    if (!given[0] || strcmp(given[0], "--targets") == 0)
        lists[0] = targets;
    if (!given[0] || strcmp(given[0], "--sweep") == 0)
        lists[!given[0]] = sweep;
    printf("%-42s %7s %-8s %12s %10s %10s %8s %8s\n", "case", "rows", "schedule", "iterations",
           "ms", "us/member", "ps/entry", "residual");
    held last = {0};
    bool is_right = true;
    if (given[0] && strcmp(given[0], "--schedules") == 0) {
        lists[0] = NULL;
        is_right = compare_schedules(context, &last);
    }
    for (int list = 0; list < 2 && lists[list]; list++)
        for (const char *const *text = lists[list]; *text; text++)
            is_right &= run_case(context, *text, &last);
    printf("Iterations are the mean and the most. ps/entry is for each entry and iteration.\n");
    release(&last);
    mps_context_destroy(context);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
