/* Strided boxes of doubles, and the loops over them that a hand-written code would have. */
#ifndef LATBENCH_MOVE_H
#define LATBENCH_MOVE_H

#include <latcomm.h>

enum { REGION_AXES = LAT_MAX_DIMS + 1 }; /* one more for the components */

typedef struct {
  char *base;
  int axes;
  int64_t count[REGION_AXES], step[REGION_AXES]; /* steps are in bytes; axis 0 is walked first */
} region;

static inline region region_of(double *values, size_t count) {
  return (region){(char *)values, 1, {(int64_t)count}, {sizeof(double)}};
}

int64_t region_elements(const region *box);

/** The same counts, dense at `base`. */
region region_packed(const region *box, void *base, size_t element_bytes);

typedef enum {
  MOVE_COPY,
  MOVE_NEGATE,
  MOVE_ADD,
  MOVE_RAISE,   /* by 1 */
  MOVE_REFLECT, /* negates the second of every three */
  MOVE_ZERO,
  MOVE_ROUND,   /* to the precision of a float */
  MOVE_NARROW,  /* into floats */
  MOVE_WIDEN,   /* from floats */
  MOVE_REWRITE, /* these two touch one region, given as both ends */
  MOVE_READ
} move_op;

/** A loop nest, with every axis fused that can be: `run` adjacent elements innermost. */
typedef struct {
  move_op op;
  char *to;
  const char *from;
  int64_t run;
  int axes; /* at least 2 */
  int64_t count[REGION_AXES], to_step[REGION_AXES], from_step[REGION_AXES];
} move;

/** The regions have the same counts. */
move move_between(const region *to, const region *from, move_op op);

static inline bool move_is_one_run(const move *loop) { return loop->count[0] == 1; }

typedef struct {
  move *items;
  int count;
} move_list;

void moves_add(move_list *list, move loop);
void moves_run(const move_list *list, int threads);

#endif
