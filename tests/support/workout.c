#include "tests/support/workout.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS = 2 }; /* of a rank's block; each is one message long */

lat_grid_desc torus(int node_size) {
  return (lat_grid_desc){.ndims = 2, .periodic = {true, true}, .node_size = node_size};
}

lat_grid *torus_grid(int node_size) {
  lat_grid_desc desc = torus(node_size);
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
  return grid;
}

/* Linear in each argument, so that sums over ranks are easy to foretell. */
static uint64_t word(uint64_t stamp, uint64_t origin, uint64_t position) {
  return stamp * UINT64_C(0x9e3779b97f4a7c15) + origin * UINT64_C(0xd6e8feb86659fd93) + position;
}

static void fill_words(uint64_t *words, size_t count, uint64_t stamp, int origin) {
  for (size_t i = 0; i < count; i++) words[i] = word(stamp, (uint64_t)origin, i);
}

static void check_words(const uint64_t *words, size_t count, uint64_t stamp, int origin) {
  for (size_t i = 0; i < count; i++)
    CHECK(words[i] == word(stamp, (uint64_t)origin, i), "rank %d: word %zu of %zu from %d is wrong",
          world_rank, i, count, origin);
}

static void check_sums(lat_grid *grid, const uint64_t *sums, size_t count, uint64_t stamp) {
  uint64_t size = (uint64_t)lat_grid_size(grid);
  for (size_t i = 0; i < count; i++)
    CHECK(sums[i] == word(size * stamp, size * (size - 1) / 2, size * i),
          "rank %d: sum %zu of %zu is wrong", world_rank, i, count);
}

static int rank_along(const lat_grid *grid, int steps) {
  int size = lat_grid_size(grid);
  return (lat_grid_rank(grid) + size + steps % size) % size;
}

static int64_t wrapped(const drill *d, int axis, int64_t local) {
  int64_t extent = lat_domain_extent(d->domain, axis);
  return (lat_domain_start(d->domain, axis) + local + extent) % extent;
}

static uint64_t *row_of(const lat_field *field, int64_t y) {
  return (uint64_t *)lat_field_origin(field) + y * lat_field_stride(field, 1);
}

/* What row `y` should hold, ghosts included, at the sites from `first` to before `end`. */
static void visit_row(const drill *d, uint64_t *row, int64_t y, int64_t first, int64_t end,
                      uint64_t times, bool write) {
  uint64_t global_y = (uint64_t)wrapped(d, 1, y);
  int64_t extent = lat_domain_extent(d->domain, 0), global_x = wrapped(d, 0, first);
  for (int64_t x = first; x < end; x++, global_x = global_x + 1 < extent ? global_x + 1 : 0) {
    uint64_t value = times * word(d->stamp, global_y, (uint64_t)global_x);
    if (write) row[x] = value;
    CHECK(row[x] == value, "rank %d: drill %d, round %lu: site (%ld, %ld) is wrong", world_rank,
          d->kind, d->stamp, x, y);
  }
}

static void stamp_field(const drill *d, int64_t ghosts) {
  for (int64_t y = -ghosts; y < ROWS + ghosts; y++)
    visit_row(d, row_of(d->fields[0], y), y, -ghosts, (int64_t)d->words + ghosts, 1, true);
}

static void check_field(const drill *d) {
  int64_t width = (int64_t)d->words;
  for (int64_t y = -1; d->kind == DRILL_HALO && y <= ROWS; y++)
    visit_row(d, row_of(d->fields[0], y), y, -1, width + 1, 1, false);
  for (int64_t y = 0; d->kind == DRILL_TRANSFER && y < ROWS; y++)
    visit_row(d, row_of(d->fields[1], y), y + 1, 0, width, 1, false);
  /* One ghost mirrors each site, and three the ends of a row. */
  for (int64_t y = 0; d->kind == DRILL_REVERSE_HALO && y < ROWS; y++) {
    visit_row(d, row_of(d->fields[0], y), y, 0, 1, 4, false);
    visit_row(d, row_of(d->fields[0], y), y, 1, width - 1, 2, false);
    visit_row(d, row_of(d->fields[0], y), y, width - 1, width, 4, false);
  }
}

static void open_plan(drill *d) {
  lat_domain_desc domain = {.extent = {(int64_t)d->words * lat_grid_ranks(d->grid, 0),
                                       (int64_t)ROWS * lat_grid_ranks(d->grid, 1)}};
  OK(lat_domain_create(d->grid, &domain, &d->domain));
  for (int i = 0; i < (d->kind == DRILL_TRANSFER ? 2 : 1); i++) {
    if (!d->shared) d->arrays[i] = calloc((d->words + 2) * (ROWS + 2), sizeof(uint64_t));
    lat_field_desc field = {
        .type = LAT_U64, .ghost_low = {1, 1}, .ghost_high = {1, 1}, .data = d->arrays[i]};
    OK(lat_field_create(d->domain, &field, &d->fields[i]));
  }
  if (d->kind == DRILL_TRANSFER)
    OK(lat_transfer_create(
        &(lat_transfer_desc){.from = d->fields[0], .to = d->fields[1], .shift = {0, 1}},
        &d->transfer));
  else
    OK(lat_halo_create(&(lat_halo_desc){.fields = d->fields, .field_count = 1}, &d->halo));
}

/* Data goes one way only, so that nothing but the protocol holds a sender back. */
static void open_links(drill *d) {
  size_t bytes = d->words * sizeof(uint64_t);
  lat_link ends[] = {{rank_along(d->grid, 1), bytes, 0, 0, 1},
                     {rank_along(d->grid, -1), 0, bytes, 1, 0}};
  OK(lat_links_create(d->grid, &(lat_links_desc){.links = ends, .link_count = 2}, &d->links));
}

static bool has_buffers(const drill *d) { return d->kind >= DRILL_EXCHANGE; }

static void open_channels(drill *d) {
  lat_channel_desc desc = {rank_along(d->grid, d->tag), d->tag,
                           .bytes = d->words * sizeof(uint64_t)};
  OK(lat_channel_declare_send(d->grid, d->arrays[0], &desc, &d->channels[0]));
  desc.peer = rank_along(d->grid, -d->tag);
  OK(lat_channel_declare_recv(d->grid, d->arrays[1], &desc, &d->channels[1]));
}

drill open_drill(lat_grid *grid, drill_kind kind, size_t words, bool shared, int tag) {
  drill d = {.kind = kind, .grid = grid, .words = words, .shared = shared, .tag = tag};
  if (kind == DRILL_LINKS)
    open_links(&d);
  else if (!has_buffers(&d))
    open_plan(&d);
  for (int i = 0; has_buffers(&d) && i < 2; i++) {
    void *array = shared ? NULL : calloc(words, sizeof(uint64_t));
    if (shared) OK(lat_alloc(grid, words * sizeof(uint64_t), &array));
    d.arrays[i] = array;
  }
  if (kind == DRILL_CHANNELS) open_channels(&d);
  return d;
}

void close_drill(drill *d) {
  OK(lat_links_destroy(&d->links));
  OK(lat_transfer_destroy(&d->transfer));
  OK(lat_halo_destroy(&d->halo));
  for (int i = 0; i < 2; i++) {
    OK(lat_channel_free(&d->channels[i]));
    OK(lat_field_destroy(&d->fields[i]));
    if (d->shared)
      OK(lat_free(d->grid, d->arrays[i]));
    else
      free(d->arrays[i]);
  }
  OK(lat_domain_destroy(&d->domain));
}

void begin_drill(drill *d) {
  int rank = lat_grid_rank(d->grid);
  d->stamp++;
  d->in_flight = true;
  d->by_request = false;
  if (d->domain) stamp_field(d, d->kind == DRILL_REVERSE_HALO);
  if (has_buffers(d)) fill_words(d->arrays[0], d->words, d->stamp, rank);
  switch (d->kind) {
  case DRILL_HALO: OK((d->blocks ? lat_halo_exchange : lat_halo_begin)(d->halo)); break;
  case DRILL_REVERSE_HALO:
    OK((d->blocks ? lat_halo_reverse : lat_halo_reverse_begin)(d->halo, LAT_SUM));
    break;
  case DRILL_TRANSFER: OK((d->blocks ? lat_transfer_run : lat_transfer_begin)(d->transfer)); break;
  case DRILL_LINKS:
    OK(lat_links_begin(d->links));
    fill_words(lat_links_send_buffer(d->links, 0), d->words, d->stamp, rank);
    for (int link = 0; link < 2; link++) OK(lat_links_post(d->links, link));
    break;
  case DRILL_CHANNELS:
    for (uint64_t i = 0; i < 2; i++) OK(lat_channel_start(d->channels[(i + d->stamp) % 2]));
    break;
  case DRILL_EXCHANGE:
    OK(lat_send_to_recv_from_begin(d->grid, d->arrays[0], rank_along(d->grid, d->tag), d->arrays[1],
                                   rank_along(d->grid, -d->tag), d->words * sizeof(uint64_t),
                                   d->tag, &d->request));
    break;
  default: OK(lat_allreduce_begin(d->grid, d->arrays[0], d->words, LAT_U64, LAT_SUM, &d->request));
  }
}

void finish_drill(drill *d) {
  if (!d->in_flight) return;
  d->in_flight = false;
  bool completed = d->blocks || d->by_request;
  if (d->halo && !completed) OK(lat_halo_complete(d->halo));
  if (d->transfer && !completed) OK(lat_transfer_complete(d->transfer));
  for (int i = 0; i < 2 && d->channels[i]; i++) OK(lat_channel_wait(d->channels[i], NULL));
  if (d->request) OK(lat_wait(&d->request, NULL));
  if (d->links) {
    const void *data = lat_links_recv_buffer(d->links, 1);
    if (!d->by_request) OK(lat_links_wait(d->links, 1, &data));
    if (!d->by_request) OK(lat_links_complete(d->links));
    check_words(data, d->words, d->stamp, rank_along(d->grid, -1));
  }
  if (d->kind == DRILL_SUM) check_sums(d->grid, d->arrays[0], d->words, d->stamp);
  if (d->kind == DRILL_EXCHANGE || d->kind == DRILL_CHANNELS) {
    d->arrays[0][d->words - 1] = 0;
    check_words(d->arrays[1], d->words, d->stamp, rank_along(d->grid, -d->tag));
  }
  if (!d->domain) return;
  check_field(d);
  for (int64_t y = 0; y < ROWS; y++) row_of(d->fields[0], y)[d->words - 1] = 0;
}

lat_request *request_of_drill(drill *d) {
  lat_request *request = d->request;
  d->request = NULL;
  if (d->halo) OK(lat_halo_request(d->halo, &request));
  if (d->transfer) OK(lat_transfer_request(d->transfer, &request));
  if (d->links) OK(lat_links_request(d->links, &request));
  if (d->channels[1]) OK(lat_channel_request(d->channels[1], &request));
  d->by_request = true;
  return request;
}

void run_drill(drill *d, uint64_t rounds) {
  while (rounds--) {
    begin_drill(d);
    finish_drill(d);
  }
}

void check_collectives(lat_grid *grid, size_t words, uint64_t stamp) {
  int rank = lat_grid_rank(grid), size = lat_grid_size(grid), root = (int)(stamp % (uint64_t)size);
  uint64_t *in = calloc(2 * words * (size_t)size, sizeof *in), *out = in + words * (size_t)size;
  fill_words(in, words, stamp, rank);
  OK(lat_global_sum(grid, in, words, LAT_U64));
  check_sums(grid, in, words, stamp);

  fill_words(in, words, stamp, rank);
  OK(lat_broadcast(grid, in, words * sizeof *in, root));
  check_words(in, words, stamp, root);

  for (int to = 0; to < size; to++)
    fill_words(in + words * (size_t)to, words, stamp, rank * size + to);
  OK(lat_all_to_all(grid, LAT_ALL_AXES, in, out, words * sizeof *in));
  for (int from = 0; from < size; from++)
    check_words(out + words * (size_t)from, words, stamp, from * size + rank);
  free(in);
}

void work_out(lat_grid *grid, size_t words) {
  for (drill_kind kind = 0; kind < DRILL_KINDS; kind++) {
    drill d = open_drill(grid, kind, words, true, 1);
    run_drill(&d, 3);
    close_drill(&d);
  }
  check_collectives(grid, words, words);
}
