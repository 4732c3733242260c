/* A peer is another way to compute the product, on expanded values in the layout that suits it. */
#ifndef PRODUCT_PEER_H
#define PRODUCT_PEER_H

#include "timing.h"

/* Everything lies where the context computes. With members outermost, a member's values are
 * contiguous, and so are its x and y, row by row. */
typedef struct product_operands {
    mps_context *context;
    mps_graph *graph;
    mps_csr csr;
    mps_op op;
    mps_view values, x, y;
    int variant; /* the peer's time is the best of its variants' */
    void *state; /* the peer's own */
} product_operands;

typedef struct product_peer {
    const char *name;
    bool members_outermost;
    int variants;
    /* Does the untimed set-up. False means that the peer cannot do this product. */
    bool (*prepare)(product_operands *operands);
    bench_call *multiply;                        /* gets the operands */
    void (*release)(product_operands *operands); /* follows every `prepare`; may be NULL */
} product_peer;

#ifdef __cplusplus
extern "C" {
#endif

extern const product_peer product_member_loop, product_scalar_loop, product_stokhos,
    product_stokhos_mapping, product_cusparse_loop, product_cusparse_diagonal,
    product_cusparse_batch;

#ifdef __cplusplus
}
#endif

#endif
