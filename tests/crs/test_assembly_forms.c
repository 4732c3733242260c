/* Assembly from kernels against a model, over random patterns, forms, types, modes and ranges. */
#include "support/ensembles.h"
#include "support/families.h"
#include <stdlib.h>

enum {
    GROUP = 3,   /* entries in one call */
    REPEATS = 4, /* items that add atomically to each row */
    ROUNDS = 3
};

typedef enum call_style {
    BY_ENTRY,
    BY_ROW,
    BY_SCALARS
} call_style;

typedef struct trial_args {
    mps_assembly assembly;
    mps_vector entries;
    mps_assembly_mode mode;
    call_style style;
} trial_args;

#define MPS_TEMPLATE "crs/assembly_kernel.h"
#include <mpsparse/detail/mp_families.h>

static void run_between_begin_and_end(mps_crs *matrix, const mps_mp_kernel *kernel, int repeats,
                                      trial_args *args) {
    const mps_crs_info info = mps_crs_get_info(matrix);
    mps_member_policy policy = mps_members(0, repeats * info.rows, info.members);
    policy.scratch = GROUP * sizeof(mps_complex128);
    OK(mps_assembly_begin(matrix, &args->assembly));
    OK(mps_parallel_for_members(context, NULL, policy, kernel, args));
    OK(mps_assembly_end(&args->assembly));
}

/* Does to values[entry][member] of a whole matrix what the kernel does to `count` of its members.
 */
static void model_write(const mps_crs_info *info, const trial_args *args,
                        const mps_complex128 *given, int64_t first, int64_t count,
                        mps_complex128 *values) {
    const mps_csr csr = mps_graph_get_csr(info->graph, MPS_SPACE_HOST);
    const double kept = args->mode != MPS_REPLACE;
    const double times = args->mode == MPS_ATOMIC_ADD ? REPEATS : 1;
    for (int64_t row = 0; row < csr.rows; row++)
        for (int64_t entry = csr.row_offsets[row]; entry < csr.row_offsets[row + 1]; entry++) {
            const int64_t column = csr.column_indices[entry];
            const bool is_mirror = is_mirrored_form(info->form) && column > row;
            const int64_t source = is_mirror ? mps_csr_find(&csr, column, row) : entry;
            const double sign = info->form == MPS_FORM_HERMITIAN ? (row > column) - is_mirror : 1;
            for (int64_t s = 0; s < count; s++) {
                const mps_complex128 x =
                    given[source * count + (args->style == BY_SCALARS ? 0 : s)];
                mps_complex128 *value = &values[entry * info->members + first + s];
                value->re = kept * value->re + times * x.re;
                value->im = kept * value->im + times * sign * x.im;
            }
        }
}

static void check_range(random_stream *stream, mps_crs *matrix, int64_t first, int64_t count) {
    static const mps_mp_kernel *const writers[] = FAMILY_KERNELS(test_write);
    static const mps_mp_kernel *const readers[] = FAMILY_KERNELS(test_read);
    const mps_crs_info info = mps_crs_get_info(matrix);
    mps_crs *range = NULL;
    OK(mps_crs_range(matrix, first, count, &range));
    mps_complex128 *expected = read_values(matrix);
    mps_complex128 *given = random_scalars(stream, info.dtype, info.entries * count);
    trial_args args;
    args.entries = vector_of(info.dtype, info.entries, 1, count, given);
    args.mode = (mps_assembly_mode)random_integer(stream, MPS_REPLACE, MPS_ATOMIC_ADD);
    args.style = (call_style)random_integer(stream, BY_ENTRY, BY_SCALARS);

    run_between_begin_and_end(range, writers[info.dtype], args.mode == MPS_ATOMIC_ADD ? REPEATS : 1,
                              &args);
    CHECK(mps_crs_get_info(matrix).version > info.version);
    model_write(&info, &args, given, first, count, expected);
    mps_complex128 *got = read_values(matrix);
    const double epsilon = epsilon_of(info.float_storage ? MPS_FLOAT32 : info.dtype);
    CHECK(all_close(got, expected, info.entries * info.members, 4 * REPEATS * epsilon));

    run_between_begin_and_end(range, readers[info.dtype], 1, &args);
    mps_complex128 *read = read_view(&args.entries.view);
    mps_complex128 *stored = read_values(range);
    CHECK(all_close(read, stored, info.entries * count, 0));
    free(read);
    free(stored);
    free(got);
    free(given);
    free(expected);
    mps_vector_destroy(&args.entries);
    mps_crs_destroy(range);
}

static void check_variant(random_stream *stream, const variant *kind, mps_dtype dtype) {
    static const int member_counts[] = {1, 3, 17, 33, 70, 131};
    const int64_t members = member_counts[random_integer(stream, 0, COUNT_OF(member_counts) - 1)];
    const int64_t rows = random_integer(stream, 1, 12);
    const int64_t columns = is_mirrored_form(kind->form) ? rows : random_integer(stream, 1, 12);
    describe_case("%s, %s, %d members", kind->name, mps_dtype_name(dtype), (int)members);
    triplets pattern = random_triplets(stream, rows, columns, 4 * rows);
    const recipe how = {kind, dtype, members, 2, false};
    ensemble model = random_ensemble(stream, &pattern, how);
    if (kind->form == MPS_FORM_AFFINE) {
        mps_assembly assembly;
        FAILS(mps_assembly_begin(model.matrix, &assembly), MPS_ERROR_FORM, "mps_crs_convert");
    } else {
        check_range(stream, model.matrix, 0, members);
        const int64_t first = random_integer(stream, 0, members - 1);
        check_range(stream, model.matrix, first, random_integer(stream, 1, members - first));
    }
    free_ensemble(&model);
    free_triplets(&pattern);
}

static void assembly_matches_a_model_in_every_form(void) {
    random_stream stream = {43};
    for (int round = 0; round < ROUNDS; round++)
        for (int kind = 0; kind < VARIANTS; kind++)
            for (int type = 0; type < COUNT_OF(scalar_types); type++)
                check_variant(&stream, &variants[kind], scalar_types[type]);
}

const test_case test_cases[] = {
    TEST_CASE(assembly_matches_a_model_in_every_form),
    TEST_END,
};
