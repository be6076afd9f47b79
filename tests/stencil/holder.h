/* Fields on random rank grids and array layouts, for the tests of files. Calls are collective. */
#ifndef TEST_HOLDER_H
#define TEST_HOLDER_H

#include "tests/support/harness.h"

enum { UNTOUCHED = 0xa5 };

/* What a file holds, apart from how ranks and arrays hold it. */
typedef struct {
  lat_grid_desc grid;
  lat_field_desc field;
  lat_byte_order order;
} contents;

typedef struct {
  lat_grid *grid;
  lat_domain *domain;
  lat_field *field;
  unsigned char *array;
  size_t bytes;
} holder;

/** Up to 4 axes of up to 7 sites, of any type. */
contents random_contents(uint64_t *seed);

/** Every byte of the array starts as UNTOUCHED. */
holder hold_at_random(contents what, uint64_t *seed);
void let_go(holder *held);

#endif
