/* libFuzzer's entry point, on a context with a capped allocator, and checks of any matrix. */
#include "frame.h"
#include <math.h>
#include <stdlib.h>

enum {
    LARGEST_BLOCK = 2 << 20
};

mps_context *context;

static void *allocate(void *state, mps_space space, size_t bytes) {
    return bytes > LARGEST_BLOCK ? NULL : mps_system_allocator().allocate(state, space, bytes);
}

void give_up(const char *text, const char *file, int line) {
    fprintf(stderr, "%s:%d: expected %s; the last error was: %s\n", file, line, text,
            mps_context_error(context));
    abort();
}

mps_crs_options storage_from(unsigned bits) {
    static const mps_form forms[] = {MPS_FORM_GENERAL, MPS_FORM_GENERAL, MPS_FORM_SYMMETRIC,
                                     MPS_FORM_HERMITIAN};
    return (mps_crs_options){
        .dtype = (mps_dtype)(bits & 3), .form = forms[bits >> 2 & 3], .float_storage = bits & 16};
}

mps_csr checked_csr(const mps_crs *matrix) {
    const mps_csr csr = mps_graph_get_csr(mps_crs_get_info(matrix).graph, MPS_SPACE_HOST);
    EXPECT(csr.row_offsets[0] == 0 && csr.row_offsets[csr.rows] == csr.entries);
    for (int64_t row = 0; row < csr.rows; row++) {
        EXPECT(csr.row_offsets[row] <= csr.row_offsets[row + 1]);
        int64_t previous = -1;
        for (int64_t entry = csr.row_offsets[row]; entry < csr.row_offsets[row + 1]; entry++) {
            EXPECT(previous < csr.column_indices[entry] && csr.column_indices[entry] < csr.columns);
            previous = csr.column_indices[entry];
        }
    }
    return csr;
}

mps_complex128 *member_values(const mps_crs *matrix, int64_t member) {
    const int64_t entries = mps_crs_get_info(matrix).entries;
    mps_complex128 *values = calloc((size_t)entries + 1, sizeof *values);
    const mps_view view = mps_view_of_array(MPS_COMPLEX128, values, entries, 1);
    EXPECT(values && mps_crs_get_members(matrix, member, &view) == MPS_SUCCESS);
    return values;
}

bool same_number(mps_complex128 a, mps_complex128 b) {
    return (a.re == b.re || (isnan(a.re) && isnan(b.re))) &&
           (a.im == b.im || (isnan(a.im) && isnan(b.im)));
}

/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const mps_context_options options = {
        .threads = 2, .allocator = {allocate, mps_system_allocator().release, NULL}};
    if (!context)
        EXPECT(mps_context_create(&options, &context, NULL) == MPS_SUCCESS);
    fuzz_one(data, size);
    mps_memory_trim(context);
    EXPECT(mps_memory_get_usage(context, MPS_SPACE_HOST).bytes == 0);
    return 0;
}
