#include "latflow/poisson.h"

#include <math.h>
#include <stdlib.h>

static int64_t values_in(const poisson_solver *solver, const pencil *block) {
  return solver->values_per_mode * lat_domain_local_sites(block->domain);
}

static pencil create_pencil(const flow_state *flow, int axis) {
  bool real = flow->poisson->values_per_mode == 1;
  int64_t size = flow->desc.size;
  pencil made = {.grid = flow->pencil_grids[axis]};
  lat_domain_desc modes = {.extent = {real ? size : size / 2 + 1}};
  for (int a = 1; a < flow->dims; a++) modes.extent[a] = size;
  cli_check(lat_domain_create(made.grid, &modes, &made.domain));
  for (int a = 0; a < 3; a++) {
    made.start[a] = lat_domain_start(made.domain, a);
    made.count[a] = lat_domain_count(made.domain, a);
  }
  made.data = flow_allocate(flow, made.grid, values_in(flow->poisson, &made));
  lat_field_desc field = {.type = real ? LAT_F64 : LAT_COMPLEX_F64, .data = made.data};
  cli_check(lat_field_create(made.domain, &field, &made.field));
  return made;
}

/* Along axis 0, between the pressure array and the first pencil; along the others, in place.
 * FFTW_ESTIMATE picks the same algorithm in every run, so that results repeat. */
static fftw_plan plan_transform(const flow_state *flow, int axis, fft_direction direction) {
  const pencil *modes = &flow->poisson->pencils[axis];
  const int64_t *count = modes->count, mode_stride[3] = {1, count[0], count[0] * count[1]};
  const int64_t *cell_stride = axis == 0 ? flow->stride : mode_stride;
  double *cells = axis == 0 ? flow->pressure.at : modes->data;
  bool forward = direction == FORWARD;
  double *in = forward ? cells : modes->data, *out = forward ? modes->data : cells;

  fftw_iodim64 loops[3]; /* the transform, then the two axes over which it repeats */
  for (int i = 0; i < 3; i++) {
    int a = (axis + i) % 3;
    loops[i] = (fftw_iodim64){i == 0 ? flow->desc.size : count[a],
                              forward ? cell_stride[a] : mode_stride[a],
                              forward ? mode_stride[a] : cell_stride[a]};
  }
  if (flow->desc.problem->walls)
    return fftw_plan_guru64_r2r(1, loops, 2, loops + 1, in, out,
                                &(fftw_r2r_kind){forward ? FFTW_REDFT10 : FFTW_REDFT01},
                                FFTW_ESTIMATE);
  if (axis > 0)
    return fftw_plan_guru64_dft(1, loops, 2, loops + 1, (fftw_complex *)in, (fftw_complex *)out,
                                forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
  if (forward)
    return fftw_plan_guru64_dft_r2c(1, loops, 2, loops + 1, in, (fftw_complex *)out, FFTW_ESTIMATE);
  return fftw_plan_guru64_dft_c2r(1, loops, 2, loops + 1, (fftw_complex *)in, out, FFTW_ESTIMATE);
}

static double *compute_gain(const flow_state *flow) {
  const poisson_solver *solver = flow->poisson;
  const pencil *last = &solver->pencils[flow->dims - 1];
  double period = (double)flow->desc.size * (flow->desc.problem->walls ? 2 : 1);
  double round_trip = pow(period, flow->dims); /* FFTW does not normalise */
  double *gain = allocate(values_in(solver, last), sizeof *gain);
  for (int64_t value = 0; value < values_in(solver, last); value++) {
    double eigenvalue = 0;
    int64_t rest = value / solver->values_per_mode;
    for (int axis = 0; axis < flow->dims; rest /= last->count[axis++]) {
      double mode = (double)(last->start[axis] + rest % last->count[axis]);
      eigenvalue -= pow(2 * sin(M_PI * mode / period) / flow->spacing, 2);
    }
    gain[value] = eigenvalue == 0 ? 0 : 1 / (eigenvalue * round_trip);
  }
  return gain;
}

void poisson_create(flow_state *flow) {
  poisson_solver *solver = flow->poisson = allocate(1, sizeof *solver);
  solver->values_per_mode = flow->desc.problem->walls ? 1 : 2;
  for (int axis = 0; axis < flow->dims; axis++) {
    bool own = axis == 0 || needs_transpose(flow, axis);
    solver->pencils[axis] = own ? create_pencil(flow, axis) : solver->pencils[axis - 1];
    for (int direction = 0; direction < DIRECTION_COUNT; direction++)
      solver->transforms[axis][direction] = plan_transform(flow, axis, direction);
  }
  solver->gain = compute_gain(flow);
}

void poisson_destroy(flow_state *flow) {
  poisson_solver *solver = flow->poisson;
  for (int axis = 0; axis < flow->dims; axis++) {
    for (int direction = 0; direction < DIRECTION_COUNT; direction++)
      fftw_destroy_plan(solver->transforms[axis][direction]);
    if (axis > 0 && !needs_transpose(flow, axis)) continue;
    pencil *modes = &solver->pencils[axis];
    cli_check(lat_field_destroy(&modes->field));
    cli_check(lat_domain_destroy(&modes->domain));
    flow_free(flow, modes->grid, modes->data);
  }
  free(solver->gain);
  free(solver);
}

static void transpose(flow_state *flow, int axis, fft_direction direction) {
  if (needs_transpose(flow, axis))
    COMMUNICATE(flow, flow->desc.comm->transpose(flow->plans, axis, direction));
}

void poisson_solve(flow_state *flow) {
  const poisson_solver *solver = flow->poisson;
  for (int axis = 0; axis < flow->dims; axis++) {
    transpose(flow, axis, FORWARD);
    fftw_execute(solver->transforms[axis][FORWARD]);
  }
  const pencil *last = &solver->pencils[flow->dims - 1];
  for (int64_t i = 0, count = values_in(solver, last); i < count; i++)
    last->data[i] *= solver->gain[i];
  for (int axis = flow->dims - 1; axis >= 0; axis--) {
    fftw_execute(solver->transforms[axis][BACKWARD]);
    transpose(flow, axis, BACKWARD);
  }
}
