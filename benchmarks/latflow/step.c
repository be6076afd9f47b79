/* One time step: central differences that conserve energy, and Williamson's three-stage
 * Runge-Kutta scheme with a projection onto zero divergence after each stage. */
#include "common/simd.h"
#include "latflow/poisson.h"

#include <math.h>

/* change = keep * change + step * acceleration, then velocity += weight * change. The stage
 * advances the time by the fraction `span` of the step. */
static const struct {
  double keep, weight, span;
} stages[] = {{0, 1. / 3, 1. / 3}, {-5. / 9, 15. / 16, 5. / 12}, {-153. / 128, 8. / 15, 1. / 4}};

/* A face on a wall stays at rest, so the first that moves may be number 1. */
static int64_t first_free(const flow_state *flow, int c, int axis) {
  return flow->desc.problem->walls && axis == c && flow->start[axis] == 0;
}

/* Loops over the index `at` of component c's faces that move; of all cells, if c is CENTRES. */
// clang-format off
#define FOR_EACH_POINT(flow, c)                                                                    \
  for (int64_t k = 0, first = first_free(flow, c, 0), low = first_free(flow, c, 1),                \
       length = (flow)->count[0]; k < (flow)->count[2]; k++)                                       \
    for (int64_t j = low, row = flow_index(flow, 0, j, k); j < (flow)->count[1];                   \
         j++, row += (flow)->stride[1])                                                            \
      _Pragma("omp simd") for (int64_t at = row + first; at < row + length; at++)
// clang-format on

/* In two dimensions any array will do for the third component, since its stride is 0. */
static const double *component(const flow_state *flow, int c) {
  return flow->velocity[c < flow->dims ? c : 0].at;
}

/* Four times the net flow of u out of its cell along one axis, carried by that axis's component. */
static inline double outflow(const double *u, const double *carrier, int64_t across,
                             int64_t along) {
  return (u[0] + u[across]) * (carrier[across] + carrier[across - along]) -
         (u[0] + u[-across]) * (carrier[0] + carrier[-along]);
}

static inline double curvature(const double *u, int64_t across) {
  return u[across] + u[-across] - 2 * u[0];
}

WIDE_VECTORS static void accelerate(const flow_state *flow, int c, double keep, double step) {
  const double *u = component(flow, c);
  const double *vx = component(flow, 0), *vy = component(flow, 1), *vz = component(flow, 2);
  double *change = flow->change[c];
  int64_t along = flow->stride[c], y = flow->stride[1], z = flow->stride[2];
  double advection = step / (4 * flow->spacing);
  double diffusion = step / (flow->desc.reynolds * flow->spacing * flow->spacing);
  FOR_EACH_POINT(flow, c) {
    double lost = outflow(u + at, vx + at, 1, along) + outflow(u + at, vy + at, y, along) +
                  outflow(u + at, vz + at, z, along);
    double laplacian = curvature(u + at, 1) + curvature(u + at, y) + curvature(u + at, z);
    change[at] = keep * change[at] + diffusion * laplacian - advection * lost;
  }
}

WIDE_VECTORS static void apply_change(const flow_state *flow, int c, double weight) {
  double *u = flow->velocity[c].at;
  const double *change = flow->change[c];
  FOR_EACH_POINT(flow, c) u[at] += weight * change[at];
}

WIDE_VECTORS static void store_divergence(const flow_state *flow, double scale) {
  const double *vx = component(flow, 0), *vy = component(flow, 1), *vz = component(flow, 2);
  double *out = flow->pressure.at;
  int64_t y = flow->stride[1], z = flow->stride[2];
  FOR_EACH_POINT(flow, CENTRES) {
    out[at] = scale * ((vx[at + 1] - vx[at]) + (vy[at + y] - vy[at]) + (vz[at + z] - vz[at]));
  }
}

WIDE_VECTORS static void subtract_gradient(const flow_state *flow, int c, double scale) {
  double *u = flow->velocity[c].at;
  const double *p = flow->pressure.at;
  int64_t along = flow->stride[c];
  FOR_EACH_POINT(flow, c) u[at] -= scale * (p[at] - p[at - along]);
}

WIDE_VECTORS static double sum_of_squares(const flow_state *flow, int c) {
  double sum = 0;
  int64_t length = flow->count[0];
  FOR_EACH_ROW(flow, j, k) {
    const double *row = component(flow, c) + flow_index(flow, 0, j, k);
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < length; i++) sum += row[i] * row[i];
  }
  return sum;
}

static void project(flow_state *flow, double duration) {
  flow_exchange(flow, HIGH_FACES);
  store_divergence(flow, 1 / (duration * flow->spacing));
  poisson_solve(flow);
  flow_exchange(flow, LOW_PRESSURE_GHOSTS);
  for (int c = 0; c < flow->dims; c++) subtract_gradient(flow, c, duration / flow->spacing);
  flow_exchange(flow, VELOCITY_GHOSTS);
}

double flow_energy(flow_state *flow) {
  double sum = 0;
  for (int c = 0; c < flow->dims; c++) sum += sum_of_squares(flow, c);
  COMMUNICATE(flow, sum = flow->desc.comm->sum(flow->plans, sum));
  return sum / 2 / (double)lat_domain_global_sites(flow->domain);
}

double flow_safe_step(const flow_desc *desc) {
  double spacing = desc->problem->side / (double)desc->size, dims = desc->problem->dims;
  /* The scheme is stable up to 1.73 along the imaginary axis, and 2.51 along the real one. */
  return fmin(1.6 * spacing / dims, 2 * desc->reynolds * spacing * spacing / (4 * dims));
}

double flow_advance(flow_state *flow, double step) {
  for (size_t s = 0; s < sizeof stages / sizeof *stages; s++) {
    for (int c = 0; c < flow->dims; c++) accelerate(flow, c, stages[s].keep, step);
    for (int c = 0; c < flow->dims; c++) apply_change(flow, c, stages[s].weight);
    project(flow, stages[s].span * step);
  }
  flow->time += step;
  double energy = flow_energy(flow);
  if (!(energy <= flow->desc.problem->most_energy))
    cli_fail("the flow blew up at time %g, with energy %g; try a --step below %g", flow->time,
             energy, fmin(step / 2, flow_safe_step(&flow->desc)));
  return energy;
}
