/* The two flows. Both have a speed of 1, so the viscosity is 1 / Re. */
#include "latflow/flow.h"

#include <math.h>
#include <stdlib.h>

static void start_vortex(flow_state *flow) {
  double h = flow->spacing;
  FOR_EACH_ROW(flow, j, k) {
    double y = (double)(flow->start[1] + j) * h, z = (double)(flow->start[2] + k) * h;
    for (int64_t i = 0; i < flow->count[0]; i++) {
      double x = (double)i * h;
      int64_t at = flow_index(flow, i, j, k);
      flow->velocity[0].at[at] = sin(x) * cos(y + h / 2) * cos(z + h / 2);
      flow->velocity[1].at[at] = -cos(x + h / 2) * sin(y) * cos(z + h / 2);
    }
  }
}

/* Its energy starts at 1/8 and can only fall. */
const flow_problem taylor_green = {"taylor-green", .dims = 3, .side = 2 * M_PI,
                                   .most_energy = 0.12501, .start = start_vortex};

/* Component c on the line through the centre that it crosses, from wall to wall. */
static void print_centre_line(flow_state *flow, int c) {
  int64_t size = flow->desc.size;
  double *line = allocate(size, sizeof *line);
  for (int64_t j = 0; j < flow->count[1]; j++)
    for (int64_t i = 0; i < flow->count[0]; i++) {
      int64_t site[2] = {i, flow->start[1] + j};
      /* With an odd size the line lies between two faces. */
      double weight = 0.5 * ((site[c] == size / 2) + (site[c] == (size + 1) / 2));
      line[site[1 - c]] += weight * flow->velocity[c].at[flow_index(flow, i, j, 0)];
    }
  cli_check(lat_global_sum(flow->grid, line, (size_t)size, LAT_F64));
  char name = "uv"[c];
  cli_print("%c 0 0\n", name);
  for (int64_t i = 0; i < size; i++)
    cli_print("%c %.9g %.9g\n", name, ((double)i + 0.5) * flow->spacing, line[i]);
  cli_print("%c 1 %g\n", name, c == 0 ? flow->desc.problem->lid_speed : 0);
  free(line);
}

static void print_centre_lines(flow_state *flow) {
  print_centre_line(flow, 0);
  print_centre_line(flow, 1);
}

/* Its energy stays far below that of fluid that all moves with the lid, 1/2. */
const flow_problem cavity = {"cavity",
                             .dims = 2,
                             .side = 1,
                             .walls = true,
                             .lid_speed = 1,
                             .most_energy = 0.25,
                             .report = print_centre_lines};
