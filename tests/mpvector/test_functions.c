/* Every operation on MP vectors against libm, member by member, in kernels. */
#include "mpvector/operations.h"
#include "support/families.h"
#include <stdlib.h>

enum {
    ROWS = 12 /* of operands: three ranges and the special values, three times over */
};

typedef enum storage_kind {
    STORAGE_FIXED,
    STORAGE_DYNAMIC,
    STORAGE_STRIDED /* straight in vectors whose members are not innermost */
} storage_kind;

typedef struct operation_args {
    mps_vector in, out; /* (row, operand) and (operation, row) */
    storage_kind storage;
} operation_args;

#define RUN(name, operands)                                                                        \
    case OP_##name:                                                                                \
        MPS_FN(name) operands;                                                                     \
        return;
#define RUN_1(name) RUN(name, (out, a))
#define RUN_2(name) RUN(name, (out, a, b))
#define COMPARE(name, operands)                                                                    \
    case OP_##name:                                                                                \
        MPS_FN(name) operands;                                                                     \
        break;
#define STAGE_FIXED(length)                                                                        \
    if (share.members == (length)) {                                                               \
        MPS_FIXED_ARRAY(MPS_MP, room, share, length, 4);                                           \
        MPS_FIXED(mps_mask, mask, share, length);                                                  \
        MPS_FN(test_staged)(share, args, op, row, room, mask);                                     \
    }

#define MPS_TEMPLATE "mpvector/operations_kernel.h"
#include <mpsparse/detail/mp_families.h>

/* Both sides of each branch cut for a complex type. All are exact in float. */
static mps_complex128 special_value(random_stream *stream, mps_dtype dtype) {
    static const double reals[] = {0.0,     -0.0,   1,    -1,    2,        0.5,       -2.5,
                                   0x1p-40, 0x1p40, 1000, -1000, INFINITY, -INFINITY, NAN};
    static const mps_complex128 cuts[] = {{-2, 0.0},    {-2, -0.0},         {2, 0.0},  {2, -0.0},
                                          {0.0, 2},     {-0.0, 2},          {0.0, -2}, {-0.0, -2},
                                          {1, 0x1p-12}, {0x1p-20, -0x1p-22}};
    if (is_complex_type(dtype))
        return cuts[random_integer(stream, 0, COUNT_OF(cuts) - 1)];
    return mps_mpz_number(reals[random_integer(stream, 0, COUNT_OF(reals) - 1)], 0);
}

static mps_complex128 *make_operands(random_stream *stream, mps_dtype dtype, int members) {
    static const double scales[] = {1, 4, 8};
    mps_complex128 *in = random_scalars(stream, dtype, ROWS * 3 * members);
    for (int k = 0; k < ROWS * 3 * members; k++) {
        const int kind = k / (3 * members) % 4;
        in[k] = kind == 3 ? special_value(stream, dtype)
                          : mps_mpz_number(in[k].re * scales[kind], in[k].im * scales[kind]);
    }
    return in;
}

static void put_members_outermost(mps_view *view) {
    view->stride[MPS_COLUMNS] = 1;
    view->stride[MPS_ROWS] = view->extent[MPS_COLUMNS];
    view->stride[MPS_MEMBERS] = view->extent[MPS_ROWS] * view->extent[MPS_COLUMNS];
}

static void check_operations(random_stream *stream, mps_dtype dtype, int members,
                             storage_kind storage) {
    static const mps_mp_kernel *const kernels[] = FAMILY_KERNELS(test_operations);
    const int operations = is_complex_type(dtype) ? COMPLEX_OPERATIONS : REAL_OPERATIONS;
    operation_args args;
    args.storage = storage;
    OK(mps_vector_create(context, "in", dtype, ROWS, 3, members, &args.in));
    OK(mps_vector_create(context, "out", dtype, operations, ROWS, members, &args.out));
    if (storage == STORAGE_STRIDED) {
        put_members_outermost(&args.in.view);
        put_members_outermost(&args.out.view);
    }
    mps_complex128 *in = make_operands(stream, dtype, members);
    write_view(&args.in.view, in);
    mps_member_policy policy = mps_members(0, operations * ROWS, members);
    policy.scratch = 4 * (int64_t)mps_dtype_size(dtype) + 1;
    OK(mps_parallel_for_members(context, NULL, policy, kernels[dtype], &args));

    mps_complex128 *out = read_view(&args.out.view);
    int wrong = 0;
    for (int k = 0; k < operations * ROWS * members && wrong < 5; k++) {
        const mps_complex128 *at = &in[k / members % ROWS * 3 * members + k % members];
        const mps_complex128 operands[] = {at[0], at[members], at[2 * members]};
        wrong += !matches_libm((operation)(k / members / ROWS), dtype, operands, out[k]);
    }
    CHECK(wrong == 0);
    free(in);
    free(out);
    mps_vector_destroy(&args.in);
    mps_vector_destroy(&args.out);
}

static void sweep(storage_kind storage) {
    static const int lengths[] = {1, 3, 17, 33};
    random_stream stream = {41};
    for (int isa = 0; next_isa(&isa);)
        for (int type = 0; type < COUNT_OF(scalar_types); type++)
            for (int k = 0; k < COUNT_OF(lengths); k++) {
                describe_case("%s, %d members", mps_dtype_name(scalar_types[type]), lengths[k]);
                check_operations(&stream, scalar_types[type], lengths[k], storage);
            }
}

static void fixed_length_operations_match_libm(void) {
    sweep(STORAGE_FIXED);
}

static void dynamic_length_operations_match_libm(void) {
    sweep(STORAGE_DYNAMIC);
}

static void operations_on_strided_members_match_libm(void) {
    sweep(STORAGE_STRIDED);
}

const test_case test_cases[] = {
    TEST_CASE(fixed_length_operations_match_libm),
    TEST_CASE(dynamic_length_operations_match_libm),
    TEST_CASE(operations_on_strided_members_match_libm),
    TEST_END,
};
