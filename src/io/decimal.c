/* Converts between digits x 10^exponent and binary with one 64 x 64-bit product by a tabulated
 * power of ten. The product is short of the truth by a few units at most, so it settles the
 * rounding unless it lies that near a tie. The few that do, and subnormal numbers, go to the C
 * library, as text without a decimal point so that the locale has no say. */
#include "io/decimal.h"
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 uint128;

enum {
    MAX_POWER = 342,        /* past it, no 19 digits make a normal double */
    WORD_DIGITS = 19,       /* any so many fit in 64 bits */
    DECIDING_DIGITS = 770,  /* no tie between two doubles has more */
    MAX_EXPONENT = 10000000 /* a written exponent saturates here, beyond the length of any line */
};

/* 10^q is mantissa x 2^exponent, rounded down to 64 bits. */
typedef struct {
    uint64_t mantissa;
    int exponent;
} power;

static power powers[2 * MAX_POWER + 1];

/* Working with 124 bits keeps the error of all the steps far below the last bit that is kept. */
static void tabulate_powers(void) {
    for (int sign = -1; sign <= 1; sign += 2) {
        uint128 mantissa = (uint128)1 << 123;
        int exponent = -123;
        for (int q = 0; q <= MAX_POWER; q++) {
            powers[MAX_POWER + sign * q] = (power){(uint64_t)(mantissa >> 60), exponent + 60};
            mantissa = sign > 0 ? mantissa * 10 : mantissa * 16 / 10;
            exponent -= sign > 0 ? 0 : 4;
            for (; mantissa >> 124; exponent++)
                mantissa >>= 1;
        }
    }
}

void mps_decimal_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, tabulate_powers);
}

/* Rounds digits x 10^q, where digits > 0, and returns whether that was settled. The truth may lie
 * up to `slack` units above the product. */
MPS_INLINE bool round_to_binary(uint64_t digits, int64_t q, unsigned slack, bool single,
                                double *value) {
    if (q < -MAX_POWER || q > MAX_POWER)
        return false;
    const power ten = powers[MAX_POWER + q];
    const int shift = __builtin_clzll(digits);
    const uint64_t product = (uint64_t)((uint128)(digits << shift) * ten.mantissa >> 64);
    const int width = 63 + (int)(product >> 63);
    const int precision = single ? FLT_MANT_DIG : DBL_MANT_DIG;
    const int dropped = width - precision;
    const uint64_t half = (uint64_t)1 << (dropped - 1);
    const int exponent = ten.exponent + 64 - shift + width; /* the value is below 2^exponent */
    if (half - (product & (2 * half - 1)) <= slack ||
        exponent < (single ? FLT_MIN_EXP : DBL_MIN_EXP) ||
        exponent >= (single ? FLT_MAX_EXP : DBL_MAX_EXP))
        return false;
    /* The leading bit, and any carry from rounding, add themselves to the exponent field. */
    const uint64_t mantissa = (((product >> (dropped - 1)) + 1) >> 1) << (DBL_MANT_DIG - precision);
    const uint64_t bits = ((uint64_t)(exponent - DBL_MIN_EXP) << (DBL_MANT_DIG - 1)) + mantissa;
    memcpy(value, &bits, sizeof bits);
    return true;
}

/* The slack of an exact `digits`, and of one cut to 19 digits, which adds 2^64 / 10^18 units. */
enum {
    EXACT_SLACK = 2,
    CUT_SLACK = 22
};

/* Rounds the digits in [begin, end), less any point, times 10^q, however many they are. */
static double round_long(const char *begin, const char *end, int64_t q, bool single) {
    char text[DECIDING_DIGITS + MPS_DECIMAL_ROOM];
    int length = 0;
    uint64_t leading = 0;
    for (const char *c = begin; c < end; c++) {
        if (*c == '.' || (*c == '0' && length == 0))
            continue;
        if (length < WORD_DIGITS)
            leading = leading * 10 + (uint64_t)(*c - '0');
        if (length <= DECIDING_DIGITS) {
            text[length++] = *c;
            continue;
        }
        q++;
        if (*c != '0') /* the last digit stands for all the rest */
            text[DECIDING_DIGITS] = '1';
    }
    double value = 0;
    if (leading == 0 ||
        round_to_binary(leading, q + mps_max(length - WORD_DIGITS, 0), CUT_SLACK, single, &value))
        return value;
    snprintf(text + length, sizeof text - (size_t)length, "e%" PRId64, q);
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

/* Fortran writes D for E, and leaves the letter out of an exponent of three digits: 1.5-102. */
MPS_INLINE const char *take_exponent(const char *text, bool has_point, int64_t *q) {
    const bool has_letter = (*text | ' ') == 'e' || (*text | ' ') == 'd';
    const char *sign = text + has_letter;
    const char *first = sign + (*sign == '-' || *sign == '+');
    const char *end = first;
    int64_t exponent = 0;
    for (; mps_is_digit(*end); end++)
        exponent = mps_min(exponent * 10 + (*end - '0'), MAX_EXPONENT);
    if (has_letter ? end == first : !has_point || end - first != 3)
        return text;
    *q += *sign == '-' ? -exponent : exponent;
    return end;
}

static const char *parse_word(const char *text, double sign, double *value) {
    static const struct {
        const char *word;
        double value;
    } words[] = {{"infinity", INFINITY}, {"inf", INFINITY}, {"nan(ind)", NAN}, {"nan", NAN}};
    for (size_t k = 0; k < sizeof words / sizeof *words; k++)
        if (mps_starts_with(text, words[k].word)) {
            *value = copysign(words[k].value, sign);
            return text + strlen(words[k].word);
        }
    return NULL;
}

const char *mps_decimal_parse(const char *text, bool single, double *value, bool *overflows) {
    static const double signs[] = {1, -1}; /* a branch on the sign would often be mispredicted */
    const double sign = signs[*text == '-'];
    const char *begin = text + ((*text == '-') | (*text == '+'));
    const char *point = begin;
    uint64_t digits = 0;
    for (; mps_is_digit(*point); point++)
        digits = digits * 10 + (uint64_t)(*point - '0');
    const bool has_point = *point == '.';
    const char *end = has_point ? mps_take_digits(point + 1, &digits) : point;
    const int64_t count = end - begin - has_point;
    if (count == 0)
        return parse_word(begin, sign, value);

    int64_t q = point - begin - count;
    text = take_exponent(end, has_point, &q);
    double size = 0;
    if (count > WORD_DIGITS ||
        (digits && !round_to_binary(digits, q, EXACT_SLACK, single, &size))) {
        size = round_long(begin, end, q, single);
        *overflows |= isinf(size) != 0;
    }
    *value = sign * size;
    return text;
}

char *mps_decimal_format_integer(char *text, uint64_t value) {
    char digits[2 * (WORD_DIGITS + 1)] = {0};
    int first = WORD_DIGITS + 1;
    do {
        digits[--first] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    memcpy(text, digits + first, WORD_DIGITS + 1); /* a fixed size is copied without a call */
    return text + WORD_DIGITS + 1 - first;
}

/* The number digits x 10^q. */
typedef struct {
    uint64_t digits;
    int q;
} decimal;

/* The digits that the C library prints, without its locale's point. */
static decimal print_digits(double size, int count) {
    char text[2 * MPS_DECIMAL_ROOM];
    snprintf(text, sizeof text, "%.*e", count - 1, size);
    const char *letter = strrchr(text, 'e');
    decimal number = {0, (int)strtol(letter + 1, NULL, 10) - (count - 1)};
    for (const char *c = text; c < letter; c++)
        if (mps_is_digit(*c))
            number.digits = number.digits * 10 + (uint64_t)(*c - '0');
    return number;
}

/* Rounds a positive number to ever more digits until they read back as it. The first try has no
 * more digits than always survive a trip through binary, so it finds any shorter decimal too. */
static decimal round_to_decimal(double size, bool single) {
    int exponent = 0;
    const uint64_t mantissa = (uint64_t)(frexp(size, &exponent) * 0x1p63) * 2;
    const int least = single ? FLT_DIG : DBL_DIG;
    const int most = single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    /* floor(log10(size)) is this or one less; 78913 / 2^18 is log10(2). */
    const int magnitude = (exponent * 78913) >> 18;
    for (int q = magnitude - least + 1; q >= magnitude - most; q--) {
        const power ten = powers[MAX_POWER - q];
        const int fraction_bits = 64 - exponent - ten.exponent;
        const uint128 halves = (uint128)mantissa * ten.mantissa >> (fraction_bits - 1);
        const decimal number = {(uint64_t)((halves + 1) / 2), q};
        double back = 0;
        if (round_to_binary(number.digits, q, EXACT_SLACK, single, &back) && back == size)
            return number;
    }
    return print_digits(size, most);
}

static char *append(char *text, const char *from, int count) {
    return mempcpy(text, from, (size_t)count);
}

/* As %g lays numbers out: plainly from 1e-4 to below 1e16, and otherwise with an exponent. */
static char *lay_out(char *text, decimal number) {
    static const char zeros[] = "0000000000000000";
    char digits[MPS_DECIMAL_ROOM];
    int count = (int)(mps_decimal_format_integer(digits, number.digits) - digits);
    const int whole = count + number.q; /* digits before the point */
    while (count > 1 && digits[count - 1] == '0')
        count--;
    if (whole > -4 && whole <= 0)
        return append(append(text, "0.000", 2 - whole), digits, count);
    const bool is_plain = whole > 0 && whole < (int)sizeof zeros;
    if (is_plain && count <= whole)
        return append(append(text, digits, count), zeros, whole - count);
    const int before = is_plain ? whole : 1;
    text = append(text, digits, before);
    if (count > before)
        text = append(append(text, ".", 1), digits + before, count - before);
    if (is_plain)
        return text;
    const char *end = mps_decimal_format_integer(digits, (uint64_t)abs(whole - 1));
    return append(append(text, "e-", whole > 0 ? 1 : 2), digits, (int)(end - digits));
}

char *mps_decimal_format(char *text, double value, bool single) {
    if (isnan(value))
        return append(text, "nan", 3);
    *text = '-';
    text += signbit(value) != 0;
    if (isinf(value))
        return append(text, "inf", 3);
    return value == 0 ? append(text, "0", 1) : lay_out(text, round_to_decimal(fabs(value), single));
}
