/* The arithmetic of the hopping term, over lists of sites. It knows nothing of geometry. */
#ifndef LATQCD_KERNEL_H
#define LATQCD_KERNEL_H

#include "latqcd/wilson/spinor.h"

/* Direction 2 mu is forward along axis mu, and 2 mu + 1 is backward. */
enum { DIRECTIONS = 2 * AXES, HOP_FLOPS_PER_SITE = 1320 };

static inline int opposite(int direction) { return direction ^ 1; }
static inline int direction_sign(int direction) { return direction % 2 ? -1 : 1; }

/** All that one site's sum needs but spinors, so that it is read as one stream. */
typedef struct {
  int32_t to;               /* its place in `out` */
  int32_t from[DIRECTIONS]; /* a neighbour's place in `in`, or ~place in that direction's ghosts */
  su3 link[DIRECTIONS];     /* what carries that neighbour here */
} hop_site;

/** The two independent spins of the listed sites, for a rank that sees them in `direction`. */
void kernel_project(half_spinor *out, const spinor *in, const int32_t *sites, int64_t count,
                    int direction);

void kernel_hop(spinor *out, const spinor *in, const half_spinor *const ghosts[DIRECTIONS],
                const hop_site *sites, int64_t count);

#endif
