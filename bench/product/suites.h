/* The two fixed lists of cases. */
#ifndef PRODUCT_SUITES_H
#define PRODUCT_SUITES_H

#include "product/case.h"

/* The cases of docs/performance.md. */
void product_visit_headlines(product_visitor *visit, void *state);

/* A search for cliffs over member counts, patterns, types, forms and ops. Generated patterns are
 * scaled to about `bytes` of doubles; files come from the folder in MPS_TEST_MATRICES. */
void product_visit_sweep(double bytes, product_visitor *visit, void *state);

#endif
