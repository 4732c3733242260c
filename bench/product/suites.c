/* Spells out the headline cases and the sweep, in the words of the command line. */
#include "product/suites.h"
#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

void product_visit_headlines(product_visitor *visit, void *state) {
    static const char *const lines[][2] = {
        {"diffusion3d", "members=1,4,8,32"},
        {"diffusion3d", "members=32 form=symmetric storage=copied,float"},
        {"diffusion3d", "members=32 call=set_values values=inner,outer"},
        {"diffusion3d", "members=32 form=affine call=product,set_coefficients"},
        {"diffusion3d", "members=128 form=general,symmetric"},
        {"collision", "members=1024,8192"},
        {"kinetics", "members=131072"},
        {"powerlaw", "members=4,32"},
        {"diffusion3d", "size=5 members=16"},
    };
    for (int i = 0; i < COUNT(lines); i++)
        product_visit_line(lines[i][0], lines[i][1], visit, state);
}

static const int member_counts[] = {1, 2, 3, 5, 8, 12, 16, 33, 64, 100, 256, 1000, 100000};

/* Ways to vary the general product on doubles. Any pattern can take them. */
static const char *const variations[] = {"op=transpose",
                                         "columns=4",
                                         "type=float32",
                                         "type=complex128",
                                         "type=complex64",
                                         "form=affine",
                                         "type=complex128 op=adjoint"};

typedef struct {
    const char *workload;
    int size, members;
    product_visitor *visit;
    void *state;
} point;

static void visit_point(const point *at, const char *variation) {
    char line[128];
    snprintf(line, sizeof line, "size=%d members=%d %s", at->size, at->members, variation);
    product_visit_line(at->workload, line, at->visit, at->state);
}

/* A grid has (3 side - 2)^dim entries. */
static int side_for(double entries, int dim, int largest) {
    return (int)fmin(largest, fmax(2, (pow(entries, 1.0 / dim) + 2) / 3));
}

/* The 27-point stencil takes every variation; other patterns take them in turn. */
static void sweep_generated(double bytes, point at) {
    for (int i = 0; i < COUNT(member_counts); i++) {
        at.members = member_counts[i];
        const double entries = bytes / sizeof(double) / at.members;

        at.workload = "diffusion3d";
        at.size = side_for(entries, 3, 64);
        visit_point(&at, "form=general,symmetric storage=copied,float");
        visit_point(&at, "type=complex64 form=hermitian");
        for (int k = 0; k < COUNT(variations) - 1; k++)
            visit_point(&at, variations[k]);

        at.workload = "diffusion2d";
        at.size = side_for(entries, 2, 1024);
        visit_point(&at, "form=general,symmetric");
        visit_point(&at, variations[i % COUNT(variations)]);

        at.workload = "powerlaw";
        at.size = (int)fmin(500000, fmax(32, entries / 12));
        visit_point(&at, "op=none,transpose");
        visit_point(&at, variations[1 + i % (COUNT(variations) - 1)]);
    }
}

/* Every other member count of a file is plain, and the rest take the variations in turn. */
static void sweep_files(const char *folder, point at) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*.mtx", folder);
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) != 0)
        printf("(%s has no .mtx files)\n", folder);
    int turn = 0;
    for (size_t file = 0; file < found.gl_pathc; file++)
        for (int i = 0; i < COUNT(member_counts); i++, turn++) {
            at.workload = found.gl_pathv[file];
            at.members = member_counts[i];
            visit_point(&at, turn % 2 ? variations[turn / 2 % COUNT(variations)] : "");
        }
    globfree(&found);
}

void product_visit_sweep(double bytes, product_visitor *visit, void *state) {
    const point start = {.visit = visit, .state = state};
    sweep_generated(bytes, start);
    const char *folder = getenv("MPS_TEST_MATRICES");
    if (folder)
        sweep_files(folder, start);
    else
        printf("(no files, since MPS_TEST_MATRICES is not set)\n");
}
