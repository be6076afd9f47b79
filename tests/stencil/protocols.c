/* Halos between two ranks, by each protocol and through every kind of call. */
#include "lattice/transport/duplex.h"
#include "tests/support/harness.h"

#include <stdlib.h>

enum { NX = 1030, NY = 130, ROUNDS = 16 };

typedef struct {
  lat_grid *grid;
  lat_domain *domain;
  lat_field *field;
  lat_halo *halo;
} slab;

static slab open_slab(const char *protocol, double *array) {
  slab s = {0};
  setenv("LATCOMM_PROTOCOL", protocol, true);
  lat_field_desc desc = {LAT_F64, .ghost_low = {1, 0, 1}, .ghost_high = {0, 0, 1}, .data = array};
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){3, {1, 1, 2}, .periodic[2] = true}, &s.grid));
  OK(lat_domain_create(s.grid, &(lat_domain_desc){.extent = {NX, NY, 2}}, &s.domain));
  OK(lat_field_create(s.domain, &desc, &s.field));
  OK(lat_halo_create(&(lat_halo_desc){.fields = &s.field, .field_count = 1}, &s.halo));
  return s;
}

static void close_slab(slab *s) {
  OK(lat_halo_destroy(&s->halo));
  OK(lat_field_destroy(&s->field));
  OK(lat_domain_destroy(&s->domain));
  OK(lat_grid_destroy(&s->grid));
}

static double *site(const slab *s, int i, int plane) {
  return (double *)lat_field_origin(s->field) + i % NX + i / NX * lat_field_stride(s->field, 1) +
         plane * lat_field_stride(s->field, 2);
}

/* How the ranks meet. They take turns to be the first. */
typedef enum { BOTH_BLOCK, BOTH_SPLIT, ONE_BLOCKS_IN_MPI, BY_ANY_CALLS } meeting;

static void exchange(const slab *s, int round, meeting how) {
  bool first = world_rank == round % 2, alone = how == ONE_BLOCKS_IN_MPI;
  for (int i = 0; i < NX * NY; i++) *site(s, i, 0) = 2 * (i + round) + world_rank;
  bool blocks = how == BOTH_BLOCK || (first && how != BOTH_SPLIT && round % 4 < 2);
  OK(blocks ? lat_halo_exchange(s->halo) : lat_halo_begin(s->halo));
  if (!first && alone)
    MPI_Recv(NULL, 0, MPI_BYTE, 1 - world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (bool done = how != BY_ANY_CALLS || !first || blocks; !done;)
    OK(lat_halo_test(s->halo, &done));
  if (!blocks) OK(lat_halo_complete(s->halo));
  for (int i = 0; i < NX * NY; i++) {
    double expected = 2 * (i + round) + 1 - world_rank;
    CHECK(*site(s, i, -1) == expected && *site(s, i, 1) == expected, "round %d, site %d", round, i);
  }
  if (first && alone) MPI_Send(NULL, 0, MPI_BYTE, 1 - world_rank, 0, MPI_COMM_WORLD);
}

static void expect(const char *forced, bool shared, meeting how, lat_protocol expected) {
  double *array = shared ? NULL : calloc((size_t)3 * (NX + 1) * NY, sizeof(double));
  slab s = open_slab(forced, array);
  for (int round = 0; round < ROUNDS; round++) exchange(&s, round, how);
  if (!lat_grid_on_my_node(s.grid, 1 - world_rank)) expected = LAT_BY_MPI;
  cr_assert_eq(s.grid->protocols->sent[expected], ROUNDS, "\"%s\", meeting %d", forced, how);
  close_slab(&s);
  free(array);
}

MPI_TEST_ONCE(protocols, private_arrays_go_by_pipeline_only_if_both_ends_wait, "2") {
  expect("", false, BOTH_BLOCK, LAT_PIPELINE);
  for (meeting how = BOTH_SPLIT; how <= BY_ANY_CALLS; how++) expect("", false, how, LAT_EAGER);
}

MPI_TEST_ONCE(protocols, each_can_be_forced_and_lets_either_end_finish_alone, "2") {
  expect("pipeline", true, BOTH_BLOCK, LAT_PIPELINE);
  for (meeting how = BOTH_BLOCK; how <= BY_ANY_CALLS; how++) {
    expect("eager", true, how, LAT_EAGER);
    expect("rendezvous", true, how, LAT_RENDEZVOUS);
    expect("mpi", true, how, LAT_BY_MPI);
  }
}

MPI_TEST_ONCE(protocols, both_ends_change_together_between_the_ways_through_mpi, "2") {
  slab s = open_slab("mpi", NULL);
  for (int round = 0; round < 64; round++) {
    exchange(&s, round, BY_ANY_CALLS);
    if (round % 3 == 0) OK(lat_halo_reverse(s.halo, LAT_MAX));
  }
  close_slab(&s);
}

MPI_TEST_ONCE(protocols, the_tuner_tries_both_packing_and_one_copy, "2") {
  slab s = open_slab("", NULL);
  for (int round = 0; round < ROUNDS; round++) exchange(&s, round, BY_ANY_CALLS);
  const uint64_t *sent = s.grid->protocols->sent;
  cr_assert(sent[LAT_BY_MPI] == ROUNDS || (sent[LAT_EAGER] && sent[LAT_RENDEZVOUS]));
  close_slab(&s);
}

/* Open MPI misreads a datatype whose stride is -1. */
MPI_TEST_ONCE(protocols, mirrored_bytes_survive_a_datatype, "2") {
  enum { HALF = 60, ROWS = 8 };
  lat_grid *grid = NULL;
  lat_domain *domain = NULL;
  lat_field *fields[2];
  lat_halo *halo = NULL;
  lat_grid_desc layout = {2, {2, 1}, .periodic[0] = true, .shm = LAT_OFF, .tune = LAT_OFF};
  lat_field_desc wide = {LAT_F64, .components = 40, .ghost_high[1] = 1},
                 mask = {LAT_BYTE, .ghost_high[1] = 1};
  lat_part folds[2] = {{.edge_high[1] = {LAT_EDGE_EVEN_FACE, .mirror[0] = true}}};
  folds[1] = folds[0];
  OK(lat_grid_create(MPI_COMM_WORLD, &layout, &grid));
  grid->protocols->first_way = LAT_IN_SECTIONS;
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {2 * (int64_t)HALF, ROWS}}, &domain));
  for (int i = 0; i < 2; i++) OK(lat_field_create(domain, i ? &mask : &wide, &fields[i]));
  OK(lat_halo_create(&(lat_halo_desc){.fields = fields, .field_count = 2, .parts = folds}, &halo));

  int64_t row = lat_field_stride(fields[1], 1);
  char *top = (char *)lat_field_origin(fields[1]) + (ROWS - 1) * row;
  for (int x = 0; x < HALF; x++) top[x] = (char)(1 + HALF * world_rank + x);
  OK(lat_halo_exchange(halo));
  for (int x = 0; x < HALF; x++) CHECK(top[row + x] == HALF * (2 - world_rank) - x, "ghost %d", x);

  OK(lat_halo_destroy(&halo));
  for (int i = 0; i < 2; i++) OK(lat_field_destroy(&fields[i]));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
}
