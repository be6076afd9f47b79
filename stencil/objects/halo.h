/* The inside of a halo. */
#ifndef LAT_HALO_H
#define LAT_HALO_H

#include "stencil/objects/objects.h"

/** The arguments of lat_halo_shear; an axis of -1 for the halo as it was described. */
typedef struct {
  int axis, along;
  int64_t shift;
} lat_shear;

/** The halo's plan for one shear. */
typedef struct lat_halo_plan {
  lat_plan plan;
  lat_halo *halo;
  lat_shear shear;
  struct lat_halo_plan *next;
} lat_halo_plan;

struct lat_halo {
  lat_grid *grid;
  lat_plan *plan;       /* the one in use */
  lat_halo_plan *plans; /* all that it remembers, the newest first */
  size_t plan_bytes;    /* roughly, of those */
  int field_count, threads;
  lat_shape shape;
  char *name;
  lat_part *parts;   /* resolved, with lists of their own */
  bool has_arrays;   /* no field is layout_only */
  lat_field **bound; /* the fields of the round in flight */
  lat_field *fields[];
};

static inline void lat_count_uses(lat_field *const *fields, int count, int change) {
  for (int i = 0; i < count; i++) fields[i]->plans += change;
}

#endif
