/* The pressure equation, solved by a Fourier transform along each axis in turn: a cosine transform
 * between walls. Each runs on pencils, in which a rank holds whole lines of that axis. */
#ifndef LATFLOW_POISSON_H
#define LATFLOW_POISSON_H

#include "latflow/comm.h"

#include <fftw3.h>

/** A dense block of modes. */
typedef struct {
  lat_grid *grid;
  lat_domain *domain;
  lat_field *field;
  double *data;
  int64_t start[3], count[3];
} pencil;

struct poisson_solver {
  int values_per_mode; /* 2 where modes are complex */
  pencil pencils[3];
  fftw_plan transforms[3][DIRECTION_COUNT];
  double *gain; /* the inverse of the Laplacian, for each value of the last pencil */
};

/** If not, the pencils along `axis` are the very ones along the axis before. */
static inline bool needs_transpose(const flow_state *flow, int axis) {
  return lat_grid_ranks(flow->grid, axis) > 1;
}

void poisson_create(flow_state *flow);
void poisson_destroy(flow_state *flow);

/** Replaces f, in the pressure array, by the p of mean zero whose Laplacian is f. */
void poisson_solve(flow_state *flow);

#endif
