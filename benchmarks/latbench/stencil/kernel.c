/* The same 7-point stencil on the library's fields and on malloc'ed arrays. */
#include "core/buffers.h"
#include "groups.h"
#include "stencil/halo_case.h"

enum { AXES = 3 };

typedef struct {
  array in, out;
  payload data;
} kernel_data;

WIDE_VECTORS static void apply_stencil(void *plan) {
  const kernel_data *side = plan;
  const int64_t *count = side->in.count, *in = side->in.stride, *out = side->out.stride;
  const int64_t n = count[0], dy = in[1], dz = in[2];
  for (int64_t z = 0; z < count[2]; z++)
    for (int64_t y = 0; y < count[1]; y++) {
      const double *restrict u = side->in.origin + y * dy + z * dz;
      double *restrict v = side->out.origin + y * out[1] + z * out[2];
      for (int64_t x = 0; x < n; x++)
        v[x] = u[x - 1] + u[x + 1] + u[x - dy] + u[x + dy] + u[x - dz] + u[x + dz] - 6 * u[x];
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
  const array *in = &((const kernel_data *)state)->in;
  int64_t x[LAT_MAX_DIMS] = {-1, -1, -1};
  do *array_site(in, x) = input_at(x, salt);
  while (next_site(&in->stored, AXES, x));
}

static bool check_output(void *state, int salt) {
  const array *out = &((const kernel_data *)state)->out;
  lat_box owned = array_owned(out);
  int64_t x[LAT_MAX_DIMS] = {0};
  bool right = true;
  do right &= *array_site(out, x) == output_at(x, salt);
  while (next_site(&owned, AXES, x));
  return right;
}

static void kernel_row(bench *run, int64_t edge) {
  workload work = {0};
  append(work.name, "7-point stencil %d^3", (int)edge);
  if (!bench_wants(run, &work)) return;
  halo_case shape = halo_cube(AXES, edge, 1, 1);
  halo_cut(&shape, AXES - 1);
  lat_domain *domain = halo_domain(&work, &shape);
  lat_field_desc field = halo_field_desc(&shape);
  kernel_data plain = {.in = malloc_array(&work, domain, &field),
                       .out = malloc_array(&work, domain, &field)};
  kernel_data ours = plain;
  make_field(&work, domain, &field, &ours.in, false);
  make_field(&work, domain, &field, &ours.out, false);
  ours.data = (payload){.state = &ours, .fill = fill_input, .check = check_output};
  plain.data = (payload){.state = &plain, .fill = fill_input, .check = check_output};
  workload_add(&work, "latcomm", ROLE_LIBRARY, &ours.data, apply_stencil, &ours);
  workload_add(&work, "malloc", ROLE_PEER, &plain.data, apply_stencil, &plain);
  work.bytes = (size_t)halo_array_bytes(&shape);
  bench_measure(run, &work);
}

void kernel_rows(bench *run) {
  static const int64_t edges[] = {16, 62, 64, 160}; /* with its ghosts, 62 is a power of two */
  for (int e = 0; e < COUNT_OF(edges); e++) kernel_row(run, edges[e]);
}
