/* Exact sums over fields, beside accumulators that take the owned elements one by one. */
#include "tests/stencil/oracle.h"

static void check_sums(const lattice *l, lat_field_desc desc, uint64_t seed) {
  sample x = open_sample(l, with_ghosts(desc, 3, 1), (array_kind)(seed % 4), seed);
  sample y = open_sample(l, desc, (array_kind)(seed / 4 % 4), seed + 1);
  stamp_sample(&x, NULL, 1);
  stamp_sample(&y, NULL, 2);
  lat_accumulator own[4] = {0};
  for (size_t i = 0; i < x.element_count; i++) {
    const element *e = &x.elements[i];
    if (!e->owned) continue;
    double complex a = load(&x, e), b = as_stored(&y, site_value(&y, e->global, e->component, 2));
    double parts[] = {creal(a), cimag(a)};
    lat_accumulate(&own[0], &parts[0], 1);
    lat_accumulate(&own[1], &parts[1], 1);
    lat_accumulate_products(&own[2], parts, (double[]){creal(b), cimag(b)}, 2);
    lat_accumulate_products(&own[3], parts, (double[]){cimag(b), -creal(b)}, 2);
  }
  double expected[4], got[4] = {0};
  OK(lat_accumulators_reduce(l->grid, own, 4, expected));
  OK(lat_field_exact_sum(x.field, got));
  OK(lat_field_exact_dot(x.field, y.field, got + 2));
  for (int i = 0; i < 4; i++)
    CHECK(got[i] == expected[i], "seed %d, result %d: %g, not %g", (int)seed, i, got[i],
          expected[i]);
  close_sample(&y);
  close_sample(&x);
}

MPI_TEST_ONCE(sums, cover_each_owned_element_once_in_any_layout, "1 4") {
  uint64_t state = 16;
  for (uint64_t seed = 0; seed < 48; seed++) {
    lat_domain_desc sites = {0};
    for (int axis = 0; axis < 3; axis++)
      sites.extent[axis] = seed % 12 ? 1 + (int64_t)random_below(&state, 7) : 17;
    lattice l = open_lattice((lat_grid_desc){.ndims = 3}, sites);
    lat_field_desc desc = {.type = (lat_type)(LAT_F64 + random_below(&state, 4))};
    desc.components = 1 + (int)random_below(&state, 3);
    desc.planar = random_below(&state, 2);
    desc.parity = (lat_parity)random_below(&state, 3);
    desc.staggered[seed % 3] = random_below(&state, 2);
    check_sums(&l, desc, seed);
    close_lattice(&l);
  }
}

MPI_TEST(sums, round_once_and_fail_together, "2") {
  lattice l = open_lattice((lat_grid_desc){.ndims = 1}, (lat_domain_desc){.extent = {4}});
  sample reals = open_sample(&l, (lat_field_desc){.type = LAT_F64}, USER_DENSE, 0);
  sample integers = open_sample(&l, (lat_field_desc){.type = LAT_I32}, USER_DENSE, 0);
  line_of(&reals)[0] = world_rank ? 0x1p60 : -0x1p60;
  line_of(&reals)[1] = 1;
  double sum = 0;
  FAILS(lat_field_exact_sum(integers.field, &sum), LAT_ERR_ARGUMENT, "holds integers");
  FAILS(lat_field_exact_dot(reals.field, world_rank ? integers.field : reals.field, &sum),
        LAT_ERR_ARGUMENT, world_rank ? "differ in their type" : "on some rank");
  OK(lat_field_exact_sum(reals.field, &sum));
  cr_assert(sum == 2);
  close_sample(&integers);
  close_sample(&reals);
  close_lattice(&l);
}
