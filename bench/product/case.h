/* A case is one row of the product benchmark's table. Words describe cases: a workload, and then
 * settings such as members=1,4,32, whose lists multiply out. */
#ifndef PRODUCT_CASE_H
#define PRODUCT_CASE_H

#include <mpsparse.h>

enum {
    CALL_PRODUCT,
    CALL_SET_VALUES,
    CALL_SET_COEFFICIENTS
};

enum {
    STORAGE_COPIED,
    STORAGE_FLOAT,
    STORAGE_LENT
};

/* Where an array has its members' axis. */
enum {
    MEMBERS_INNER,
    MEMBERS_OUTER
};

typedef struct product_case {
    const char *workload;
    int size, members, dtype, op, columns, form, terms, storage, call;
    int values_layout, x_layout, y_layout;
    mps_device_config config;
} product_case;

typedef void product_visitor(void *state, const product_case *chosen);

/* Visits the cases that the words describe, leaving out settings that contradict each other. Cases
 * with the same data come together. */
void product_visit_cases(int count, char *const *words, product_visitor *visit, void *state);

/* Likewise for the words of a line, after a workload that may have spaces in it. */
void product_visit_line(const char *workload, const char *line, product_visitor *visit,
                        void *state);

/* Writes the settings that are not the usual ones, bar the size and the members. */
void product_describe(const product_case *chosen, char *text, size_t room);

/* Lists the settings and their values. */
void product_print_settings(FILE *stream);

#endif
