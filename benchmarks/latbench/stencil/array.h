/* A rank's block of doubles as a hand-written code sees it, whoever allocated it. */
#ifndef LATBENCH_ARRAY_H
#define LATBENCH_ARRAY_H

#include "core/workload.h"
#include "peers/move.h"

typedef struct {
  int ndims, components;
  bool planar, half_stored;
  double *data, *origin; /* `data` is the malloc'ed block; NULL for a view of a field */
  int64_t stride[LAT_MAX_DIMS], component_stride;
  int64_t start[LAT_MAX_DIMS], count[LAT_MAX_DIMS], extent[LAT_MAX_DIMS];
  lat_box stored; /* with the ghosts */
} array;

/* What these give lasts as long as the row. */

lat_domain *make_domain(workload *work, lat_grid *grid, const lat_domain_desc *desc);
array malloc_array(workload *work, const lat_domain *domain, const lat_field_desc *desc);

/** The field lies on `*view` if `on_view`; otherwise it allocates, and `*view` is moved to it. */
lat_field *make_field(workload *work, lat_domain *domain, const lat_field_desc *desc, array *view,
                      bool on_view);

lat_box array_owned(const array *block);

static inline double *array_site(const array *block, const int64_t x[]) {
  int64_t first = block->half_stored ? (x[0] - (x[0] & 1)) / 2 : x[0];
  int64_t offset = first * block->stride[0];
  for (int a = 1; a < block->ndims; a++) offset += x[a] * block->stride[a];
  return block->origin + offset;
}

/** `count` components, from `first` on, `step` apart. */
typedef struct {
  int first, step, count;
} component_range;

/** The sites from `box.start` on, `site_step` apart along every axis. */
region array_region(const array *block, const lat_box *box, int site_step,
                    component_range components);

/** The first component's place in the global array, wrapped, for a site near the block. */
int64_t array_global_index(const array *block, const int64_t x[]);

/** Steps `x` to the next site of the box, axis 0 first. False after the last. */
static inline bool next_site(const lat_box *box, int ndims, int64_t x[]) {
  for (int a = 0; a < ndims; a++) {
    if (++x[a] < box->start[a] + box->count[a]) return true;
    x[a] = box->start[a];
  }
  return false;
}

/** Appends "8x8x16", or "8^3" where all are alike and `short_form`. */
void append_shape(char *text, const int64_t sizes[], int ndims, bool short_form);

#endif
