/* Decimal conversion, against the C library's, and in a locale with decimal commas. */
#include "io/files.h"
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SAMPLES = 60000
};

static bool identical(double a, double b) {
    return (a == b && !signbit(a) == !signbit(b)) || (isnan(a) && isnan(b));
}

/* Any finite number of the type, with every exponent alike. */
static double random_number(random_stream *stream, bool single) {
    const double mantissa = (double)random_integer(stream, -(1LL << 53), 1LL << 53);
    const int exponent = (int)random_integer(stream, single ? -150 : -1075, single ? 127 : 1023);
    const double value = ldexp(mantissa, exponent - 53);
    return single ? (float)value : value;
}

static mps_complex128 *read_column(const char *path, mps_dtype dtype) {
    mps_vector vector;
    OK(mps_vector_read(context, &path, 1, &(mps_read_options){.storage.dtype = dtype}, &vector));
    mps_complex128 *values = read_view(&vector.view);
    mps_vector_destroy(&vector);
    return values;
}

/* Prints a number of the type or a tie between two, to a few digits or to hundreds. */
static void print_sample(random_stream *stream, bool single, char *text, size_t room) {
    long double value = random_number(stream, single);
    if (random_integer(stream, 0, 1))
        value = (value + (single ? nextafterf((float)value, 0) : nextafter((double)value, 0))) / 2;
    const bool is_long = random_integer(stream, 0, 49) == 0;
    const int digits = (int)random_integer(stream, 0, is_long ? 900 : 24);
    snprintf(text, room, fabsl(value) < 1e25 && digits % 4 == 3 ? "%.*Lf" : "%.*Le", digits, value);
    if (is_long && digits > 0 && digits % 2 == 0) /* only the last digit breaks the tie */
        strchr(text, 'e')[-1] = '1';
}

static void decimals_round_as_strtod_and_strtof_do(void) {
    static double expected[SAMPLES];
    random_stream stream = {1};
    enter_scratch();
    for (int single = 0; single < 2; single++) {
        FILE *file = fopen("x.mtx", "w");
        fprintf(file, "%sreal general\n%d 1\n", ARRAY, SAMPLES);
        for (int k = 0; k < SAMPLES; k++) {
            char text[1024];
            print_sample(&stream, single, text, sizeof text);
            expected[k] = single ? strtof(text, NULL) : strtod(text, NULL);
            fprintf(file, "%s\n", text);
        }
        fclose(file);
        mps_complex128 *got = read_column("x.mtx", single ? MPS_FLOAT32 : MPS_FLOAT64);
        for (int k = 0; k < SAMPLES; k++)
            if (!identical(got[k].re, expected[k])) {
                describe_case("%a, not %a", got[k].re, expected[k]);
                REQUIRE(false);
            }
        free(got);
    }
}

static void edge_spellings_have_their_values(void) {
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"1.5D+02", 150},
        {"1.5d-2", .015},
        {"0.15-102", .15e-102},
        {"-0", -0.0},
        {"0e999999999999999999999", 0},
        {"1e-999999999999999999999", 0},
        {"000000000000000000000001", 1},
        {"9007199254740993", 0x1p53},
        {"9007199254740995", 0x1p53 + 4},
        {"18446744073709551616", 0x1p64},
        {"1e23", 1e23},
        {"1.7976931348623158e308", DBL_MAX},
        {"2.2250738585072014e-308", DBL_MIN},
        {"2.4703282292062328e-324", DBL_TRUE_MIN},
        {"2.4703282292062327e-324", 0},
        {"Inf", INFINITY},
        {"-INFINITY", -INFINITY},
        {"NaN", NAN},
        {"-nan(ind)", NAN},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        char text[128];
        snprintf(text, sizeof text, "%sreal general\n1 1\n%s", ARRAY, cases[k].text);
        describe_case("%s", cases[k].text);
        mps_complex128 *got = read_column(put_text("x.mtx", text), MPS_FLOAT64);
        CHECK(identical(got->re, cases[k].value));
        free(got);
    }
}

static void write_column(mps_dtype dtype, int64_t count, const mps_complex128 *values) {
    enter_scratch();
    mps_vector vector = vector_of(dtype, count, 1, 1, values);
    OK(mps_vector_write(context, &vector, 0, "x.mtx", NULL));
    mps_vector_destroy(&vector);
}

static void written_numbers_read_back_exactly_with_strtod(void) {
    static mps_complex128 values[SAMPLES];
    random_stream stream = {2};
    for (int single = 0; single < 2; single++) {
        for (int k = 0; k < SAMPLES; k++)
            values[k].re = random_number(&stream, single);
        for (int k = 0; k < (single ? 277 : 2098); k++) /* every power of two */
            values[k].re = ldexp(1, (single ? 127 : 1023) - k);
        values[SAMPLES - 1].re = single ? FLT_MAX : DBL_MAX;
        write_column(single ? MPS_FLOAT32 : MPS_FLOAT64, SAMPLES, values);
        FILE *file = fopen("x.mtx", "r");
        char line[128];
        int exact = 0;
        for (int k = -2; k < SAMPLES && fgets(line, sizeof line, file); k++)
            exact +=
                k >= 0 && identical(single ? strtof(line, NULL) : strtod(line, NULL), values[k].re);
        fclose(file);
        CHECK(exact == SAMPLES);
    }
}

static void short_decimals_stay_short(void) {
    const mps_complex128 values[] = {
        {0.1, -0.0}, {1e-4, 1.5e-5}, {1200, -12.25}, {1e15, 1e16}, {NAN, -INFINITY}};
    for (int single = 0; single < 2; single++) {
        write_column(single ? MPS_COMPLEX64 : MPS_COMPLEX128, COUNT_OF(values), values);
        CHECK(file_holds("x.mtx", ARRAY "complex general\n5 1\n0.1 -0\n0.0001 1.5e-5\n1200 -12.25\n"
                                        "1000000000000000 1e16\nnan -inf\n"));
    }
}

/* Turkish has decimal commas, and a lower-case I that is not i. */
static void the_locale_has_no_say(void) {
    enter_scratch();
    char folder[256];
    REQUIRE(getcwd(folder, sizeof folder) && setenv("LOCPATH", folder, 1) == 0);
    if (!run_program(
            (const char *[]){"localedef", "-i", "tr_TR", "-f", "ISO-8859-9", "./tr", NULL}) ||
        !setlocale(LC_ALL, "tr")) {
        skip_case("localedef cannot build a Turkish locale");
        return;
    }
    mps_complex128 *got = read_column(
        put_text("x.mtx", "%%MATRIXMARKET MATRIX ARRAY REAL GENERAL\n3 1\n1.5\n4.9e-324\nINF\n"),
        MPS_FLOAT64);
    CHECK(got[0].re == 1.5 && got[1].re == DBL_TRUE_MIN && isinf(got[2].re));
    write_column(MPS_FLOAT64, 3, got);
    CHECK(file_holds("x.mtx", ARRAY "real general\n3 1\n1.5\n4.9406564584124654e-324\ninf\n"));
    CHECK(*localeconv()->decimal_point == ',');
    setlocale(LC_ALL, "C");
    free(got);
}

const test_case test_cases[] = {
    TEST_CASE(decimals_round_as_strtod_and_strtof_do),
    TEST_CASE(edge_spellings_have_their_values),
    TEST_CASE(written_numbers_read_back_exactly_with_strtod),
    TEST_CASE(short_decimals_stay_short),
    TEST_CASE(the_locale_has_no_say),
    TEST_END,
};
