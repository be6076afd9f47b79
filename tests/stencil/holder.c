#include "tests/stencil/holder.h"

#include <stdlib.h>
#include <string.h>

contents random_contents(uint64_t *seed) {
  contents what = {.grid.ndims = 1 + (int)random_below(seed, 4)};
  what.order = (lat_byte_order)random_below(seed, 3);
  what.field.type = (lat_type)(1 + random_below(seed, LAT_BYTE));
  what.field.components = 1 + (int)random_below(seed, 3);
  what.field.parity = (lat_parity)(random_below(seed, 2) ? 0 : 1 + random_below(seed, 2));
  for (int axis = 0; axis < what.grid.ndims; axis++) {
    what.grid.extent[axis] = 1 + (int64_t)random_below(seed, 7);
    what.grid.periodic[axis] = !what.field.parity && random_below(seed, 2);
    what.field.staggered[axis] = !what.field.parity && random_below(seed, 2);
  }
  return what;
}

/* Gaps, and the axes and the components in any order. */
static void choose_array(holder *held, lat_field_desc *desc, uint64_t *seed) {
  int ndims = lat_grid_ndims(held->grid), first = (int)random_below(seed, (uint64_t)ndims);
  int64_t elements = (desc->planar ? 1 : desc->components) + (random_below(seed, 3) == 0);
  for (int i = 0; i < ndims; i++) {
    int axis = (first + i) % ndims;
    desc->stride[axis] = elements;
    elements *= lat_domain_count(held->domain, axis) + desc->ghost_low[axis] + 2;
  }
  if (desc->planar) {
    desc->component_stride = elements;
    elements *= desc->components;
  }
  held->bytes = (size_t)elements * lat_type_size(desc->type);
  desc->data = held->array = malloc(held->bytes);
  memset(held->array, UNTOUCHED, held->bytes);
}

holder hold_at_random(contents what, uint64_t *seed) {
  holder held = {0};
  lat_domain_desc domain = {0};
  int64_t counts[LAT_MAX_DIMS][8] = {{0}};
  for (int axis = 0; axis < what.grid.ndims; axis++) what.grid.ranks[axis] = 1;
  for (int left = world_size, factor = 2; left > 1;)
    if (left % factor) {
      factor++;
    } else {
      what.grid.ranks[random_below(seed, (uint64_t)what.grid.ndims)] *= factor;
      left /= factor;
    }
  for (int axis = 0; axis < what.grid.ndims; axis++) {
    int64_t left = domain.extent[axis] = what.grid.extent[axis];
    for (int i = 1; i < what.grid.ranks[axis]; i++)
      left -= counts[axis][i] = (int64_t)random_below(seed, (uint64_t)left + 1);
    counts[axis][0] = left;
    domain.counts[axis] = random_below(seed, 2) ? counts[axis] : NULL;
    what.field.ghost_low[axis] = (int)random_below(seed, 2);
    what.grid.extent[axis] = 0;
  }
  what.field.planar = random_below(seed, 2);
  OK(lat_grid_create(MPI_COMM_WORLD, &what.grid, &held.grid));
  OK(lat_domain_create(held.grid, &domain, &held.domain));
  choose_array(&held, &what.field, seed);
  OK(lat_field_create(held.domain, &what.field, &held.field));
  return held;
}

void let_go(holder *held) {
  OK(lat_field_destroy(&held->field));
  OK(lat_domain_destroy(&held->domain));
  OK(lat_grid_destroy(&held->grid));
  free(held->array);
}
