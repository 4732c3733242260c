/* A whole study: solves -div(k grad u) = 1 for many samples of a log-normal k, a group at a time,
 * and writes the mean and the variance of u at each node.
 *
 *     diffusion_study [host|cuda] [cells along an axis] [samples] [folder for the results]
 *
 * One matrix and one solver serve every group, so the multigrid hierarchy's shape is built once.
 * The assembly is in diffusion.h. */
#include "diffusion.h"
#include "example.h"

typedef struct study {
    mps_context *context;
    diffusion problem;
    int64_t rows, done;
    mps_crs *matrix;
    mps_solver *solver;
    mps_vector xi, load, u;
    mps_vector mean, variance;    /* of the samples so far; the variance divides by their number */
    mps_vector new_mean, scratch; /* of the latest group */
    int64_t iterations;
} study;

static void create_vector(study *s, const char *label, int64_t rows, int64_t members,
                          mps_vector *vector) {
    require(s->context,
            mps_vector_create(s->context, label, MPS_FLOAT64, rows, 1, members, vector));
}

static void open_study(study *s, int cells) {
    mps_context *context = s->context;
    require(context, diffusion_create(context, cells, &s->problem));
    s->rows = mps_graph_get_csr(s->problem.graph, MPS_SPACE_HOST).rows;
    mps_crs_options storage;
    memset(&storage, 0, sizeof storage);
    storage.form = MPS_FORM_SYMMETRIC;
    require(context, mps_crs_create(s->problem.graph, DIFFUSION_MEMBERS, &storage, &s->matrix));
    mps_solver_options options;
    memset(&options, 0, sizeof options);
    options.method = MPS_METHOD_CG;
    options.precond = MPS_PRECOND_AMG;
    require(context, mps_solver_create(s->matrix, &options, &s->solver));

    create_vector(s, "xi", DIFFUSION_TERMS, DIFFUSION_MEMBERS, &s->xi);
    create_vector(s, "u", s->rows, DIFFUSION_MEMBERS, &s->u);
    mps_vector *fields[] = {&s->load, &s->mean, &s->variance, &s->new_mean, &s->scratch};
    for (int k = 0; k < 5; k++)
        create_vector(s, "field", s->rows, 1, fields[k]);
    require(context, mps_vector_fill(context, mps_real(pow(cells, -3)), &s->load));
}

static void close_study(study *s) {
    mps_vector *vectors[] = {&s->xi,       &s->u,        &s->load,   &s->mean,
                             &s->variance, &s->new_mean, &s->scratch};
    for (int k = 0; k < 7; k++)
        mps_vector_destroy(vectors[k]);
    mps_solver_destroy(s->solver);
    mps_crs_destroy(s->matrix);
    diffusion_destroy(&s->problem);
    mps_context_destroy(s->context);
}

/* Draws, assembles and solves a group. The last may leave some members idle. */
static void solve_group(study *s, int count) {
    mps_context *context = s->context;
    double normals[DIFFUSION_TERMS * DIFFUSION_MEMBERS];
    draw_normals((uint64_t)s->done + 1, normals, DIFFUSION_TERMS * DIFFUSION_MEMBERS);
    require(context, mps_memory_copy(context, s->xi.view.data, s->xi.view.space, normals,
                                     MPS_SPACE_HOST, sizeof normals));
    require(context, diffusion_assemble(&s->problem, &s->xi, s->matrix));

    uint8_t active[DIFFUSION_MEMBERS];
    for (int member = 0; member < DIFFUSION_MEMBERS; member++)
        active[member] = member < count;
    mps_solve_options how;
    memset(&how, 0, sizeof how);
    how.active = active;
    mps_solve_report report;
    require(context, mps_solver_solve(s->solver, &s->load, &s->u, &how, &report));
    for (int member = 0; member < count; member++)
        s->iterations += report.iterations[member];
}

/* y = a x + b y */
static void blend(const study *s, double a, const mps_vector *x, double b, const mps_vector *y) {
    require(s->context, mps_vector_axpby(s->context, mps_real(a), x, mps_real(b), y));
}

/* Pools the group, a share w of all samples, with the earlier ones. The variance gains
 * w (1 - w) times the square of the difference of the means. */
static void pool_group(study *s, int count) {
    mps_context *context = s->context;
    const double w = (double)count / (double)(s->done + count);
    mps_vector group;
    require(context, mps_vector_range(context, &s->u, 0, count, &group));
    require(context, mps_vector_mean(context, &group, &s->new_mean));
    require(context, mps_vector_variance(context, &group, 0, &s->scratch));
    blend(s, w, &s->scratch, 1 - w, &s->variance);
    blend(s, -1, &s->mean, 1, &s->new_mean);
    blend(s, w, &s->new_mean, 1, &s->mean);
    require(context, mps_vector_multiply(context, &s->new_mean, &s->new_mean, &s->scratch));
    blend(s, w * (1 - w), &s->scratch, 1, &s->variance);
    s->done += count;
}

static double at_centre(const study *s, const mps_vector *field) {
    const int side = s->problem.cells - 1;
    const int node = side / 2 * (1 + side + side * side);
    double value = 0;
    require(s->context,
            mps_memory_copy(s->context, &value, MPS_SPACE_HOST, (double *)field->view.data + node,
                            field->view.space, sizeof value));
    return value;
}

static void write_field(const study *s, const mps_vector *field, const char *folder,
                        const char *name) {
    char path[FILENAME_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) {
        fprintf(stderr, "the folder's name is too long\n");
        exit(EXIT_FAILURE);
    }
    require(s->context, mps_vector_write(s->context, field, 0, path, NULL));
    printf("wrote %s\n", path);
}

int main(int argc, char **argv) {
    const long cells = argc > 2 ? strtol(argv[2], NULL, 10) : 16;
    const long samples = argc > 3 ? strtol(argv[3], NULL, 10) : 1000;
    if (cells < 2 || cells > 400 || samples < 2) {
        fprintf(stderr, "usage: %s [host|cuda] [cells, 2 to 400] [samples, 2 or more] [folder]\n",
                argv[0]);
        return EXIT_FAILURE;
    }
    study s;
    memset(&s, 0, sizeof s);
    s.context = open_device(argc, argv);
    mps_timer timer;
    double seconds = 0;
    require(s.context, mps_timer_start(s.context, &timer));
    open_study(&s, (int)cells);
    while (s.done < samples) {
        const int count =
            samples - s.done < DIFFUSION_MEMBERS ? (int)(samples - s.done) : (int)DIFFUSION_MEMBERS;
        solve_group(&s, count);
        pool_group(&s, count);
    }
    const double unbiased = (double)samples / (double)(samples - 1);
    require(s.context, mps_vector_scale(s.context, mps_real(unbiased), &s.variance));
    require(s.context, mps_timer_read(&timer, &seconds));

    const mps_amg_summary summary = mps_solver_get_amg_summary(s.solver);
    printf("%ld samples on %ld^3 cells in %.3f s, on %s\n", samples, cells, seconds,
           mps_context_get_info(s.context).name);
    printf("%d levels, operator complexity %.2f, %lld build(s), %.1f iterations a sample\n",
           summary.levels, summary.operator_complexity, (long long)summary.builds,
           (double)s.iterations / (double)samples);
    printf("at the centre, u has the mean %.6g and the variance %.6g\n", at_centre(&s, &s.mean),
           at_centre(&s, &s.variance));
    write_field(&s, &s.mean, argc > 4 ? argv[4] : ".", "mean.mtx");
    write_field(&s, &s.variance, argc > 4 ? argv[4] : ".", "variance.mtx");
    close_study(&s);
    return EXIT_SUCCESS;
}
