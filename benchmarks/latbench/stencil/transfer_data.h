/* The two arrays of a 3-D transfer, their checks, and what a hand-written code would send. */
#ifndef LATBENCH_TRANSFER_DATA_H
#define LATBENCH_TRANSFER_DATA_H

#include "peers/pattern.h"
#include "stencil/array.h"

enum { AXES = 3 };

typedef struct {
  const int64_t *shift; /* less than the extent, and not negative */
  array from, to;
  pattern *plan;
  payload data;
} transfer_data;

/** Collective. Sets `plan` and `data` from the other members. */
void transfer_data_finish(workload *work, transfer_data *side);

/** Collective. It lasts as long as the row. */
lat_transfer *make_transfer(workload *work, const lat_transfer_desc *desc);

#endif
