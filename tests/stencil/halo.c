/* Halos in the shapes that have broken other libraries. */
#include "tests/stencil/oracle.h"

#include <string.h>

static const lat_field_desc doubles = {.type = LAT_F64};

static lattice periodic_line(int64_t extent) {
  return open_lattice((lat_grid_desc){.ndims = 1, .periodic = {true}},
                      (lat_domain_desc){.extent = {extent}});
}

static lattice periodic_cube(int x_ranks, int y_ranks, int z_ranks, lat_domain_desc domain) {
  return open_lattice(
      (lat_grid_desc){
          3, {x_ranks, y_ranks, z_ranks}, .periodic = {true, true, true}, .tune = LAT_OFF},
      domain);
}

static void check_width(lattice l, int width, lat_shape shape) {
  sample s = open_sample(&l, with_ghosts(doubles, lat_grid_ndims(l.grid), width), LIBRARY_ARRAY, 0);
  exchange_and_check(&s, shape, NULL);
  close_sample(&s);
  close_lattice(&l);
}

/* On rank 0, the ghosts of a line whose sites hold their global index. */
static void check_first_rank(int64_t extent, int width, const double low[], const double high[]) {
  lattice l = periodic_line(extent);
  sample s = open_sample(&l, with_ghosts(doubles, 1, width), USER_DENSE, 0);
  for (int x = 0; x < s.owned[0]; x++) line_of(&s)[x] = (double)(s.start[0] + x);
  lat_halo *halo = open_halo(&s, LAT_BOX, NULL);
  OK(lat_halo_exchange(halo));
  if (world_rank == 0) {
    cr_assert_arr_eq(line_of(&s) - width, low, width * sizeof(double));
    cr_assert_arr_eq(line_of(&s) + s.owned[0], high, width * sizeof(double));
  }
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST(halo, one_peer_on_both_sides_does_not_swap_the_faces, "2") {
  check_first_rank(8, 1, (double[]){7}, (double[]){4});
  for (int axis = 0; axis < 3; axis++)
    check_width(periodic_cube(1 + (axis == 0), 1 + (axis == 1), 1 + (axis == 2),
                              (lat_domain_desc){.extent = {8, 6, 10}}),
                2, LAT_BOX);
}

MPI_TEST(halo, a_single_plane_repeats_in_its_ghosts, "1 2 4") {
  check_width(periodic_cube(world_size, 1, 1, (lat_domain_desc){.extent = {64, 1, 1}}), 2, LAT_BOX);
}

MPI_TEST(halo, wider_than_block_reaches_second_neighbour, "3") {
  check_first_rank(6, 5, (double[]){1, 2, 3, 4, 5}, (double[]){2, 3, 4, 5, 0});
  check_width(periodic_line(6), 20, LAT_BOX);
}

MPI_TEST(halo, a_rank_may_own_nothing, "4") {
  check_first_rank(3, 1, (double[]){2}, (double[]){1});
  check_width(periodic_line(3), 2, LAT_BOX);
}

MPI_TEST(halo, box_fills_corners_and_star_leaves_them, "8") {
  for (lat_shape shape = LAT_BOX; shape <= LAT_STAR; shape++) {
    lattice l = periodic_cube(2, 2, 2, (lat_domain_desc){.extent = {9, 7, 5}});
    sample s = open_sample(&l, with_ghosts(doubles, 3, 2), USER_DENSE, 0);
    exchange_and_check(&s, shape, NULL);
    cr_assert_eq(*(double *)s.desc.data == SENTINEL, shape == LAT_STAR);
    close_sample(&s);
    close_lattice(&l);
  }
}

MPI_TEST(halo, walls_are_left_alone_on_every_layout, "1 2 4") {
  for (int x_ranks = 1; x_ranks <= world_size; x_ranks *= 2)
    check_width(open_lattice((lat_grid_desc){2, {x_ranks}, .periodic = {true, false}},
                             (lat_domain_desc){.extent = {8, 8}}),
                1, LAT_BOX);
}

static uint64_t bytes_sent(const lat_grid *grid) {
  return lat_grid_traffic(grid).shared_bytes + lat_grid_traffic(grid).mpi_bytes;
}

MPI_TEST(halo, a_side_without_ghosts_sends_nothing, "3") {
  static const int widths[][2] = {{2, 0}, {1, 3}};
  lattice l = periodic_line(12);
  for (int i = 0; i < 2; i++) {
    lat_field_desc desc = {LAT_F64, .ghost_low = {widths[i][0]}, .ghost_high = {widths[i][1]}};
    sample s = open_sample(&l, desc, LIBRARY_ARRAY, 0);
    uint64_t before = bytes_sent(l.grid);
    exchange_and_check(&s, LAT_BOX, NULL);
    cr_assert_eq(bytes_sent(l.grid) - before, 3 * sizeof(double) * (widths[i][0] + widths[i][1]));
    close_sample(&s);
  }
  close_lattice(&l);
}

/* Faces of several buffers, of layers longer than one, and large enough to be streamed. */
MPI_TEST(halo, large_one_way_faces_of_short_runs_arrive_whole, "2") {
  static const int64_t faces[][2] = {{70, 50}, {700, 3}, {95, 90}};
  for (int i = 0; i < 3; i++) {
    lattice l = periodic_cube(2, 1, 1, (lat_domain_desc){.extent = {4, faces[i][0], faces[i][1]}});
    lat_field_desc desc = {LAT_F64, i == 2 ? 16 : 5, .ghost_low = {1, 1}};
    sample s = open_sample(&l, desc, USER_DENSE, 0);
    exchange_and_check(&s, LAT_STAR, &(lat_part){.depth_low[1] = LAT_NO_DEPTH});
    close_sample(&s);
    close_lattice(&l);
  }
}

MPI_TEST(halo, large_faces_that_go_apart_meet_any_layout, "2") {
  lattice l = open_lattice((lat_grid_desc){2, {1, 2}, .periodic = {false, true}, .tune = LAT_OFF},
                           (lat_domain_desc){.extent = {17000, 4}});
  lat_field_desc desc = {LAT_F64, 2, .planar = true, .ghost_low = {0, 1}, .ghost_high = {0, 2}};
  for (int as_float = 0; as_float < 2; as_float++) {
    sample s = open_sample(&l, desc, world_rank ? USER_STRIDED : USER_DENSE, as_float);
    exchange_and_check(&s, LAT_BOX, &(lat_part){.as_float = as_float});
    close_sample(&s);
  }
  close_lattice(&l);
}

MPI_TEST(halo, corners_that_wrap_within_a_rank_are_not_sent, "2") {
  lattice l = periodic_cube(1, 2, 1, (lat_domain_desc){.extent = {5, 8, 2}});
  sample s = open_sample(&l, with_ghosts(doubles, 3, 3), LIBRARY_ARRAY, 0);
  exchange_and_check(&s, LAT_BOX, NULL);
  cr_assert_eq(bytes_sent(l.grid), sizeof(double) * 3 * 2 * 5 * 3 * 2);
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST(halo, floats_on_the_wire_are_half_the_bytes, "1 2") {
  lattice l = periodic_cube(1, 1, 0, (lat_domain_desc){.extent = {32, 32, 32}});
  sample s = open_sample(&l, with_ghosts(doubles, 3, 1), LIBRARY_ARRAY, 0);
  exchange_and_check(&s, LAT_STAR, &(lat_part){.as_float = true});
  cr_assert_eq(bytes_sent(l.grid), world_size == 1 ? 0 : sizeof(float) * 3 * 2 * 32 * 32);
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST(halo, threads_round_every_site_of_one_long_odd_row, "2") {
  lattice l = open_lattice((lat_grid_desc){2, {1, 2}, .periodic = {false, true}},
                           (lat_domain_desc){.extent = {32771, 2}});
  for (lat_type type = LAT_F64; type <= LAT_COMPLEX_F64; type += LAT_COMPLEX_F64 - LAT_F64) {
    sample s = open_sample(&l, (lat_field_desc){type, .ghost_low = {0, 1}}, LIBRARY_ARRAY, 0);
    lat_part part = {.as_float = true};
    lat_halo *halo = NULL;
    OK(lat_halo_create(&(lat_halo_desc){&s.field, 1, .parts = &part, .threads = 2}, &halo));
    stamp_sample(&s, &part, 1);
    OK(lat_halo_exchange(halo));
    check_halo(&s, LAT_BOX, &part, 1);
    OK(lat_halo_destroy(&halo));
    close_sample(&s);
  }
  close_lattice(&l);
}

MPI_TEST(halo, offsets_send_only_what_they_reach, "2") {
  lattice l = open_lattice((lat_grid_desc){2, {1, 2}, .periodic = {false, true}},
                           (lat_domain_desc){.extent = {10, 8}});
  sample s = open_sample(&l, with_ghosts(doubles, 2, 3), USER_DENSE, 0);
  static const lat_offset offsets[] = {{{0, 1}}, {{3, 2}}, {{3, 1}}};
  exchange_and_check(&s, LAT_STAR, &(lat_part){.offsets = offsets, .offset_count = 3});
  cr_assert_eq(bytes_sent(l.grid), 3 * sizeof(double) * (10 + 7));
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST(halo, each_route_is_really_taken, "2 4") {
  lattice l = periodic_cube(1, 1, 0, (lat_domain_desc){.extent = {1024, 32, 8}});
  for (array_kind kind = LIBRARY_ARRAY; kind <= USER_DENSE; kind++) {
    sample s = open_sample(&l, with_ghosts(doubles, 3, 1), kind, 0);
    lat_halo *halo = open_halo(&s, LAT_STAR, &(lat_part){.depth_high[2] = LAT_NO_DEPTH});
    lat_traffic before = lat_grid_traffic(l.grid);
    OK(lat_halo_exchange(halo));
    lat_traffic after = lat_grid_traffic(l.grid);
    uint64_t face = sizeof(double) * 1024 * 32;
    bool shares =
        route != ROUTE_MPI_ONLY && lat_grid_on_my_node(l.grid, (world_rank + 1) % world_size);
    cr_assert_eq(after.shared_bytes - before.shared_bytes, shares ? face : 0);
    cr_assert_eq(after.direct_bytes - before.direct_bytes,
                 shares && kind == LIBRARY_ARRAY ? face : 0);
    cr_assert_eq(after.mpi_bytes - before.mpi_bytes, shares ? 0 : face);
    OK(lat_halo_destroy(&halo));
    close_sample(&s);
  }
  close_lattice(&l);
}

MPI_TEST(halo, either_end_finishes_while_the_other_blocks_in_mpi, "2") {
  lattice l = periodic_cube(1, 1, 2, (lat_domain_desc){.extent = {2000, 10, 4}});
  for (int turn = 0; turn < 4; turn++) {
    sample s =
        open_sample(&l, with_ghosts(doubles, 3, 1), turn / 2 ? USER_DENSE : LIBRARY_ARRAY, 0);
    lat_halo *halo = open_halo(&s, LAT_BOX, NULL);
    bool first = world_rank == turn % 2;
    stamp_sample(&s, NULL, turn);
    OK(lat_halo_begin(halo));
    if (!first) MPI_Recv(NULL, 0, MPI_BYTE, 1 - world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    OK(lat_halo_complete(halo));
    check_halo(&s, LAT_BOX, NULL, turn);
    stamp_sample(&s, NULL, 9);
    if (first) MPI_Send(NULL, 0, MPI_BYTE, 1 - world_rank, 0, MPI_COMM_WORLD);
    OK(lat_halo_destroy(&halo));
    close_sample(&s);
  }
  close_lattice(&l);
}

/* Through the trials, and past them; streams, direct copies and whole messages meet each other. */
MPI_TEST(halo, large_messages_by_blocking_and_split_calls_in_any_mix, "2 3") {
  lattice l = open_lattice((lat_grid_desc){2, {1}, .periodic = {false, true}},
                           (lat_domain_desc){.extent = {66000, 2LL * world_size}});
  lat_field_desc desc = {LAT_COMPLEX_F64, .ghost_low = {0, 2}, .ghost_high = {0, 1}};
  const lat_part part = {.edge_high[1] = {LAT_EDGE_PHASE, .imaginary = 1}};
  uint64_t state = world_rank;
  for (int kinds = 0; kinds < 3; kinds++) {
    bool shared = kinds == 2 ? world_rank == 0 : kinds;
    sample s = open_sample(&l, desc, shared ? LIBRARY_ARRAY : USER_DENSE, 0);
    lat_halo *halo = open_halo(&s, LAT_BOX, &part);
    for (int stamp = 0; stamp < 16; stamp++) {
      stamp_sample(&s, &part, stamp);
      bool blocks = random_below(&state, 4);
      OK(blocks ? lat_halo_exchange(halo) : lat_halo_begin(halo));
      if (!blocks) OK(lat_halo_complete(halo));
      check_halo(&s, LAT_BOX, &part, stamp);
    }
    OK(lat_halo_destroy(&halo));
    close_sample(&s);
  }
  close_lattice(&l);
}

MPI_TEST(halo, plans_in_flight_complete_in_any_order, "2 3 4") {
  enum { PLANS = 4 };
  lattice l = open_lattice((lat_grid_desc){2, {1}, .periodic = {true, true}},
                           (lat_domain_desc){.extent = {9000, 4}});
  sample samples[PLANS];
  lat_halo *halos[PLANS];
  for (int i = 0; i < PLANS; i++) {
    samples[i] = open_sample(&l, with_ghosts(doubles, 2, 1 + i % 2), (array_kind)i, 1);
    halos[i] = open_halo(&samples[i], LAT_BOX, NULL);
  }
  uint64_t state = world_rank;
  for (int stamp = 0; stamp < 10; stamp++) {
    int first = (int)random_below(&state, PLANS), last = (int)random_below(&state, PLANS);
    for (int i = first; i < first + PLANS; i++) {
      stamp_sample(&samples[i % PLANS], NULL, stamp);
      OK(lat_halo_begin(halos[i % PLANS]));
    }
    for (int i = last + PLANS; i > last; i--) {
      OK(lat_halo_complete(halos[i % PLANS]));
      check_halo(&samples[i % PLANS], LAT_BOX, NULL, stamp);
    }
  }
  for (int i = 0; i < PLANS; i++) {
    OK(lat_halo_destroy(&halos[i]));
    close_sample(&samples[i]);
  }
  close_lattice(&l);
}

MPI_TEST(halo, begin_with_takes_shared_and_private_arrays_in_any_mix, "1 2") {
  lattice l = periodic_cube(1, 1, 0, (lat_domain_desc){.extent = {2000, 10, 4}});
  lat_field_desc desc = with_ghosts(doubles, 3, 1);
  desc.stride[0] = 1, desc.stride[1] = 2002, desc.stride[2] = INT64_C(2002) * 12;
  sample samples[] = {open_sample(&l, desc, LIBRARY_ARRAY, 0), open_sample(&l, desc, USER_DENSE, 0),
                      open_sample(&l, desc, LIBRARY_ARRAY, 0)};
  lat_halo *halo = open_halo(&samples[0], LAT_BOX, NULL);
  uint64_t state = world_rank;
  for (int stamp = 0; stamp < 20; stamp++) {
    sample *s = &samples[random_below(&state, 3)];
    stamp_sample(s, NULL, stamp);
    OK(s == samples && stamp % 2 ? lat_halo_begin(halo) : lat_halo_begin_with(halo, &s->field));
    OK(lat_halo_complete(halo));
    check_halo(s, LAT_BOX, NULL, stamp);
  }
  OK(lat_halo_begin_with(halo, &samples[2].field));
  FAILS(lat_field_destroy(&samples[2].field), LAT_ERR_STATE, "still used");
  OK(lat_halo_complete(halo));
  OK(lat_halo_destroy(&halo));
  for (int i = 0; i < 3; i++) close_sample(&samples[i]);
  close_lattice(&l);
}

MPI_TEST(halo, reverse_counts_each_mirror_once_and_repeats_its_bits, "4") {
  lattice l = open_lattice((lat_grid_desc){2, {2, 2}, .periodic = {true, true}},
                           (lat_domain_desc){.extent = {8, 8}});
  sample s = open_sample(&l, with_ghosts(doubles, 2, 1), USER_DENSE, 0);
  lat_halo *halo = open_halo(&s, LAT_BOX, NULL);
  double *all = s.desc.data, first[36];
  for (int i = 0; i < 36; i++) all[i] = 1;
  OK(lat_halo_reverse(halo, LAT_SUM));
  static const double expected[2][6] = {{1, 4, 2, 2, 4, 1}, {1, 2, 1, 1, 2, 1}};
  cr_assert_arr_eq(all + 6, expected, sizeof expected);

  uint64_t stalls = world_rank;
  for (int run = 0; run < 200; run++) {
    for (int i = 0; i < 36; i++) all[i] = 1 / (0.3 + i + 7 * world_rank) * (i % 3 ? 1e8 : -1);
    random_stall(&stalls);
    OK(lat_halo_reverse_begin(halo, LAT_SUM));
    OK(lat_halo_complete(halo));
    if (run == 0) memcpy(first, all, sizeof first);
    for (int i = 0; i < 36; i++) CHECK(all[i] == first[i], "run %d", run);
  }
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST(halo, a_shared_vertex_takes_its_owners_value, "2") {
  lattice l = open_lattice((lat_grid_desc){.ndims = 1}, (lat_domain_desc){.extent = {8}});
  sample s = open_sample(&l, (lat_field_desc){LAT_F64, .staggered = {true}}, USER_DENSE, 0);
  for (int x = 0; x < 5; x++) line_of(&s)[x] = 10 + world_rank;
  lat_halo *halo = open_halo(&s, LAT_STAR, NULL);
  OK(lat_halo_exchange(halo));
  cr_assert_eq(line_of(&s)[world_rank ? 0 : 4], 11);
  int64_t points = lat_field_count(s.field, 0);
  OK(lat_sum_one(l.grid, &points));
  cr_assert_eq(points, 9);
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST(halo, reflections_fold_back_and_forth_in_a_thin_lattice, "1 2") {
  lattice l = open_lattice((lat_grid_desc){.ndims = 1}, (lat_domain_desc){.extent = {3}});
  sample s = open_sample(&l, with_ghosts(doubles, 1, 11), USER_DENSE, 0);
  for (lat_edge_rule low = LAT_EDGE_CONSTANT; low <= LAT_EDGE_ODD_VERTEX; low++)
    for (lat_edge_rule high = LAT_EDGE_CONSTANT; high <= LAT_EDGE_ODD_VERTEX; high++)
      exchange_and_check(
          &s, LAT_BOX,
          &(lat_part){.edge_low = {{low, .value = low % 2}}, .edge_high = {{.rule = high}}});
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST_ONCE(halo, the_interior_reads_no_ghost_and_is_as_large_as_that_allows, "2") {
  lattice l = open_lattice((lat_grid_desc){2, {1, 2}, .periodic = {true, false}},
                           (lat_domain_desc){.extent = {10, 16}});
  sample s = open_sample(&l, (lat_field_desc){LAT_F64, .ghost_low = {1, 2}, .ghost_high = {0, 3}},
                         USER_DENSE, 0);
  lat_halo *halo = open_halo(&s, LAT_BOX, NULL);
  lat_overlap overlap;
  OK(lat_halo_overlap(halo, 0, &overlap));
  const lat_box *interior = &overlap.interior, *writable = &overlap.writable;
  cr_assert(interior->start[0] == 1 && interior->count[0] == 9);
  cr_assert(writable->start[0] == 0 && writable->count[0] == 9);
  cr_assert(interior->start[1] == (world_rank ? 2 : 0) &&
            interior->count[1] == (world_rank ? 6 : 5));
  cr_assert(writable->start[1] == (world_rank ? 3 : 0) &&
            writable->count[1] == (world_rank ? 5 : 6));
  cr_assert_eq(overlap.rim_count, 2);
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
}
