/* Each kind of communication, on a ring. Each function says whether it went right. */
#include <latcomm.h>
#include <stdlib.h>

static bool exchange(lat_grid *grid, int below) {
  const int axis = 0, tag = 0, face[1] = {lat_grid_rank(grid)};
  const size_t bytes = sizeof face;
  int ghost[1];
  int source, dest;
  LAT_CHECK(lat_shifted_ranks(grid, axis, 1, &source, &dest));
  LAT_CHECK(lat_send_to_recv_from(grid, face, dest, ghost, source, bytes, tag));
  return ghost[0] == below;
}

static bool columns_by_channels(lat_grid *grid, int below, int above) {
  enum { ROWS = 4, COLUMNS = 6, STEPS = 3 };
  double u[ROWS][COLUMNS] = {0};
  lat_channel *out, *in;
  lat_channel_desc column = {.bytes = sizeof u[0][0], .blocks = ROWS, .stride = sizeof u[0]};
  column.peer = above;
  LAT_CHECK(lat_channel_declare_send(grid, &u[0][COLUMNS - 2], &column, &out));
  column.peer = below;
  LAT_CHECK(lat_channel_declare_recv(grid, &u[0][0], &column, &in));

  for (int step = 0; step < STEPS; step++) {
    u[ROWS - 1][COLUMNS - 2] = lat_grid_rank(grid) + step;
    LAT_CHECK(lat_channel_start(in));
    LAT_CHECK(lat_channel_start(out));
    LAT_CHECK(lat_channel_wait(out, NULL));
    LAT_CHECK(lat_channel_wait(in, NULL));
  }
  LAT_CHECK(lat_channel_free(&out));
  LAT_CHECK(lat_channel_free(&in));
  return u[ROWS - 1][0] == below + STEPS - 1;
}

static int outgoing[2], incoming[2];
static void pack(void *buffer, int link) { *(int *)buffer = outgoing[link]; }
static void use(const void *data, int link) { incoming[link] = *(const int *)data; }

static bool standing_links(lat_grid *grid, int down, int up) {
  const size_t bytes = sizeof(int);
  outgoing[0] = lat_grid_rank(grid), outgoing[1] = -lat_grid_rank(grid);
  lat_link faces[2] = {{up, bytes, bytes, .send_tag = 0, .recv_tag = 1},
                       {down, bytes, bytes, .send_tag = 1, .recv_tag = 0}};
  lat_links *links;
  LAT_CHECK(lat_links_create(grid, &(lat_links_desc){.links = faces, .link_count = 2}, &links));

  LAT_CHECK(lat_links_begin(links));
  for (int i = 0; i < 2; i++) {
    pack(lat_links_send_buffer(links, i), i); /* with any threads */
    LAT_CHECK(lat_links_post(links, i));
  }
  for (int i = 0; i < 2; i++) {
    const void *data;
    LAT_CHECK(lat_links_wait(links, i, &data)); /* or lat_links_wait_any */
    use(data, i);
  }
  LAT_CHECK(lat_links_complete(links));
  LAT_CHECK(lat_links_destroy(&links));
  return incoming[0] == -up && incoming[1] == down;
}

static bool message_of_unknown_size(lat_grid *grid, int below, int above) {
  const double sent[3] = {1, 2, 3};
  lat_request *sending;
  LAT_CHECK(lat_send_begin(grid, sent, 3, LAT_F64, above, 7, &sending));

  lat_message_info info;
  LAT_CHECK(lat_probe(grid, LAT_F64, LAT_ANY_SOURCE, LAT_ANY_TAG, &info));
  double *values = malloc(info.count * sizeof *values);
  LAT_CHECK(lat_recv(grid, values, info.count, LAT_F64, info.source, info.tag, NULL));

  LAT_CHECK(lat_wait(&sending, NULL));
  bool right = info.source == below && info.count == 3 && values[2] == 3;
  free(values);
  return right;
}

static bool exact_dot_products(lat_grid *grid) {
  const size_t rows = 2, n = 2;
  const double r[] = {1, 2, 3, 4}, p[] = {0x1p60, 1, 0, -0x1p58}; /* rounding would lose r.p */
  lat_accumulator dots[2] = {0};
#pragma omp parallel
  {
    lat_accumulator mine[2] = {0};
#pragma omp for
    for (size_t row = 0; row < rows; row++) {
      lat_accumulate_products(&mine[0], r + row * n, r + row * n, n);
      lat_accumulate_products(&mine[1], r + row * n, p + row * n, n);
    }
#pragma omp critical
    for (int i = 0; i < 2; i++) lat_accumulator_merge(&dots[i], &mine[i]);
  }
  double sums[2];
  LAT_CHECK(lat_accumulators_reduce(grid, dots, 2, sums)); /* both in one reduction */
  return sums[0] == 30 * lat_grid_size(grid) && sums[1] == 2 * lat_grid_size(grid);
}

static bool number_and_gather(lat_grid *grid) {
  const int my_count = 1 + lat_grid_rank(grid) % 2;
  int64_t first = my_count; /* becomes the global number of this rank's first item */
  LAT_CHECK(lat_exscan(grid, &first, 1, LAT_I64, LAT_SUM));

  const double mine[2] = {(double)first, (double)first + 1};
  size_t count = (size_t)my_count, *counts = NULL;
  size_t total = count;
  LAT_CHECK(lat_sum_one(grid, &total));
  double *all = malloc(total * sizeof *all);
  LAT_CHECK(lat_allgatherv(grid, mine, count, LAT_F64, all, total, counts)); /* counts: optional */

  bool right = true;
  for (size_t i = 0; i < total; i++) right &= all[i] == (double)i;
  free(all);
  return right;
}

typedef struct {
  double a, b, c, d;
} matrix;

static matrix product(matrix x, matrix y) {
  return (matrix){x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d, x.c * y.a + x.d * y.c,
                  x.c * y.b + x.d * y.d};
}

/* The product of matrices, with those of lower ranks on the left. */
static void multiply(const void *lower, void *upper, size_t count, void *context) {
  const matrix *a = lower;
  matrix *b = upper;
  for (size_t i = 0; i < count; i++) b[i] = product(a[i], b[i]);
  (void)context;
}

static bool place_and_product(lat_grid *grid) {
  int rank = lat_grid_rank(grid), last = lat_grid_size(grid) - 1;
  int64_t first_site = 100 * (int64_t)rank, worst_index = 7;
  double residual = rank;
  int64_t site = first_site + worst_index;
  LAT_CHECK(lat_allreduce_located(grid, &residual, &site, 1, LAT_F64, LAT_MAX));

  matrix path = {1, rank, 0, 2}, expected = {1, 0, 0, 1};
  LAT_CHECK(lat_allreduce_with(grid, &path, 1, sizeof path, multiply, NULL));
  for (int r = 0; r <= last; r++) expected = product(expected, (matrix){1, r, 0, 2});
  return site == 100 * (int64_t)last + 7 && path.b == expected.b;
}

static bool phase_of_one_item(lat_grid *grid, int source, int dest) {
  int item = lat_grid_rank(grid), items[1] = {-1}, n = 0;
  lat_phase *phase;
  LAT_CHECK(lat_phase_create(grid, &(lat_phase_desc){0}, &phase)); /* serves many phases */

  LAT_CHECK(lat_phase_begin(phase));
  LAT_CHECK(lat_phase_pack(phase, dest, &item, sizeof item)); /* as often as needed */
  LAT_CHECK(lat_phase_send(phase));
  for (bool received = true; received;) {
    LAT_CHECK(lat_phase_receive(phase, &received));
    while (lat_phase_remaining(phase)) LAT_CHECK(lat_phase_unpack(phase, &items[n++], sizeof item));
  }
  LAT_CHECK(lat_phase_destroy(&phase));
  return n == 1 && items[0] == source;
}

int main(int argc, char **argv) {
  lat_grid *grid;
  int below, above;
  LAT_CHECK(lat_init(&argc, &argv));
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){1, .periodic = {true}}, &grid));
  LAT_CHECK(lat_shifted_ranks(grid, 0, 1, &below, &above));

  bool right = exchange(grid, below);
  right &= columns_by_channels(grid, below, above);
  right &= standing_links(grid, below, above);
  right &= message_of_unknown_size(grid, below, above);
  right &= exact_dot_products(grid);
  right &= number_and_gather(grid);
  right &= place_and_product(grid);
  right &= phase_of_one_item(grid, below, above);

  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return !right;
}
