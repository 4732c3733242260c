/* A template: one family's kernel that runs every operation on every row of operands. */

/* Out of line, so that each operation is compiled once for all storages. */
OUT_OF_LINE void MPS_FN(test_apply)(int op, MPS_MP out, mps_mask mask, MPS_MP a, MPS_MP b,
                                    MPS_MP c) {
    /* clang-format off */
    switch (op) {
        UNARY(RUN_1) RUN_1(copy) RUN_1(neg) RUN_1(conj)
        RUN_2(add) RUN_2(sub) RUN_2(mul) RUN_2(div) RUN_2(pow)
        RUN(madd, (out, a, b, c)) RUN(fma, (out, a, b, c))
        RUN(axpy, (MPS_FN(copy)(out, c), MPS_FN(number)(2, 0), a))
        COMPARE(equal, (mask, a, b)) COMPARE(not_equal, (mask, a, b))
        COMPARE(is_nan, (mask, a)) COMPARE(is_finite, (mask, a))
#if MPS_IS_COMPLEX
        RUN(abs, (MPS_FN(re)(MPS_FN(fill)(out, MPS_FN(number)(0, 0))), a))
        RUN(arg, (MPS_FN(re)(MPS_FN(fill)(out, MPS_FN(number)(0, 0))), a))
#else
        REAL_UNARY(RUN_1) REAL_BINARY(RUN_2) RUN_1(abs) RUN_2(min) RUN_2(max)
        COMPARE(less, (mask, a, b)) COMPARE(less_equal, (mask, a, b))
        COMPARE(greater, (mask, a, b)) COMPARE(greater_equal, (mask, a, b))
#endif
        default: MPS_FN(copy)(out, a); return;
    }
    /* clang-format on */
    MPS_FN(select)(out, mask, c, a);
}

/* Copies the operands into `room`, works there, and copies the result out. */
OUT_OF_LINE void MPS_FN(test_staged)(mps_share share, const operation_args *args, int op, int row,
                                     MPS_FN(array) room, mps_mask mask) {
    for (int k = 0; k < 3; k++)
        MPS_FN(copy)(MPS_FN(item)(room, k), MPS_FN(at)(share, &args->in, row, k));
    const MPS_MP out = MPS_FN(item)(room, 3);
    MPS_FN(test_apply)
    (op, out, mask, MPS_FN(item)(room, 0), MPS_FN(item)(room, 1), MPS_FN(item)(room, 2));
    const MPS_SCALAR weights[] = {MPS_FN(number)(2, 0), MPS_FN(number)(-1, 0),
                                  MPS_FN(number)(0.5, 0)};
    const MPS_MP result = MPS_FN(at)(share, &args->out, op, row);
    if (op == OP_combine)
        MPS_FN(combine)(result, weights, MPS_FN(items)(room, 0, 3));
    else
        MPS_FN(copy)(result, out);
}

FAMILY_KERNEL(MPS_FN(test_operations), operation_args, args, i, share) {
    const int op = (int)(i / ROWS), row = (int)(i % ROWS);
    if (args->storage == STORAGE_FIXED) {
        /* clang-format off */
        STAGE_FIXED(1) STAGE_FIXED(3) STAGE_FIXED(17) STAGE_FIXED(33)
        /* clang-format on */
    } else if (args->storage == STORAGE_DYNAMIC || op == OP_combine) {
        const MPS_FN(array) room = MPS_FN(temporaries)(&share, 4);
        MPS_FN(test_staged)(share, args, op, row, room, mps_mask_temporary(&share));
    } else {
        const mps_mask mask = mps_mask_temporary(&share);
        const MPS_MP a = MPS_FN(at)(share, &args->in, row, 0);
        const MPS_MP b = MPS_FN(at)(share, &args->in, row, 1);
        const MPS_MP c = MPS_FN(at)(share, &args->in, row, 2);
        MPS_FN(test_apply)(op, MPS_FN(at)(share, &args->out, op, row), mask, a, b, c);
    }
}
