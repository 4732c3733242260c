/* The textbook CSR product on some rows of one member. Included once for each type, with SCALAR,
 * CONJUGATE and MULTIPLY_ROWS defined. */

static void MULTIPLY_ROWS(const product_operands *job, int64_t member, int64_t begin, int64_t end) {
    const int64_t *offsets = job->csr.row_offsets, width = job->x.extent[MPS_COLUMNS];
    const int32_t *columns = job->csr.column_indices;
    const SCALAR *a = (SCALAR *)job->values.data + member * job->csr.entries;
    const SCALAR *x = (SCALAR *)job->x.data + member * job->x.extent[MPS_ROWS] * width;
    SCALAR *y = (SCALAR *)job->y.data + member * job->y.extent[MPS_ROWS] * width;
    if (job->op == MPS_OP_NONE) {
        for (int64_t row = begin; row < end; row++)
            for (int64_t k = 0; k < width; k++) {
                SCALAR sum = 0;
                for (int64_t entry = offsets[row]; entry < offsets[row + 1]; entry++)
                    sum += a[entry] * x[columns[entry] * width + k];
                y[row * width + k] = sum;
            }
        return;
    }
    const bool adjoint = job->op == MPS_OP_ADJOINT;
    memset(y, 0, (size_t)(job->csr.columns * width) * sizeof *y);
    for (int64_t row = begin; row < end; row++)
        for (int64_t k = 0; k < width; k++) {
            const SCALAR factor = x[row * width + k];
            for (int64_t entry = offsets[row]; entry < offsets[row + 1]; entry++)
                y[columns[entry] * width + k] +=
                    (adjoint ? CONJUGATE(a[entry]) : a[entry]) * factor;
        }
}

#undef SCALAR
#undef CONJUGATE
#undef MULTIPLY_ROWS
