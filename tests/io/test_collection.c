/* Published matrices from the folder MPS_TEST_MATRICES, against what SciPy 1.17.1 reads from them.
 */
#include "io/files.h"
#include <stdlib.h>
#include <string.h>

/* Of csr_array(mmread(file)) with duplicates summed. The digest is h = (31 h + word) mod 2^61 - 1
 * over each entry's row, column, and the bits of its real and imaginary parts, with -0 as 0. */
static const struct {
    const char *name;
    int64_t rows, columns, entries;
    uint64_t digest;
} facts[] = {
    {"1138_bus.mtx", 1138, 1138, 4054, 0x1033cdcb5872afae},
    {"A_asymmetric01.mtx", 1024, 1024, 4101, 0x0ebb5a681d7e8207},
    {"A_asymmetric02.mtx", 1024, 1024, 4101, 0x139fca423ced8258},
    {"GD98_a.mtx", 38, 38, 50, 0x137bf0e0ba776547},
    {"adder_dcop_05.mtx", 1813, 1813, 11097, 0x02304fc0f0fef690},
    {"ani4.mtx", 3081, 3081, 20971, 0x0d45514dcde960ad},
    {"array_hermitian.mtx", 3, 3, 9, 0x14a5df0fa9f89494},
    {"b1_ss.mtx", 7, 7, 15, 0x066a4670c82a1255},
    {"bcspwr06.mtx", 1454, 1454, 5300, 0x0d0cf85532479af7},
    {"bcsstk13.mtx", 2003, 2003, 83883, 0x141b3f419d661fa9},
    {"coordinate_symmetric_row_general_dup.mtx", 3, 3, 5, 0x1505edbc603720f1},
    {"cryg2500.mtx", 2500, 2500, 12349, 0x1832d44d1547ae6d},
    {"fs_183_1.mtx", 183, 183, 1069, 0x120b7f571c967e91},
    {"lp_e226.mtx", 223, 472, 2768, 0x0adb09375b2ec771},
    {"lpi_galenet.mtx", 8, 14, 22, 0x0b33b33394b56f34},
    {"matrix_ACTIVSg200_AC_renumbered_add9_01.mtx", 4644, 4644, 23512, 0x1bcd71949c720706},
    {"matrix_ACTIVSg200_AC_renumbered_add9_02.mtx", 4644, 4644, 23512, 0x10d69571803f6c43},
    {"plsk1919.mtx", 1919, 1919, 9662, 0x0a85956c6f56e782},
    {"rhs_ACTIVSg200_AC_renumbered_add9_ones_01.mtx", 4644, 1, 4644, 0x09e442078e00f920},
    {"rhs_ACTIVSg200_AC_renumbered_add9_ones_02.mtx", 4644, 1, 4644, 0x0f8e93e638837d01},
    {"west0067_jumbled.mtx", 67, 67, 294, 0x15139694ae8c4e17},
    {"west0479.mtx", 479, 479, 1910, 0x0835fe5e2b6e601b},
    {"young1c.mtx", 841, 841, 4089, 0x06a394ae62b463b1},
    {"zenios.mtx", 2873, 2873, 27191, 0x1fea9c2c210a7593},
};

static uint64_t digest_of(const mps_crs *matrix, int64_t member) {
    const mps_csr csr = mps_graph_get_csr(mps_crs_get_info(matrix).graph, MPS_SPACE_HOST);
    mps_complex128 *values = values_of(matrix, member);
    unsigned __int128 digest = 0;
    for (int64_t row = 0; row < csr.rows; row++)
        for (int64_t entry = csr.row_offsets[row]; entry < csr.row_offsets[row + 1]; entry++) {
            uint64_t words[4] = {(uint64_t)row, (uint64_t)csr.column_indices[entry]};
            const double parts[2] = {values[entry].re + 0.0, values[entry].im + 0.0};
            memcpy(words + 2, parts, sizeof parts);
            for (int k = 0; k < 4; k++)
                digest = (31 * digest + words[k]) % ((1ULL << 61) - 1);
        }
    free(values);
    return (uint64_t)digest;
}

static void every_file_reads_as_in_scipy_and_survives_writing(void) {
    const char *folder = getenv("MPS_TEST_MATRICES");
    if (!folder) {
        skip_case("MPS_TEST_MATRICES is not set");
        return;
    }
    char *absolute = realpath(folder, NULL);
    REQUIRE(absolute != NULL);
    enter_scratch();
    for (int k = 0; k < COUNT_OF(facts); k++) {
        describe_case("%s", facts[k].name);
        char path[4096];
        snprintf(path, sizeof path, "%s/%s", absolute, facts[k].name);
        const char *paths[] = {path, "copy.mtx"};
        mps_crs *matrix = NULL;
        OK(mps_crs_read(context, paths, 1, NULL, &matrix));
        const mps_crs_info info = mps_crs_get_info(matrix);
        CHECK(info.rows == facts[k].rows && info.columns == facts[k].columns);
        CHECK(info.entries == facts[k].entries);
        OK(mps_crs_write(matrix, 0, paths[1], NULL));
        mps_crs_destroy(matrix);
        OK(mps_crs_read(context, paths, 2, NULL, &matrix));
        CHECK(digest_of(matrix, 0) == facts[k].digest);
        CHECK(digest_of(matrix, 1) == facts[k].digest);
        mps_crs_destroy(matrix);
    }
    free(absolute);
}

const test_case test_cases[] = {TEST_CASE(every_file_reads_as_in_scipy_and_survives_writing),
                                TEST_END};
