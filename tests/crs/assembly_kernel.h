/* A template: one family's kernels that write every entry of a matrix, and read each back. */

/* Item i writes the entries of row i % rows, from the rows of `entries` that have their numbers. */
FAMILY_KERNEL(MPS_FN(test_write), trial_args, args, i, share) {
    const mps_assembly *assembly = &args->assembly;
    const int64_t row = i % assembly->csr.rows;
    const int64_t begin = assembly->csr.row_offsets[row], end = assembly->csr.row_offsets[row + 1];
    const MPS_FN(array) values = MPS_FN(temporaries)(&share, GROUP);
    for (int64_t first = begin; first < end; first += GROUP) {
        const int count = end - first < GROUP ? (int)(end - first) : (int)GROUP;
        int32_t columns[GROUP] = {0};
        MPS_SCALAR scalars[GROUP] = {MPS_FN(number)(0, 0)};
        for (int k = 0; k < count; k++) {
            const int64_t entry = first + (row % 2 ? count - 1 - k : k);
            const MPS_MP value = MPS_FN(at)(share, &args->entries, entry, 0);
            columns[k] = assembly->csr.column_indices[entry];
            scalars[k] = MPS_FN(get)(value, 0);
            MPS_FN(copy)(MPS_FN(item)(values, k), value);
            if (args->style == BY_ENTRY)
                MPS_FN(assemble)(share, assembly, args->mode, row, columns[k], value);
        }
        const MPS_FN(array) used = MPS_FN(items)(values, 0, count);
        if (args->style == BY_ROW)
            MPS_FN(assemble_row)(share, assembly, args->mode, row, columns, used);
        if (args->style == BY_SCALARS)
            MPS_FN(assemble_scalars)(share, assembly, args->mode, row, columns, scalars, count);
    }
}

FAMILY_KERNEL(MPS_FN(test_read), trial_args, args, row, share) {
    const mps_csr *csr = &args->assembly.csr;
    for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++) {
        const MPS_MP out = MPS_FN(at)(share, &args->entries, entry, 0);
        MPS_FN(get_entry)(out, &args->assembly, row, csr->column_indices[entry]);
    }
}
