/* What the library asks of MPI, of malloc and of the kernel. */
#include "tests/faults/shim.h"
#include "tests/support/workout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

MPI_TEST(resources, tags_stay_small_however_long_the_run, "2") {
  lat_grid *grid = torus_grid(0);
  const drill_kind kinds[] = {DRILL_HALO, DRILL_LINKS, DRILL_EXCHANGE};
  for (int i = 0; i < 3; i++) {
    drill d = open_drill(grid, kinds[i], 2, true, 1);
    run_drill(&d, 35000);
    close_drill(&d);
  }
  cr_assert_gt(shim.sends, route == ROUTE_MPI_ONLY ? 100000 : 0);
  cr_assert_lt(shim.greatest_tag, 100);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(resources, windows_are_made_only_for_sharing, "2") {
  shim.windows_made = 0;
  lat_grid *grid = torus_grid(0);
  cr_assert_eq(shim.windows_made, 0, "a grid itself needs none");
  work_out(grid, (size_t)1 << 17);
  void *memory = NULL;
  OK(lat_alloc(grid, 8 << 20, &memory));
  OK(lat_free(grid, memory));
  OK(lat_grid_destroy(&grid));
  cr_assert_eq(shim.windows_made == 0, route == ROUTE_MPI_ONLY);
}

MPI_TEST(resources, six_fields_take_one_message_for_each_peer, "2") {
  enum { FIELDS = 6 };
  lat_grid *grid = NULL;
  lat_grid_desc desc = {.ndims = 3, .ranks = {1, 1, 2}, .periodic = {true, true, true}};
  OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
  lat_domain *domain = NULL;
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {16, 16, 32}}, &domain));
  lat_field *fields[FIELDS];
  lat_field_desc field = {.type = LAT_F64, .ghost_low = {1, 1, 1}, .ghost_high = {1, 1, 1}};
  for (int i = 0; i < FIELDS; i++) OK(lat_field_create(domain, &field, &fields[i]));
  lat_halo *halo = NULL;
  OK(lat_halo_create(&(lat_halo_desc){.fields = fields, .field_count = FIELDS}, &halo));

  /* Through MPI, a notice of the next rounds' way goes along. */
  shim.sends = 0;
  OK(lat_halo_exchange(halo));
  cr_assert_eq(shim.sends, route == ROUTE_MPI_ONLY ? 2 : 0);
  shim.sends = 0;
  OK(lat_halo_exchange(halo));
  cr_assert_eq(shim.sends, route == ROUTE_MPI_ONLY);

  /* Later, the tuner tries pieces, and the fields apart. */
  long most = 0;
  for (int round = 0; round < 30; round++) {
    shim.sends = 0;
    OK(lat_halo_exchange(halo));
    if (shim.sends > most) most = shim.sends;
  }
  cr_assert_eq(most, route == ROUTE_MPI_ONLY ? FIELDS + 1 : 0);

  OK(lat_halo_destroy(&halo));
  for (int i = 0; i < FIELDS; i++) OK(lat_field_destroy(&fields[i]));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(resources, off_the_node_mpi_gets_the_users_own_buffers, "2") {
  enum { FACE = 40000 };
  lat_grid *grid = NULL;
  lat_grid_desc desc = {1, .periodic = {true}, .shm = LAT_OFF, .tune = LAT_OFF};
  OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
  int peer = 1 - world_rank, theirs = -1;
  shim.sends = shim.sendrecvs = 0;
  OK(lat_send_to_recv_from(grid, &world_rank, peer, &theirs, peer, sizeof theirs, 0));
  cr_assert(shim.sends == 1 && shim.sendrecvs == 1 && shim.last_sent == &world_rank);

  lat_domain *domain = NULL;
  lat_field *field = NULL;
  lat_halo *halo = NULL;
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {4}}, &domain));
  OK(lat_field_create(domain, &(lat_field_desc){LAT_F64, FACE, .ghost_low = {1}}, &field));
  OK(lat_halo_create(&(lat_halo_desc){.fields = &field, .field_count = 1}, &halo));
  OK(lat_halo_exchange(halo));
  cr_assert_eq(shim.last_sent, (double *)lat_field_origin(field) + lat_field_stride(field, 0));
  OK(lat_halo_destroy(&halo));
  OK(lat_field_destroy(&field));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
}

static long reductions_since(long *mark) {
  long made = shim.reductions - *mark;
  *mark = shim.reductions;
  return made;
}

/* Without shared memory, every reduction is an MPI_Allreduce. */
MPI_TEST_ONCE(resources, set_up_takes_few_reductions_and_bare_arrays_take_none, "3") {
  enum { FIELDS = 6, SITES = 12 * 12 };
  static double arrays[2 * FIELDS][SITES];
  lat_grid *grid = NULL;
  lat_domain *domain = NULL;
  lat_field *fields[FIELDS];
  lat_halo *halo = NULL;
  lat_transfer *transfer = NULL;
  void *others[FIELDS];
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){2, .periodic = {true, true}, .shm = LAT_OFF},
                     &grid));
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {10, 10}}, &domain));

  long mark = shim.reductions;
  for (int i = 0; i < FIELDS; i++) {
    lat_field_desc desc = {LAT_F64, .ghost_low = {1, 1}, .ghost_high = {1, 1}, .data = arrays[i]};
    OK(lat_field_create(domain, &desc, &fields[i]));
    cr_assert_eq(reductions_since(&mark), 1);
    others[i] = arrays[FIELDS + i];
  }
  OK(lat_halo_create(&(lat_halo_desc){fields, .field_count = FIELDS}, &halo));
  cr_assert_leq(reductions_since(&mark), 4);
  OK(lat_transfer_create(&(lat_transfer_desc){fields[0], fields[1], .shift = {1}}, &transfer));
  cr_assert_leq(reductions_since(&mark), 4);
  OK(lat_halo_shear(halo, 0, 1, 3));
  cr_assert_leq(reductions_since(&mark), 4);
  OK(lat_halo_shear(halo, 0, 1, 4));

  mark = shim.reductions;
  long allocations = shim.allocations;
  OK(lat_halo_shear(halo, 0, 1, 13));
  cr_assert_eq(reductions_since(&mark), 1);
  OK(lat_halo_exchange_on(halo, others));
  OK(lat_halo_reverse_on(halo, others, LAT_SUM));
  OK(lat_transfer_run_on(transfer, others[0], others[1]));
  OK(lat_transfer_run_on(transfer, others[0], others[0]));
  cr_assert_eq(reductions_since(&mark), 0);
  cr_assert_eq(shim.allocations, allocations);

  OK(lat_transfer_destroy(&transfer));
  OK(lat_halo_destroy(&halo));
  for (int i = 0; i < FIELDS; i++) OK(lat_field_destroy(&fields[i]));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(resources, rounds_of_plans_and_links_allocate_nothing, "1 4") {
  lat_grid *grid = torus_grid(0);
  for (drill_kind kind = DRILL_HALO; kind <= DRILL_LINKS; kind++) {
    for (int variant = 0; variant < 6; variant++) {
      drill d = open_drill(grid, kind, (size_t[]){2, 20000, 70000}[variant / 2], variant % 2, 0);
      long before = shim.allocations;
      for (int round = 0; round < 10; round++) {
        bool done = false;
        d.blocks = round % 2;
        begin_drill(&d);
        if (d.halo && !d.blocks) OK(lat_halo_test(d.halo, &done));
        finish_drill(&d);
      }
      CHECK(shim.allocations == before, "drill %d allocates", kind);
      close_drill(&d);
    }
  }
  cr_assert_gt(shim.allocations, 0);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(resources, exchanges_and_channels_commit_no_datatype_in_a_steady_state, "2") {
  lat_grid *grid = torus_grid(0);
  for (int variant = 0; variant < 6; variant++) {
    drill d = open_drill(grid, variant % 2 ? DRILL_EXCHANGE : DRILL_CHANNELS,
                         (size_t[]){2, 20000, 400000}[variant / 2], false, 1);
    run_drill(&d, 2);
    long before = shim.commits;
    run_drill(&d, 10);
    cr_assert_leq(shim.commits - before, route == ROUTE_MPI_ONLY ? 0 : 1); /* one may be diverted */
    close_drill(&d);
  }
  OK(lat_grid_destroy(&grid));
}

/* Of the mappings that are shared with other processes. */
typedef struct {
  long count, kibibytes, resident_kibibytes;
} mappings;

static mappings find_mappings(void) {
  FILE *file = fopen("/proc/self/smaps", "re");
  cr_assert_not_null(file);
  mappings found = {0};
  bool ours = false;
  unsigned long last_end = 0;
  for (char line[1024]; fgets(line, sizeof line, file);) {
    if (strstr(line, " r") && strchr(line, '-') && !strstr(line, "VmFlags")) {
      ours = strstr(line, " rw-s ") && !strstr(line, "vader") && !strstr(line, "sm_segment");
      /* The kernel lists a mapping in parts where their policies or dump flags differ. */
      char *rest = NULL;
      unsigned long start = strtoul(line, &rest, 16);
      found.count += ours && start != last_end;
      if (ours) last_end = strtoul(rest + 1, NULL, 16);
    }
    if (ours && strncmp(line, "Size:", 5) == 0) found.kibibytes += strtol(line + 5, NULL, 10);
    if (ours && strncmp(line, "Rss:", 4) == 0)
      found.resident_kibibytes += strtol(line + 4, NULL, 10);
  }
  fclose(file);
  return found;
}

static void make_and_destroy(lat_grid *grid, uint64_t *state) {
  lat_grid *copy = NULL;
  OK(lat_grid_dup(grid, &copy));
  drill drills[DRILL_KINDS];
  for (drill_kind kind = 0; kind < DRILL_KINDS; kind++) {
    size_t words = 2 + random_below(state, (uint64_t)1 << random_below(state, 17));
    drills[kind] = open_drill(random_below(state, 2) ? grid : copy, kind, words, true, 1);
  }
  for (uint64_t i = 0, first = random_below(state, DRILL_KINDS); i < DRILL_KINDS; i++) {
    run_drill(&drills[(first + i) % DRILL_KINDS], 1);
    close_drill(&drills[(first + i) % DRILL_KINDS]);
  }
  OK(lat_grid_destroy(&copy));
}

MPI_TEST(resources, creating_and_destroying_leaves_nothing_behind, "2") {
  lat_grid *grid = torus_grid(0);
  /* The grid keeps as many requests as were ever live at once, and its pool's records. */
  drill all[DRILL_KINDS];
  for (drill_kind kind = 0; kind < DRILL_KINDS; kind++)
    all[kind] = open_drill(grid, kind, 2000, false, 1);
  for (drill_kind kind = 0; kind < DRILL_KINDS; kind++) run_drill(&all[kind], 20);
  for (drill_kind kind = 0; kind < DRILL_KINDS; kind++) close_drill(&all[kind]);
  work_out(grid, 100);
  /* It also keeps its view of the memory in which its peer has had the buffers of large plans. */
  drill large = open_drill(grid, DRILL_HALO, 1 << 16, true, 1);
  close_drill(&large);
  holdings before = shim.held;
  mappings mapped = find_mappings();
  uint64_t state = 1;
  for (int round = 0; round < 200; round++) make_and_destroy(grid, &state);

  mappings after = find_mappings();
  cr_assert_eq(after.kibibytes, mapped.kibibytes);
  cr_assert_eq(after.count, mapped.count);
  cr_assert(shim.held.communicators == before.communicators && shim.held.windows == before.windows);
  /* A grid keeps a bounded number of guards against overruns: a block and a datatype each. */
  cr_assert_leq(shim.held.blocks - shim.held.datatypes, before.blocks - before.datatypes + 2);
  cr_assert_lt(shim.greatest_tag, 100);
  OK(lat_grid_destroy(&grid));
  cr_assert_arr_eq(&shim.held, &(holdings){0}, sizeof shim.held);
}

/* The shim counts handles, but MPI may keep a communicator whose handle was freed. Its number shows
 * that: MPI gives out the lowest that are free. */
static long greatest_free_communicator_number(void) {
  MPI_Comm probes[32];
  long greatest = 0;
  for (int i = 0; i < 32; i++) PMPI_Comm_dup(MPI_COMM_SELF, &probes[i]);
  for (int i = 0; i < 32; i++) {
    if ((uint32_t)MPI_Comm_c2f(probes[i]) > greatest) greatest = (uint32_t)MPI_Comm_c2f(probes[i]);
    PMPI_Comm_free(&probes[i]);
  }
  return greatest;
}

MPI_TEST(resources, mpi_keeps_no_communicator_of_a_destroyed_grid, "2") {
  long before = 0;
  for (int round = 0; round < 60; round++) {
    if (round == 10) before = greatest_free_communicator_number();
    lat_grid *grid = torus_grid(0);
    work_out(grid, 2);
    OK(lat_grid_destroy(&grid));
  }
  cr_assert_leq(greatest_free_communicator_number(), before);
}

MPI_TEST_ONCE(resources, the_arena_reuses_what_was_freed_and_gives_its_pages_back, "2") {
  enum { BYTES = 32 << 20, KEPT_BYTES = 3 << 20 };
  lat_grid *grid = torus_grid(0);
  void *large = NULL, *anchor = NULL, *first = NULL, *again = NULL;
  OK(lat_alloc(grid, BYTES, &large));
  OK(lat_alloc(grid, 4 << 20, &anchor)); /* fits only beside it, and keeps the segment alive */
  long resident = find_mappings().resident_kibibytes, windows = shim.windows_made;
  memset(large, 1, BYTES);
  OK(lat_free(grid, large));
  cr_assert_geq(resident - find_mappings().resident_kibibytes, BYTES / 1024 - 128);

  OK(lat_alloc(grid, KEPT_BYTES, &first));
  OK(lat_free(grid, memset(first, 1, KEPT_BYTES)));
  OK(lat_alloc(grid, KEPT_BYTES, &again));
  cr_assert(labs((char *)again - (char *)first) < 128 << 10, "only the stagger may differ");
  cr_assert(shim.windows_made == windows);
  cr_assert_null(memchr(again, 1, KEPT_BYTES));
  OK(lat_free(grid, again));
  OK(lat_free(grid, anchor));
  OK(lat_grid_destroy(&grid));
}
