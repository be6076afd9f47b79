/* Incompressible flow in a square or a cube of equal cells. Pressure lies at the cells' centres,
 * and velocity component a on their low faces along axis a. Every function is collective. */
#ifndef LATFLOW_FLOW_H
#define LATFLOW_FLOW_H

#include "common/cli.h"

#define FOR_EACH_ROW(flow, j, k)                                                                   \
  for (int64_t(k) = 0; (k) < (flow)->count[2]; (k)++)                                              \
    for (int64_t(j) = 0; (j) < (flow)->count[1]; (j)++)

/** In place of a velocity component: the pressure, or the points where it lies. */
enum { CENTRES = -1 };

typedef struct flow_state flow_state;
typedef struct comm_method comm_method;
typedef struct poisson_solver poisson_solver;

typedef struct {
  const char *name;
  int dims;
  double side;
  bool walls;                       /* on all four sides of a square; else periodic */
  double lid_speed;                 /* along x, of the wall at high y */
  double most_energy;               /* that a stable run can have */
  void (*start)(flow_state *flow);  /* sets the velocity; NULL: at rest */
  void (*report)(flow_state *flow); /* at the end; may be NULL */
} flow_problem;

extern const flow_problem taylor_green, cavity;

typedef struct {
  const flow_problem *problem;
  const comm_method *comm;
  int64_t size; /* cells along each side */
  double reynolds;
  int ranks[3];    /* all 0: choose. Axis 0 is never cut */
  int other_flows; /* of this size, which must fit in memory beside it */
} flow_desc;

typedef struct {
  lat_field *field;
  double *memory, *at; /* the lowest ghost; the first owned value */
} flow_array;

struct flow_state {
  flow_desc desc;
  int dims;
  double spacing, time;
  lat_grid *grid, *pencil_grids[3]; /* `grid` is the first of those */
  lat_domain *domain;
  /* Of this rank's cells. All arrays have these strides, and one more layer on each side. In two
   * dimensions stride[2] is 0, which makes every difference along z vanish. */
  int64_t start[3], count[3], stride[3];
  flow_array velocity[3], pressure;
  double *change[3]; /* the Runge-Kutta register */
  poisson_solver *poisson;
  void *plans; /* of desc.comm */
  double seconds_communicating;
};

flow_state *flow_create(const flow_desc *desc);
void flow_destroy(flow_state *flow);

/** Zeroed memory for values that are sent, of the kind that suits the communication method. */
double *flow_allocate(const flow_state *flow, lat_grid *grid, int64_t count);
void flow_free(const flow_state *flow, lat_grid *grid, double *memory);

static inline int64_t flow_index(const flow_state *flow, int64_t i, int64_t j, int64_t k) {
  return i + j * flow->stride[1] + k * flow->stride[2];
}

/** A time step that is stable for speeds near 1. Local. */
double flow_safe_step(const flow_desc *desc);

/** Advances by `step`, and gives the energy. Ends the program if the flow has blown up. */
double flow_advance(flow_state *flow, double step);

/** The mean of |u|^2 / 2. */
double flow_energy(flow_state *flow);

void flow_save(const flow_state *flow, const char *path);
void flow_restore(flow_state *flow, const char *path);

/** Commits a file whose writes gave `status`, or drops it and ends the program. */
static inline void flow_finish_file(lat_file **file, lat_status status) {
  cli_check(status == LAT_OK ? lat_file_commit(file) : lat_file_discard(file));
  cli_check(status);
}

#endif
