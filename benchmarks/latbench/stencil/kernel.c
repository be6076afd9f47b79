/* The same 7-point stencil on the library's fields and on malloc'ed arrays. */
#include "core/buffers.h"
#include "groups.h"
#include "stencil/halo_case.h"

enum { AXES = 3, MOST_INPUTS = 7 };

/* The output is the sum of the stencil over all inputs. */
typedef struct {
  int inputs;
  array in[MOST_INPUTS], out;
  payload data;
} kernel_data;

static inline __attribute__((always_inline)) void sweep(const kernel_data *side, int inputs) {
  const int64_t *count = side->out.count, *stride = side->out.stride;
  const int64_t n = count[0], dy = stride[1], dz = stride[2];
  for (int64_t z = 0; z < count[2]; z++)
    for (int64_t y = 0; y < count[1]; y++) {
      const double *rows[MOST_INPUTS];
      for (int i = 0; i < inputs; i++) rows[i] = side->in[i].origin + y * dy + z * dz;
      double *restrict v = side->out.origin + y * dy + z * dz;
#pragma omp simd
      for (int64_t x = 0; x < n; x++) {
        double sum = 0;
#pragma GCC unroll 7
        for (int i = 0; i < inputs; i++) {
          const double *u = rows[i];
          sum += u[x - 1] + u[x + 1] + u[x - dy] + u[x + dy] + u[x - dz] + u[x + dz] - 6 * u[x];
        }
        v[x] = sum;
      }
    }
}

/* With a constant count, the loop along a row becomes vectors. */
WIDE_VECTORS static void apply_stencil(void *plan) {
  const kernel_data *side = plan;
  switch (side->inputs) {
  case 1: sweep(side, 1); break;
  case 3: sweep(side, 3); break;
  default: sweep(side, MOST_INPUTS);
  }
}

/* The square of the coordinates' product has second differences in closed form. */
static double input_at(const int64_t x[], int salt) {
  return (double)(x[0] * x[0] * x[1] * x[1] * x[2] * x[2] * (salt + 1));
}

static double output_at(const int64_t x[], int salt) {
  int64_t xx = x[0] * x[0], yy = x[1] * x[1], zz = x[2] * x[2];
  return (double)(2 * (xx * yy + yy * zz + zz * xx) * (salt + 1));
}

static void fill_input(void *state, int salt) {
  const kernel_data *side = state;
  int64_t x[LAT_MAX_DIMS] = {-1, -1, -1};
  do
    for (int i = 0; i < side->inputs; i++) *array_site(&side->in[i], x) = input_at(x, salt);
  while (next_site(&side->out.stored, AXES, x));
}

static bool check_output(void *state, int salt) {
  const kernel_data *side = state;
  const array *out = &side->out;
  lat_box owned = array_owned(out);
  int64_t x[LAT_MAX_DIMS] = {0};
  bool right = true;
  do right &= *array_site(out, x) == side->inputs * output_at(x, salt);
  while (next_site(&owned, AXES, x));
  return right;
}

static void kernel_row(bench *run, int edge, int fields) {
  workload work = {0};
  append(work.name, "7-point stencil %d^3 on %d fields", edge, fields);
  if (!bench_wants(run, &work)) return;
  halo_case shape = halo_cube(AXES, edge, 1, 1);
  halo_cut(&shape, AXES - 1);
  lat_domain *domain = halo_domain(&work, &shape);
  lat_field_desc field = halo_field_desc(&shape);
  kernel_data plain = {.inputs = fields - 1};
  for (int i = 0; i < plain.inputs; i++) plain.in[i] = malloc_array(&work, domain, &field);
  plain.out = malloc_array(&work, domain, &field);
  kernel_data ours = plain;
  for (int i = 0; i < ours.inputs; i++) make_field(&work, domain, &field, &ours.in[i], false);
  make_field(&work, domain, &field, &ours.out, false);
  ours.data = (payload){.state = &ours, .fill = fill_input, .check = check_output};
  plain.data = (payload){.state = &plain, .fill = fill_input, .check = check_output};
  workload_add(&work, "latcomm", ROLE_LIBRARY, &ours.data, apply_stencil, &ours);
  workload_add(&work, "malloc", ROLE_PEER, &plain.data, apply_stencil, &plain);
  work.bytes = (size_t)halo_array_bytes(&shape);
  bench_measure(run, &work);
}

void kernel_rows(bench *run) {
  /* With their ghosts, 62 and 126 are powers of two. */
  static const int rows[][2] = {{16, 2},  {32, 2},  {62, 2}, {64, 2}, {160, 2}, {256, 2}, {32, 4},
                                {126, 4}, {200, 4}, {32, 8}, {62, 8}, {96, 8},  {160, 8}};
  for (int i = 0; i < COUNT_OF(rows); i++) kernel_row(run, rows[i][0], rows[i][1]);
}
