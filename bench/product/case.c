/* Reads and writes the words that describe cases. */
#include "product/case.h"
#include "reference.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_NAMES = 5,
    MOST_WORDS = 32,
    LONGEST_LINE = 512
};

typedef struct {
    const char *key;
    size_t offset;
    int usual, least;
    const char *names[MOST_NAMES]; /* of its values from 0 on; none for a number */
} setting;

#define FIELD(name) offsetof(product_case, name)

/* Later settings vary faster. The first two have columns of their own in the table. */
static const setting settings[] = {
    {"size", FIELD(size), 0, 0, {0}},
    {"members", FIELD(members), 32, 1, {0}},
    {"type", FIELD(dtype), 0, 0, {"float64", "float32", "complex128", "complex64"}},
    {"op", FIELD(op), 0, 0, {"none", "transpose", "adjoint"}},
    {"columns", FIELD(columns), 1, 1, {0}},
    {"form", FIELD(form), 0, 0, {"general", "symmetric", "hermitian", "affine"}},
    {"terms", FIELD(terms), 4, 1, {0}},
    {"storage", FIELD(storage), 0, 0, {"copied", "float", "lent"}},
    {"call", FIELD(call), 0, 0, {"product", "set_values", "set_coefficients"}},
    {"values", FIELD(values_layout), 0, 0, {"inner", "outer"}},
    {"x", FIELD(x_layout), 0, 0, {"inner", "outer"}},
    {"y", FIELD(y_layout), 0, 0, {"inner", "outer"}},
    {"blocks", FIELD(config.blocks), 0, 0, {0}},
    {"vector_threads", FIELD(config.vector_threads), 0, 0, {0}},
    {"row_threads", FIELD(config.row_threads), 0, 0, {0}},
};

enum {
    SETTINGS = sizeof settings / sizeof *settings,
    FIRST_DESCRIBED = 2
};

static int *field_of(product_case *chosen, const setting *which) {
    return (int *)((char *)chosen + which->offset);
}

static bool is_word(const char *word, const char *text, size_t length) {
    return strlen(word) == length && strncmp(word, text, length) == 0;
}

static int parse_value(const setting *which, const char *text, size_t length) {
    for (int value = 0; which->names[value]; value++)
        if (is_word(which->names[value], text, length))
            return value;
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    if (which->names[0] || !length || end != text + length || number < which->least ||
        number > INT_MAX)
        bench_fail("%s cannot be \"%.*s\"; see --help", which->key, (int)length, text);
    return (int)number;
}

static int find_setting(const char *word) {
    for (int i = 0; i < SETTINGS; i++)
        if (is_word(settings[i].key, word, strcspn(word, "=")))
            return i;
    bench_fail("\"%s\" is not a setting; see --help", word);
}

static bool is_possible(const product_case *chosen) {
    const bool affine = chosen->form == MPS_FORM_AFFINE;
    if (chosen->storage == STORAGE_FLOAT && (affine || bench_is_single((mps_dtype)chosen->dtype)))
        return false;
    if (chosen->storage == STORAGE_LENT &&
        (chosen->form != MPS_FORM_GENERAL || chosen->call != CALL_PRODUCT ||
         chosen->values_layout != MEMBERS_INNER))
        return false;
    return chosen->call != (affine ? CALL_SET_VALUES : CALL_SET_COEFFICIENTS) &&
           (int64_t)chosen->config.vector_threads * chosen->config.row_threads <=
               MPS_MAX_BLOCK_THREADS;
}

typedef struct {
    product_case chosen;
    const char *lists[SETTINGS];
    product_visitor *visit;
    void *state;
} expansion;

static void expand(expansion *job, int level) {
    if (level == SETTINGS) {
        if (is_possible(&job->chosen))
            job->visit(job->state, &job->chosen);
        return;
    }
    const setting *which = &settings[level];
    const char *list = job->lists[level];
    do {
        const size_t length = list ? strcspn(list, ",") : 0;
        *field_of(&job->chosen, which) = list ? parse_value(which, list, length) : which->usual;
        expand(job, level + 1);
        list = list && list[length] ? list + length + 1 : NULL;
    } while (list);
}

void product_visit_cases(int count, char *const *words, product_visitor *visit, void *state) {
    for (int next = 0; next < count;) {
        expansion job = {.chosen.workload = words[next++], .visit = visit, .state = state};
        for (; next < count && strchr(words[next], '='); next++)
            job.lists[find_setting(words[next])] = strchr(words[next], '=') + 1;
        expand(&job, 0);
    }
}

void product_visit_line(const char *workload, const char *line, product_visitor *visit,
                        void *state) {
    char copy[LONGEST_LINE], *rest = copy, *words[MOST_WORDS] = {(char *)workload};
    snprintf(copy, sizeof copy, "%s", line);
    int count = 1;
    while (count < MOST_WORDS && (words[count] = strtok_r(NULL, " ", &rest)))
        count++;
    product_visit_cases(count, words, visit, state);
}

void product_describe(const product_case *chosen, char *text, size_t room) {
    product_case copy = *chosen;
    text[0] = '\0';
    for (const setting *which = settings + FIRST_DESCRIBED; which < settings + SETTINGS; which++) {
        const int value = *field_of(&copy, which);
        const size_t used = strlen(text);
        if (value == which->usual)
            continue;
        if (which->names[0])
            snprintf(text + used, room - used, "%s=%s ", which->key, which->names[value]);
        else
            snprintf(text + used, room - used, "%s=%d ", which->key, value);
    }
}

void product_print_settings(FILE *stream) {
    for (const setting *which = settings; which < settings + SETTINGS; which++) {
        fprintf(stream, "  %s=", which->key);
        if (!which->names[0])
            fprintf(stream, "%d", which->usual);
        for (int value = 0; which->names[value]; value++)
            fprintf(stream, "%s%s", value ? "," : "", which->names[value]);
        fputc('\n', stream);
    }
}
