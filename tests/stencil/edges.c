/* Joined edges and walls, with the answers written out. */
#include "tests/stencil/oracle.h"

#include <math.h>

enum { LONGITUDES = 8, LATITUDES = 4 };

static lattice globe(bool closed) {
  return open_lattice((lat_grid_desc){2, {0, 1 + (world_size == 4)}, .periodic = {true, closed}},
                      (lat_domain_desc){.extent = {LONGITUDES, LATITUDES}});
}

/* The site (x, y) holds 10 y + x, plus 100 for each component. */
static void number_sites(const sample *s) {
  for (const element *e = s->elements; e < s->elements + s->element_count; e++)
    store(s, e,
          e->owned ? 100.0 * e->component + 10.0 * (double)e->global[1] + (double)e->global[0]
                   : NAN);
}

/* On the ranks that hold some of the row. */
static void check_row(const sample *s, int64_t y, int component, const double row[LONGITUDES]) {
  int seen = 0;
  for (const element *e = s->elements; e < s->elements + s->element_count; e++) {
    if (e->global[1] != y || e->component != component) continue;
    double expected = row[(e->global[0] + LONGITUDES) % LONGITUDES];
    CHECK(load(s, e) == expected, "(%ld, %ld) holds %g, not %g", e->global[0], y, creal(load(s, e)),
          expected);
    seen++;
  }
  MPI_Allreduce(MPI_IN_PLACE, &seen, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  cr_assert_geq(seen, LONGITUDES);
}

static sample exchanged(const lattice *l, lat_field_desc desc, const lat_part *part) {
  sample s = open_sample(l, with_ghosts(desc, 2, 2), USER_STRIDED, 5);
  lat_halo *halo = open_halo(&s, LAT_BOX, part);
  number_sites(&s);
  OK(lat_halo_exchange(halo));
  OK(lat_halo_destroy(&halo));
  return s;
}

#define ROW(...) ((const double[]){__VA_ARGS__})

MPI_TEST(edges, a_pole_and_a_fold_join_the_far_side, "1 3 4") {
  lattice l = globe(false);
  const lat_part part = {.edge_low[1] = {LAT_EDGE_EVEN_FACE, .shift = {LONGITUDES / 2}},
                         .edge_high[1] = {LAT_EDGE_ODD_FACE, .mirror = {true}}};
  sample s = exchanged(&l, (lat_field_desc){.type = LAT_F64}, &part);
  check_row(&s, -2, 0, ROW(14, 15, 16, 17, 10, 11, 12, 13));
  check_row(&s, 4, 0, ROW(-37, -36, -35, -34, -33, -32, -31, -30));
  close_sample(&s);

  /* Corner points: the fold runs through the last row, and point 0 is its own image. */
  const lat_part fold = {.edge_high[1] = {LAT_EDGE_EVEN_VERTEX, .shift = {1}, .mirror = {true}}};
  s = exchanged(&l, (lat_field_desc){LAT_F64, .staggered = {true, true}}, &fold);
  check_row(&s, 5, 0, ROW(30, 37, 36, 35, 34, 33, 32, 31));
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST(edges, each_component_follows_its_own_rule, "1 4") {
  lattice l = globe(false);
  const lat_edge each[] = {{.rule = LAT_EDGE_ODD_FACE},
                           {LAT_EDGE_GRADIENT_FACE, .value = 10},
                           {LAT_EDGE_GRADIENT_VERTEX, .value = 10}};
  const lat_part part = {.edge_low[1].per_component = each, .edge_high[1].per_component = each};
  sample s = exchanged(&l, (lat_field_desc){LAT_F64, .components = 3}, &part);
  check_row(&s, -2, 0, ROW(-10, -11, -12, -13, -14, -15, -16, -17));
  /* The field's own gradient continues it in a straight line. */
  check_row(&s, -2, 1, ROW(80, 81, 82, 83, 84, 85, 86, 87));
  check_row(&s, 5, 1, ROW(150, 151, 152, 153, 154, 155, 156, 157));
  check_row(&s, -1, 2, ROW(190, 191, 192, 193, 194, 195, 196, 197));
  check_row(&s, 5, 2, ROW(250, 251, 252, 253, 254, 255, 256, 257));
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST(edges, a_phase_of_zero_gives_zero_whatever_the_site_holds, "1 4") {
  lattice l = globe(true);
  sample s = open_sample(&l, (lat_field_desc){LAT_F64, .ghost_high = {0, 1}}, USER_DENSE, 0);
  lat_halo *halo = open_halo(&s, LAT_BOX, &(lat_part){.edge_high[1].rule = LAT_EDGE_PHASE});
  for (size_t i = 0; i < s.element_count; i++) store(&s, &s.elements[i], INFINITY);
  OK(lat_halo_exchange(halo));
  check_row(&s, LATITUDES, 0, ROW(0, 0, 0, 0, 0, 0, 0, 0));
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
}

/* Site x of a line holds first + rise * x. `expected` starts at the outermost low ghost. */
static void check_line(bool periodic, int64_t extent, int ghosts, double first, double rise,
                       const lat_part *part, const double expected[]) {
  lattice l = open_lattice((lat_grid_desc){1, .periodic = {periodic}},
                           (lat_domain_desc){.extent = {extent}});
  sample s =
      open_sample(&l, with_ghosts((lat_field_desc){.type = LAT_F64}, 1, ghosts), USER_DENSE, 0);
  lat_halo *halo = open_halo(&s, LAT_BOX, part);
  for (const element *e = s.elements; e < s.elements + s.element_count; e++)
    store(&s, e, e->owned ? first + rise * (double)e->global[0] : NAN);
  OK(lat_halo_exchange(halo));
  for (const element *e = s.elements; e < s.elements + s.element_count; e++)
    CHECK(load(&s, e) == expected[e->global[0] + ghosts], "site %ld holds %g", e->global[0],
          creal(load(&s, e)));
  check_reverse(&s, halo, LAT_BOX, part, LAT_SUM);
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST(edges, a_jump_continues_a_longitude_and_nearest_repeats_the_last_site, "1 3") {
  const lat_part longitude = {.edge_low[0] = {LAT_EDGE_PHASE, 1, .jump = -360},
                              .edge_high[0] = {LAT_EDGE_PHASE, 1, .jump = 360}};
  check_line(true, 8, 1, 0, 45, &longitude, ROW(-45, 0, 45, 90, 135, 180, 225, 270, 315, 360));
  check_line(true, 2, 3, 0, 180, &longitude, ROW(-540, -360, -180, 0, 180, 360, 540, 720));
  const lat_part doubling = {.edge_high[0] = {LAT_EDGE_PHASE, 2, .jump = 1}};
  check_line(true, 1, 3, 5, 0, &doubling, ROW(5, 5, 5, 5, 11, 23, 47));

  const lat_edge nearest = {.rule = LAT_EDGE_NEAREST};
  check_line(false, 4, 2, 10, 1, &(lat_part){.edge_low[0] = nearest, .edge_high[0] = nearest},
             ROW(10, 10, 10, 11, 12, 13, 13, 13));
  const lat_part mirrored = {.edge_low[0].rule = LAT_EDGE_ODD_FACE, .edge_high[0] = nearest};
  check_line(false, 2, 3, 10, 1, &mirrored, ROW(-11, -11, -10, 10, 11, 11, 11, 11));
}

static void shear_and_check(lat_halo *halo, const sample *s, int64_t shift) {
  lat_part part = {.edge_low[1] = {LAT_EDGE_PHASE, 1, .shift = {-shift}},
                   .edge_high[1] = {LAT_EDGE_PHASE, 1, .shift = {shift}}};
  OK(lat_halo_shear(halo, 1, 0, shift));
  stamp_sample(s, NULL, (int)shift + 50);
  OK(lat_halo_exchange(halo));
  check_halo(s, LAT_BOX, &part, (int)shift + 50);
  if (shift % 5 == 0) check_reverse(s, halo, LAT_BOX, &part, LAT_SUM);
}

/* Peers come and go as the shift grows, and their messages outgrow their buffers. */
MPI_TEST(edges, a_sheared_box_goes_round_twice, "2 4") {
  lattice l = open_lattice((lat_grid_desc){2, {0, 1}, .periodic = {true, true}},
                           (lat_domain_desc){.extent = {13, 3}});
  sample s = open_sample(&l, with_ghosts((lat_field_desc){.type = LAT_F64}, 2, 1), USER_DENSE, 0);
  lat_halo *halo = open_halo(&s, LAT_BOX, NULL);
  for (int64_t shift = -13; shift < 13; shift++) shear_and_check(halo, &s, shift);
  FAILS(lat_halo_shear(halo, 1, 0, world_rank), LAT_ERR_MISMATCH, "shift");
  FAILS(lat_halo_shear(halo, 1, 1, 1), LAT_ERR_ARGUMENT, "along is 1");
  shear_and_check(halo, &s, 4);
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
}

/* Large enough for pipelines of several lengths. */
MPI_TEST_ONCE(edges, a_large_sheared_box_shares_its_buffers, "2") {
  lattice l = open_lattice((lat_grid_desc){2, {2, 1}, .periodic = {true, true}},
                           (lat_domain_desc){.extent = {16, 1}});
  sample s =
      open_sample(&l, (lat_field_desc){LAT_F64, 20000, .ghost_low = {0, 1}, .ghost_high = {0, 1}},
                  USER_DENSE, 0);
  lat_halo *halo = open_halo(&s, LAT_BOX, NULL);
  static const int64_t shifts[] = {1, 7, 4, 8, 6, 4, 1, 7};
  for (int i = 0; i < 8; i++) shear_and_check(halo, &s, shifts[i]);
  cr_assert_eq(lat_halo_stats(halo, &(int){0})->rounds, 6); /* all but those of the first shift */
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
}

#define BAD_EDGES(status, words, ...)                                                              \
  FAILS(lat_halo_create(&(lat_halo_desc){&s.field, 1, .parts = &(lat_part){__VA_ARGS__}}, &halo),  \
        status, words)

MPI_TEST_ONCE(edges, senseless_joins_are_refused, "2") {
  lattice l = open_lattice((lat_grid_desc){3, .periodic = {true, true}},
                           (lat_domain_desc){.extent = {4, 2, 4}});
  lat_field_desc desc = {LAT_I32, 2, .ghost_low = {1, 20, 2}, .parity = LAT_EVEN};
  sample s = open_sample(&l, desc, LIBRARY_ARRAY, 0);
  lat_halo *halo = NULL;
  const lat_status bad = LAT_ERR_ARGUMENT;
  const lat_edge each[] = {{.rule = LAT_EDGE_CONSTANT}, {LAT_EDGE_PHASE, .value = 1}};
  BAD_EDGES(bad, "neither a reflection", .edge_low[0].shift = {0, 2});
  BAD_EDGES(bad, "a phase of 0", .edge_low[0] = {LAT_EDGE_PHASE, .shift = {0, 2}});
  BAD_EDGES(bad, "its own axis", .edge_low[0] = {LAT_EDGE_PHASE, 1, .shift = {2}});
  BAD_EDGES(bad, "not periodic", .edge_low[0] = {LAT_EDGE_PHASE, 1, .mirror[2] = true});
  BAD_EDGES(bad, "not periodic", .edge_low[0] = {LAT_EDGE_PHASE, 1, .shift[7] = 2});
  BAD_EDGES(bad, "parity", .edge_low[0] = {LAT_EDGE_PHASE, 1, .shift = {0, 1}});
  BAD_EDGES(bad, "2^60", .edge_low[0] = {LAT_EDGE_PHASE, 1, .shift = {0, INT64_MIN}});
  BAD_EDGES(LAT_ERR_LIMIT, "2^62", .edge_low[1] = {LAT_EDGE_PHASE, 1, .shift = {INT64_C(1) << 60}});
  BAD_EDGES(bad, "along each other", .edge_low[0] = {LAT_EDGE_PHASE, 1, .shift = {0, 2}},
            .edge_high[1] = {LAT_EDGE_PHASE, 1, .shift = {2}});
  BAD_EDGES(bad, "cannot take", .edge_low[2] = {LAT_EDGE_GRADIENT_VERTEX, .value = 1 << 30});
  BAD_EDGES(bad, "edge_low[2].per_component[1] is a phase", .edge_low[2].per_component = each);
  BAD_EDGES(bad, "other members", .edge_low[2] = {LAT_EDGE_USER, .per_component = each});
  BAD_EDGES(bad, "a jump, but its rule", .edge_low[0].jump = 1);
  BAD_EDGES(bad, "a jump, but a phase of 0", .edge_low[0] = {LAT_EDGE_PHASE, .jump = 1});
  BAD_EDGES(bad, "a jump that", .edge_low[0] = {LAT_EDGE_PHASE, 1, .jump = 0.5});
  BAD_EDGES(bad, "a jump that", .edge_low[0] = {LAT_EDGE_PHASE, 1, .jump = NAN});
  BAD_EDGES(bad, "other members", .edge_low[2] = {.per_component = each, .jump = 1});
  BAD_EDGES(LAT_ERR_LIMIT, "2^53", .edge_high[0] = {LAT_EDGE_PHASE, 1, .jump = 1 << 30},
            .edge_low[1] = {LAT_EDGE_PHASE, 1, .shift = {INT64_C(1) << 40}});
  BAD_EDGES(LAT_ERR_MISMATCH, "edge_low", .edge_low[0] = {LAT_EDGE_PHASE, 1, .jump = world_rank});
  BAD_EDGES(bad, "the nearest site", .edge_low[2].rule = LAT_EDGE_NEAREST);
  BAD_EDGES(bad, "is a wall", .edge_low[0].rule = LAT_EDGE_NEAREST);
  BAD_EDGES(LAT_ERR_MISMATCH, "edge_low",
            .edge_low[0] = {LAT_EDGE_PHASE, 1, .shift = {0, world_rank ? 2 : 4}});
  close_sample(&s);
  close_lattice(&l);
}

static uint64_t bytes_of_one_exchange(const sample *s, bool as_float) {
  const lat_grid *grid = lat_domain_grid(lat_field_domain(s->field));
  lat_traffic before = lat_grid_traffic(grid);
  exchange_and_check(s, LAT_BOX, &(lat_part){.as_float = as_float});
  lat_traffic after = lat_grid_traffic(grid);
  return after.shared_bytes + after.mpi_bytes - before.shared_bytes - before.mpi_bytes;
}

MPI_TEST(edges, floats_halve_the_bytes_of_a_box_halo_with_uncut_axes, "2") {
  lattice l = open_lattice((lat_grid_desc){3, {1, 1, 2}, .periodic = {true, true, true}},
                           (lat_domain_desc){.extent = {8, 8, 16}});
  sample s = open_sample(&l, with_ghosts((lat_field_desc){.type = LAT_F64}, 3, 3), USER_DENSE, 0);
  uint64_t doubles = bytes_of_one_exchange(&s, false);
  cr_assert_gt(doubles, 0);
  cr_assert_eq(2 * bytes_of_one_exchange(&s, true), doubles);
  close_sample(&s);
  close_lattice(&l);
}
