/* What five real codes ask of a halo, each on arrays laid out as that code has them. */
#include "tests/stencil/oracle.h"

static const lat_field_desc doubles = {.type = LAT_F64};

MPI_TEST(cans, sends_only_the_high_ghosts_of_one_component, "1 4") {
  lattice l = open_lattice((lat_grid_desc){3, {1}, .periodic = {true, true, true}},
                           (lat_domain_desc){.extent = {6, 7, 5}});
  sample v = open_sample(&l, with_ghosts(doubles, 3, 1), USER_DENSE, 0);
  enum { NO = LAT_NO_DEPTH };
  exchange_and_check(&v, LAT_STAR,
                     &(lat_part){.depth_low = {NO, NO, NO}, .depth_high = {NO, 1, NO}});
  close_sample(&v);
  close_lattice(&l);
}

static void transfer_and_check(const sample *from, const sample *to, int stamp) {
  lat_transfer *transfer = NULL;
  OK(lat_transfer_create(&(lat_transfer_desc){.from = from->field, .to = to->field}, &transfer));
  stamp_sample(to, NULL, stamp + 1);
  OK(lat_transfer_begin(transfer));
  OK(lat_transfer_complete(transfer));
  for (const element *e = to->elements; e < to->elements + to->element_count; e++)
    CHECK(load(to, e) == (e->owned ? site_value(to, e->global, e->component, stamp) : SENTINEL),
          "wrong site");
  OK(lat_transfer_destroy(&transfer));
}

MPI_TEST(cans, transposes_between_three_uneven_pencils, "1 4 6") {
  lattice pencils[3];
  sample p[3];
  for (int axis = 0; axis < 3; axis++) {
    lat_grid_desc grid = {.ndims = 3};
    grid.ranks[axis] = 1;
    pencils[axis] = open_lattice(grid, (lat_domain_desc){.extent = {37, 23, 41}});
    p[axis] = open_sample(&pencils[axis], with_ghosts(doubles, 3, axis == 0),
                          axis ? USER_STRIDED : USER_DENSE, axis);
  }
  stamp_sample(&p[0], NULL, 1);
  for (int axis = 0; axis < 3; axis++) transfer_and_check(&p[axis], &p[(axis + 1) % 3], 1);
  for (int axis = 0; axis < 3; axis++) {
    close_sample(&p[axis]);
    close_lattice(&pencils[axis]);
  }
}

MPI_TEST(cloverleaf, vertices_split_like_cells_and_each_field_has_its_own_walls, "4") {
  lattice l =
      open_lattice((lat_grid_desc){2, .ranks = {4, 1}}, (lat_domain_desc){.extent = {10, 6}});
  cr_assert_eq(lat_domain_start(l.domain, 0), ((int[]){0, 3, 6, 8})[world_rank]);
  lat_field_desc cells = with_ghosts(doubles, 2, 2), vertices = cells;
  vertices.staggered[0] = vertices.staggered[1] = true;
  sample s[] = {open_sample(&l, cells, USER_DENSE, 0), open_sample(&l, vertices, USER_DENSE, 0),
                open_sample(&l, cells, USER_DENSE, 0)};
  lat_field *fields[] = {s[0].field, s[1].field, s[2].field};
  const lat_edge face = {.rule = LAT_EDGE_EVEN_FACE}, given = {.rule = LAT_EDGE_USER};
  const lat_edge odd = {.rule = LAT_EDGE_ODD_VERTEX}, even = {.rule = LAT_EDGE_EVEN_VERTEX};

  for (int depth = 1; depth <= 2; depth++) {
    lat_part parts[] = {{.edge_low = {face, face}, .edge_high = {face, face}},
                        {.edge_low = {odd, even}, .edge_high = {odd, even}},
                        {.edge_low = {given, given}, .edge_high = {given, given}}};
    for (int i = 0; i < 6; i++)
      parts[i / 2].depth_low[i % 2] = parts[i / 2].depth_high[i % 2] = depth;
    lat_halo *halo = NULL;
    OK(lat_halo_create(&(lat_halo_desc){fields, 1 + depth, .parts = parts}, &halo));
    for (int i = 0; i <= depth; i++) stamp_sample(&s[i], &parts[i], depth);
    OK(lat_halo_exchange(halo));
    for (int i = 0; i <= depth; i++) check_halo(&s[i], LAT_BOX, &parts[i], depth);
    OK(lat_halo_destroy(&halo));
  }
  for (int i = 0; i < 3; i++) close_sample(&s[i]);
  close_lattice(&l);
}

MPI_TEST(ludwig, sends_five_planar_populations_a_face_and_swaps_arrays, "2") {
  /* Those that enter through the low, and through the high, face of each axis. */
  static const int entering[3][2][5] = {{{1, 2, 3, 4, 5}, {14, 15, 16, 17, 18}},
                                        {{1, 6, 7, 8, 14}, {5, 11, 12, 13, 18}},
                                        {{2, 6, 9, 11, 15}, {4, 8, 10, 13, 17}}};
  lattice l = open_lattice((lat_grid_desc){3, {2, 1, 1}, .periodic = {true, true, true}},
                           (lat_domain_desc){.extent = {8, 5, 6}});
  lat_field_desc desc = with_ghosts((lat_field_desc){LAT_F64, 19, .planar = true}, 3, 1);
  sample f[] = {open_sample(&l, desc, USER_DENSE, 0), open_sample(&l, desc, USER_DENSE, 0)};
  lat_part part = {0};
  for (int axis = 0; axis < 3; axis++) {
    part.components_low[axis] = (lat_components){entering[axis][0], 5};
    part.components_high[axis] = (lat_components){entering[axis][1], 5};
  }
  lat_halo *halo = open_halo(&f[0], LAT_BOX, &part);
  for (int step = 0; step < 4; step++) {
    stamp_sample(&f[step % 2], NULL, step);
    OK(lat_halo_begin_with(halo, &f[step % 2].field));
    OK(lat_halo_complete(halo));
    check_halo(&f[step % 2], LAT_BOX, &part, step);
  }
  lat_traffic sent = lat_grid_traffic(l.grid);
  cr_assert_eq(sent.shared_bytes + sent.mpi_bytes,
               sizeof(double) * 4 * 2 * (5 * 5 * 6 + 2 * 5 + 2 * 6));
  OK(lat_halo_destroy(&halo));
  close_sample(&f[0]);
  close_sample(&f[1]);
  close_lattice(&l);
}

MPI_TEST(milc, parities_follow_global_coordinates_on_odd_blocks, "4") {
  lattice l = open_lattice((lat_grid_desc){4, {2, 1, 1, 2}, .periodic = {true, true, true, true}},
                           (lat_domain_desc){.extent = {6, 6, 6, 6}});
  lat_field_desc desc = with_ghosts((lat_field_desc){.type = LAT_COMPLEX_F32}, 4, 3);
  sample whole = open_sample(&l, desc, USER_DENSE, 0);
  exchange_and_check(&whole, LAT_BOX, &(lat_part){.parity = LAT_ODD});
  desc.parity = LAT_EVEN;
  sample even = open_sample(&l, desc, USER_DENSE, 0);
  stamp_sample(&whole, NULL, 4);
  transfer_and_check(&whole, &even, 4);
  exchange_and_check(&even, LAT_STAR, NULL);
  close_sample(&even);
  close_sample(&whole);
  close_lattice(&l);
}

MPI_TEST(milc, antiperiodic_time_flips_only_across_the_global_edge, "1 2 4") {
  lattice l = open_lattice((lat_grid_desc){4, {1, 1, 1}, .periodic = {true, true, true, true}},
                           (lat_domain_desc){.extent = {4, 4, 4, 8}});
  sample psi = open_sample(
      &l, with_ghosts((lat_field_desc){LAT_COMPLEX_F64, .components = 3}, 4, 1), USER_DENSE, 0);
  const lat_edge flip = {LAT_EDGE_PHASE, .value = -1};
  exchange_and_check(&psi, LAT_STAR, &(lat_part){.edge_low[3] = flip, .edge_high[3] = flip});
  double below = line_of(&psi)[-2 * lat_field_stride(psi.field, 3)];
  cr_assert_eq(below < 0, lat_grid_coord(l.grid, 3) == 0);
  close_sample(&psi);
  close_lattice(&l);
}

MPI_TEST(multigrid, levels_nest_down_to_fewer_sites_than_ranks, "3") {
  lattice fine = open_lattice((lat_grid_desc){1, .periodic = {true}},
                              (lat_domain_desc){{32}, .multiple = {16}});
  for (int64_t factor = 2; factor <= 16; factor *= 2) {
    int64_t counts[] = {16 / factor, 16 / factor, 0};
    lattice coarse = {.grid = fine.grid};
    OK(lat_domain_create(fine.grid, &(lat_domain_desc){{32 / factor}, .counts = {counts}},
                         &coarse.domain));
    cr_assert_eq(lat_domain_start(coarse.domain, 0) * factor, lat_domain_start(fine.domain, 0));
    sample s = open_sample(&coarse, with_ghosts(doubles, 1, 2), USER_DENSE, 0);
    exchange_and_check(&s, LAT_BOX, NULL);
    close_sample(&s);
    OK(lat_domain_destroy(&coarse.domain));
  }
  close_lattice(&fine);
}

MPI_TEST(transfer, gathers_to_one_rank_and_scatters_back, "1 4") {
  lattice all = open_lattice((lat_grid_desc){.ndims = 2}, (lat_domain_desc){.extent = {9, 7}}),
          boss = all;
  const int64_t x_counts[4] = {9}, y_counts[4] = {7};
  OK(lat_domain_create(all.grid, &(lat_domain_desc){{9, 7}, .counts = {x_counts, y_counts}},
                       &boss.domain));
  cr_assert_eq(lat_domain_local_sites(boss.domain), world_rank ? 0 : 63);
  sample spread = open_sample(&all, with_ghosts(doubles, 2, 1), LIBRARY_ARRAY, 0);
  sample whole = open_sample(&boss, doubles, USER_DENSE, 0);
  stamp_sample(&spread, NULL, 1);
  transfer_and_check(&spread, &whole, 1);
  transfer_and_check(&whole, &spread, 1);
  close_sample(&whole);
  close_sample(&spread);
  OK(lat_domain_destroy(&boss.domain));
  close_lattice(&all);
}
