#include "tests/stencil/cases.h"
#include "lattice/transport/duplex.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_RANKS = 16 };

static uint64_t state; /* the same on every rank */

int pick(int limit) { return (int)random_below(&state, limit); }
bool one_in(int chances) { return pick(chances) == 0; }

void start_case(int number) {
  int seed = number + 1000 * (int)route + 10000 * world_size;
  state = seed;
  snprintf(oracle_context, sizeof oracle_context, "seed %d", seed);
}

int case_count(int usual) {
  const char *effort = getenv("LATCOMM_TEST_EFFORT");
  return usual * (effort ? (int)strtol(effort, NULL, 10) : 1);
}

space random_space(bool large) {
  static const int longest[] = {0, 30, 12, 7, 5, 3, 2, 2, 2}, longest_large[] = {0, 20000, 150, 30};
  space s = {.ndims = large        ? 1 + pick(3)
                      : one_in(12) ? 5 + pick(4)
                                   : 1 + pick(4),
             .checkerboard = one_in(3)};
  bool long_rows = large && s.ndims > 1 && !one_in(3);
  for (int a = 0; a < s.ndims; a++) {
    s.periodic[a] = one_in(2);
    s.extent[a] = large ? longest_large[s.ndims] - pick(10) : 1 + pick(longest[s.ndims]);
    if (long_rows) s.extent[a] = a ? (s.ndims == 2 ? 24 : 5) + pick(3) : 2000 + pick(9);
    if (s.checkerboard && s.periodic[a]) s.extent[a] += s.extent[a] % 2;
  }
  return s;
}

/* A case has too few rounds for the tuner to come to each way, and a processor picks
 * only one copy method. */
static lattice with_forced_choices(lattice l) {
  static const lat_mpi_way ways[] = {LAT_IN_SECTIONS, LAT_IN_PIECES, LAT_IN_SECTIONS,
                                     LAT_AS_ONE_SECTION, LAT_AS_ONE};
  lat_copies_by_string = state / 8 % 2;
  l.grid->protocols->first_way = ways[state % (sizeof ways / sizeof *ways)];
  return l;
}

lattice random_lattice(const space *s, int first, int size) {
  lat_grid_desc grid = {.ndims = s->ndims, .tune = one_in(3) ? LAT_ON : LAT_OFF};
  if (one_in(5)) grid.check = LAT_ON;
  lat_domain_desc domain = {0};
  int64_t counts[LAT_MAX_DIMS][MOST_RANKS] = {0};
  for (int a = 0; a < s->ndims; a++) grid.ranks[a] = 1;
  for (int rest = size, factor = 2; rest > 1; factor++)
    for (; rest % factor == 0; rest /= factor) grid.ranks[pick(s->ndims)] *= factor;
  for (int a = 0; a < s->ndims; a++) {
    grid.periodic[a] = s->periodic[a];
    domain.extent[a] = s->extent[a];
    if (!one_in(4)) continue;
    for (int64_t left = s->extent[a], share = 0; left; left -= share)
      counts[a][pick(grid.ranks[a])] += share = 1 + pick((int)left);
    domain.counts[a] = counts[a];
  }
  if (size == world_size) return with_forced_choices(open_lattice(grid, domain));
  bool is_member = world_rank >= first && world_rank < first + size;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, is_member ? 0 : MPI_UNDEFINED, -world_rank, &comm);
  lattice l = {0};
  if (!is_member) return l;
  OK(lat_grid_create(comm, &grid, &l.grid));
  OK(lat_domain_create(l.grid, &domain, &l.domain));
  MPI_Comm_free(&comm);
  return with_forced_choices(l);
}

lat_device *case_devices[2];

lat_device *random_device(bool may_be_host) {
  if (!case_devices[0] || (may_be_host && one_in(4))) return NULL;
  lat_device *device = case_devices[one_in(4)];
  return one_in(6) && pick(2) == world_rank % 2 ? NULL : device;
}

lat_field_desc random_field(const space *s) {
  lat_field_desc desc = {.type = one_in(2) ? LAT_F64 : (lat_type)(1 + pick(LAT_BYTE)),
                         .components = one_in(2) || s->ndims > 4 ? 1 : 1 + pick(MOST_COMPONENTS),
                         .planar = one_in(3),
                         .parity = s->checkerboard && one_in(3) ? (lat_parity)(1 + pick(2)) : 0};
  int widths = s->ndims > 4 ? 2 : s->ndims > 2 ? 4 : 8;
  for (int a = 0; a < s->ndims; a++) {
    desc.ghost_low[a] = pick(widths);
    desc.ghost_high[a] = one_in(2) ? desc.ghost_low[a] : pick(widths);
    desc.staggered[a] = one_in(6);
  }
  return desc;
}

sample random_sample(const lattice *l, lat_field_desc desc) {
  array_kind kind = (array_kind)pick(4);
  uint64_t seed = pick(1000000);
  /* Ranks may differ in their strides, and in whether they bring an array. */
  if (kind != USER_SHARED && one_in(4)) kind = (array_kind)((kind + world_rank) % 3);
  seed += one_in(2) ? world_rank : 0;
  return l->grid ? open_sample(l, desc, kind, seed) : (sample){.desc = desc};
}

lat_field *open_stand_in(const sample *s, array_use use) {
  lat_field_desc desc = s->field ? lat_field_describe(s->field) : s->desc;
  desc.data = NULL;
  desc.layout_only = use == ON_LAYOUTS;
  if (!s->field || use == ON_OWN_ARRAYS) return s->field;
  lat_field *field = NULL;
  OK(lat_field_create(lat_field_domain(s->field), &desc, &field));
  return field;
}

void *data_of(const sample *s) { return s->field ? lat_field_describe(s->field).data : NULL; }
