/* The reference product by OpenBLAS. */
#include "peers.h"
#include <cblas.h>
#include <stdlib.h>

mps_complex128 *openblas_product(const ensemble *model, mps_op op, const mps_complex128 *x) {
    static const enum CBLAS_TRANSPOSE operations[] = {[MPS_OP_NONE] = CblasNoTrans,
                                                      [MPS_OP_TRANSPOSE] = CblasTrans,
                                                      [MPS_OP_ADJOINT] = CblasConjTrans,
                                                      [MPS_OP_CONJUGATE] = CblasConjNoTrans};
    const int rows = (int)model->pattern.rows;
    const int columns = (int)model->pattern.columns;
    const int x_rows = op_transposes(op) ? rows : columns;
    const int y_rows = op_transposes(op) ? columns : rows;
    const mps_complex128 one = {1, 0};
    const mps_complex128 zero = {0, 0};
    mps_complex128 *y = calloc((size_t)(y_rows * model->members), sizeof *y);
    for (int64_t member = 0; member < model->members; member++) {
        mps_complex128 *dense = dense_member(model, member);
        cblas_zgemv(CblasRowMajor, operations[op], rows, columns, &one, dense, columns,
                    x + member * x_rows, 1, &zero, y + member * y_rows, 1);
        free(dense);
    }
    return y;
}
