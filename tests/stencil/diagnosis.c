/* The stall report, the checking mode with planted faults, statistics and traces. */
#include "tests/stencil/oracle.h"

#include <ftw.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  lattice l;
  sample s;
  lat_halo *halo;
} setting;

/* Rows of 8 doubles, cut along the open axis 1. */
static setting open_setting(lat_grid_desc grid) {
  grid.ndims = 2;
  grid.ranks[0] = 1;
  grid.periodic[0] = true;
  setting t = {open_lattice(grid, (lat_domain_desc){.extent = {8, 4LL * world_size}}), {0}, NULL};
  t.s = open_sample(&t.l, with_ghosts((lat_field_desc){.type = LAT_F64}, 2, 1), LIBRARY_ARRAY, 0);
  OK(lat_halo_create(&(lat_halo_desc){&t.s.field, 1, LAT_STAR, .name = "heat %s"}, &t.halo));
  stamp_sample(&t.s, NULL, 0);
  return t;
}

static void close_setting(setting *t) {
  OK(lat_halo_destroy(&t->halo));
  close_sample(&t->s);
  close_lattice(&t->l);
}

static FILE *capture;
static int real_stderr;

static void start_capture(void) {
  capture = tmpfile();
  real_stderr = dup(STDERR_FILENO);
  dup2(fileno(capture), STDERR_FILENO);
}

static const char *end_capture(void) {
  static char text[8192];
  dup2(real_stderr, STDERR_FILENO);
  close(real_stderr);
  rewind(capture);
  text[fread(text, 1, sizeof text - 1, capture)] = 0;
  fclose(capture);
  return text;
}

static int occurrences(const char *text, const char *words) {
  int count = 0;
  for (; (text = strstr(text, words)); text++) count++;
  return count;
}

/* Rank 1 comes late to `call`; rank 0 must say so, once. */
#define CHECK_STALL(call, words)                                                                   \
  do {                                                                                             \
    MPI_Barrier(MPI_COMM_WORLD);                                                                   \
    start_capture();                                                                               \
    if (world_rank == 1) usleep(400000);                                                           \
    lat_status status = (call);                                                                    \
    const char *text = end_capture();                                                              \
    OK(status);                                                                                    \
    CHECK(world_rank == 1 || occurrences(text, words) == 1, "printed: %s", text);                  \
  } while (0)

MPI_TEST(stall, is_reported_once_and_the_wait_goes_on, "2") {
  setting t = open_setting((lat_grid_desc){.stall_seconds = 0.02});
  int theirs = -1, other = 1 - world_rank;
  CHECK_STALL(lat_halo_exchange(t.halo), "in lat_halo_exchange for rank 1 (heat %s, direction 0+)");
  check_halo(&t.s, LAT_STAR, NULL, 0);
  CHECK_STALL(lat_send_to_recv_from(t.l.grid, &world_rank, other, &theirs, other, sizeof theirs, 7),
              "in lat_send_to_recv_from for rank 1 (tag 7, direction 0+)");
  CHECK_STALL(lat_sum_one(t.l.grid, &theirs), "rank 0 has waited");
  cr_assert_eq(theirs, 1);
  close_setting(&t);
}

MPI_TEST(check, finds_a_sent_site_that_is_changed_in_flight, "1 2") {
  setting t = open_setting((lat_grid_desc){.check = LAT_ON});
  double *u = line_of(&t.s), *inner = u + 3 + lat_field_stride(t.s.field, 1);
  OK(lat_halo_begin(t.halo));
  cr_assert(isnan(u[-1]), "ghosts are poisoned in flight");
  ++*inner;
  OK(lat_halo_complete(t.halo));
  --*inner;
  check_halo(&t.s, LAT_STAR, NULL, 0);

  OK(lat_halo_begin(t.halo));
  if (world_rank == world_size - 1) ++u[world_size == 1 ? 0 : 3];
  if (world_rank == world_size - 1)
    FAILS(lat_halo_complete(t.halo), LAT_ERR_CHECK,
          world_size == 1 ? "rank 0 (heat %s, direction 00) was changed"
                          : "rank 0 (heat %s, direction 0-) was changed");
  else
    OK(lat_halo_complete(t.halo));
  OK(lat_halo_exchange(t.halo));
  close_setting(&t);
}

MPI_TEST(check, finds_a_forward_halo_that_meets_a_reverse_one, "2") {
  setting t = open_setting((lat_grid_desc){.check = LAT_ON});
  FAILS(world_rank ? lat_halo_exchange(t.halo) : lat_halo_reverse(t.halo, LAT_SUM), LAT_ERR_CHECK,
        "not the one");
  close_setting(&t);
}

MPI_TEST_ONCE(check, names_the_peer_and_direction_of_a_corrupt_message, "2") {
  setting t = open_setting((lat_grid_desc){.check = LAT_ON});
  lat_links *links = NULL;
  lat_link link = {.peer = 1 - world_rank, .send_bytes = 100, .recv_bytes = 100};
  OK(lat_links_create(t.l.grid, &(lat_links_desc){&link, 1, .name = "faces"}, &links));
  OK(lat_links_begin(links));
  char *buffer = lat_links_send_buffer(links, 0);
  OK(lat_links_post(links, 0));
  if (world_rank == 1) buffer[99] ^= 1;
  MPI_Barrier(MPI_COMM_WORLD);
  FAILS(lat_links_complete(links), world_rank ? LAT_OK : LAT_ERR_CHECK,
        world_rank ? "" : "rank 1 (faces, direction 0+) is corrupt");
  OK(lat_links_destroy(&links));

  enum { BYTES = 1 << 18 }; /* stays in the sender's array until the receiver comes */
  char *memory = NULL;
  lat_request *request = NULL;
  OK(lat_alloc(t.l.grid, BYTES, (void **)&memory));
  if (world_rank == 1) {
    OK(lat_send_to_recv_from_begin(t.l.grid, memory, 0, NULL, MPI_PROC_NULL, BYTES, 3, &request));
    memory[5] = 1;
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank == 1)
    FAILS(lat_wait(&request, NULL), LAT_ERR_CHECK, "to rank 0 (tag 3, direction 0-) was changed");
  else
    FAILS(lat_send_to_recv_from(t.l.grid, NULL, MPI_PROC_NULL, memory, 1, BYTES, 3), LAT_ERR_CHECK,
          "from rank 1 (tag 3, direction 0+) is corrupt");
  OK(lat_send_to_recv_from(t.l.grid, memory, 1 - world_rank, memory + 8, 1 - world_rank, 8, 3));
  OK(lat_free(t.l.grid, memory));
  close_setting(&t);
}

MPI_TEST(check, finds_collectives_that_do_not_match, "2 3") {
  setting t = open_setting((lat_grid_desc){.check = LAT_ON});
  lat_grid *grid = t.l.grid;
  double values[8] = {1};
  void *memory = NULL;
  bool odd_one = world_rank == 1;
  FAILS(lat_global_sum(grid, values, 1 + odd_one, LAT_F64), LAT_ERR_MISMATCH,
        "count in a reduction: some give 1, some 2");
  FAILS(lat_broadcast(grid, values, 8, odd_one), LAT_ERR_MISMATCH, "root");
  FAILS(lat_all_to_all(grid, 1, values, values + 4, 4 + odd_one), LAT_ERR_MISMATCH, "block_bytes");
  FAILS(odd_one ? lat_barrier(grid) : lat_sum_one(grid, values), LAT_ERR_MISMATCH,
        "different collective calls");
  FAILS(odd_one ? lat_alloc(grid, 8, &memory) : lat_barrier(grid), LAT_ERR_MISMATCH,
        "different collective calls");
  OK(lat_sum_one(grid, values));
  cr_assert_eq(values[0], world_size);
  close_setting(&t);
}

MPI_TEST(check, finds_a_gather_that_meets_another_collective, "2") {
  setting t = open_setting((lat_grid_desc){.check = LAT_ON});
  lat_grid *grid = t.l.grid;
  int all[2] = {0};
  FAILS(world_rank ? lat_barrier(grid) : lat_allgather(grid, &world_rank, 1, LAT_I32, all),
        LAT_ERR_MISMATCH, "different collective calls");
  FAILS(world_rank ? lat_gather(grid, &world_rank, 1, LAT_I32, all, 0)
                   : lat_allgatherv(grid, &world_rank, 1, LAT_I32, all, 2, NULL),
        LAT_ERR_MISMATCH, "different collective calls");
  OK(lat_allgather(grid, &world_rank, 1, LAT_I32, all));
  cr_assert_eq(all[1], 1);
  close_setting(&t);
}

MPI_TEST(check, tells_all_ranks_of_a_bad_argument_on_one, "2") {
  setting t = open_setting((lat_grid_desc){.check = LAT_ON});
  lat_grid *grid = t.l.grid;
  double values[4] = {1}, *some = world_rank ? NULL : values;
  lat_request *request = NULL;
  FAILS(lat_broadcast(grid, values, 8, -world_rank), LAT_ERR_MISMATCH, "root");
  FAILS(lat_global_sum(grid, values, 1, world_rank ? 0 : LAT_F64), LAT_ERR_MISMATCH, "type");
  FAILS(lat_all_to_all(grid, 5 * world_rank, values, values + 2, 8), LAT_ERR_MISMATCH, "axis");
  FAILS(lat_broadcast(grid, some, 8, 0), LAT_ERR_ARGUMENT, "rank 1: data is NULL");
  FAILS(lat_global_sum(grid, some, 1, LAT_F64), LAT_ERR_ARGUMENT, "rank 1: values is NULL");
  FAILS(lat_scan(grid, some, 1, LAT_F64, LAT_SUM), LAT_ERR_ARGUMENT, "rank 1: values is NULL");
  FAILS(lat_allreduce_begin(grid, some, 1, LAT_F64, LAT_SUM, &request), LAT_ERR_ARGUMENT,
        "rank 1: values is NULL");
  FAILS(lat_all_to_all(grid, 1, some, values + 2, 8), LAT_ERR_ARGUMENT, "rank 1: in or out");
  OK(lat_sum_one(grid, values));
  cr_assert_eq(values[0], 2);
  close_setting(&t);
}

/* As the pencils of uneven blocks need. */
MPI_TEST(check, lets_each_line_of_the_grid_have_its_own_count, "4") {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){2, {2, 2}, .check = LAT_ON}, &grid));
  size_t count = 1 + (size_t)lat_grid_coord(grid, 1);
  int values[4] = {1, 1, 1, 1}, swapped[4] = {0};
  OK(lat_allreduce_along(grid, 0, values, count, LAT_I32, LAT_SUM));
  cr_assert_eq(values[count - 1], 2);
  OK(lat_all_to_all(grid, 0, values, swapped, count * sizeof(int)));
  cr_assert_eq(swapped[count], lat_grid_coord(grid, 0) ? 1 : 2);
  FAILS(lat_allreduce_along(grid, 0, values, 1 + (world_rank == 3), LAT_I32, LAT_SUM),
        LAT_ERR_MISMATCH, "count");
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(stats, give_the_route_bytes_and_times_of_each_direction, "3") {
  start_capture();
  setting t = open_setting((lat_grid_desc){.report = LAT_ON});
  for (int round = 0; round < 5; round++) OK(lat_halo_exchange(t.halo));
  int count = 0;
  const lat_peer_stats *peers = lat_halo_stats(t.halo, &count);
  cr_assert_eq(count, world_rank == 1 ? 3 : 2);
  for (const lat_peer_stats *peer = peers; peer < peers + count - 1; peer++) {
    cr_assert_str_eq(peer->direction, peer->peer < world_rank ? "0-" : "0+");
    cr_assert_eq(peer->on_node, lat_grid_on_my_node(t.l.grid, peer->peer));
    cr_assert_eq(peer->route,
                 peer->on_node && route != ROUTE_MPI_ONLY ? LAT_ROUTE_SHARED : LAT_ROUTE_MPI);
    cr_assert(peer->rounds == 5 && peer->sent_bytes == sizeof(double) * 5 * 8);
    cr_assert(peer->pack_seconds > 0 && peer->wait_seconds > 0 && peer->unpack_seconds > 0);
  }
  cr_assert(peers[count - 1].route == LAT_ROUTE_SELF &&
            peers[count - 1].sent_bytes == sizeof(double) * 5 * 2 * 4);
  close_setting(&t);
  const char *text = end_capture();
  cr_assert_eq(occurrences(text, "heat %s\n"), world_rank == 0, "%s", text);
  const char *row = route == ROUTE_SPLIT_NODE
                        ? "0+        MPI         1 least            5            0          320"
                    : route == ROUTE_SHARED
                        ? "0+        shared      2 least            5          320            0"
                        : "0+        MPI         2 least            5          320            0";
  cr_assert_eq(occurrences(text, row), world_rank == 0, "%s", text);
}

MPI_TEST_ONCE(settings, that_make_no_sense_are_refused, "1") {
  static const char *const variables[] = {"LATCOMM_TUNE", "LATCOMM_CHECK", "LATCOMM_STATS",
                                          "LATCOMM_REPORT", "LATCOMM_STALL"};
  lat_grid *grid = NULL;
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
    setenv(variables[i], "5 min", true);
    FAILS(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1}, &grid), LAT_ERR_ARGUMENT,
          variables[i]);
    unsetenv(variables[i]);
  }
  cr_assert_neq(
      lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){1, .trace_folder = "/dev/null/x"}, &grid),
      LAT_OK);
  cr_assert_null(grid);
}

#ifdef LAT_HAVE_OTF2
static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

MPI_TEST(trace, shows_calls_and_messages_by_every_route, "2") {
  char folder[] = "/tmp/latcomm-trace-XXXXXX", command[128];
  static char text[1 << 16];
  if (world_rank == 0) cr_assert_not_null(mkdtemp(folder));
  MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
  setting t = open_setting((lat_grid_desc){.trace_folder = folder});
  char sent[12] = "", received[12];
  if (world_rank == 1) OK(lat_recv(t.l.grid, received, 12, LAT_BYTE, 0, 5, NULL));
  if (world_rank == 0) OK(lat_send(t.l.grid, sent, 3, LAT_BYTE, 1, 5));
  for (int round = 0; round < 3; round++) OK(lat_halo_exchange(t.halo));
  OK(lat_send_to_recv_from(t.l.grid, sent, 1 - world_rank, received, 1 - world_rank, 12, 77));
  close_setting(&t);
  if (world_rank != 0) return;

  snprintf(command, sizeof command, "otf2-print -Werror %s/grid1/trace.otf2", folder);
  FILE *printed = popen(command, "r");
  text[fread(text, 1, sizeof text - 1, printed)] = 0;
  cr_assert_eq(pclose(printed), 0, "%s", text);
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  cr_assert_eq(occurrences(text, "Region: \"lat_halo_exchange\""), 2 * 3 * 2, "%s", text);
  cr_assert(occurrences(text, "\"lat_recv\"") == 2 && occurrences(text, "\"lat_send\"") == 2);
  cr_assert_eq(occurrences(text, "Length: 64,"), 2 * 3 * 2);
  cr_assert_eq(occurrences(text, "Tag: 77, Length: 12,"), 2 * 2);
  cr_assert_eq(occurrences(text, "Tag: 5, Length: 3,"), 2);
  cr_assert(occurrences(text, "MPI_ISEND_COMPLETE") == 9 &&
            occurrences(text, "MPI_IRECV_REQUEST") == 9);
}
#endif
