/* A crew gives each thread of a host launch a hand: a context of one thread, with a workspace of
 * its own. Each can then take its part through many of the library's calls without waiting for the
 * others, and with its data in its own cache. */
#ifndef MPS_EXEC_CREW_H
#define MPS_EXEC_CREW_H

#include "exec/context.h"

/* Zeroed at first. It must not move once it has been used. */
typedef struct mps_crew {
    mps_context *context;
    pthread_mutex_t lock; /* a body holds it to use `context`, which also has the hands' memory */
    int count;
    struct mps_hand *hands;
} mps_crew;

typedef mps_status mps_crew_body(mps_context *hand, const void *args, int part, int parts);

/* Runs every part, and returns the first failure among them. The context is always the same one. */
mps_status mps_crew_launch(mps_context *context, mps_crew *crew, const char *label, int parts,
                           mps_crew_body *body, const void *args);

/* Frees the hands and their workspaces. Accepts a zeroed crew. */
void mps_crew_dismiss(mps_crew *crew);

#endif
