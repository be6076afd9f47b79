/* Seeded random geometries, with all features in combination, against the oracle. */
#include "tests/stencil/oracle.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 3, MOST_COMPONENTS = 6, MOST_OFFSETS = 5, MOST_RANKS = 16 };

static uint64_t state; /* the same on every rank */

static int pick(int limit) { return (int)random_below(&state, limit); }
static bool one_in(int chances) { return pick(chances) == 0; }

static void start_case(int number) {
  int seed = number + 1000 * (int)route + 10000 * world_size;
  state = seed;
  snprintf(oracle_context, sizeof oracle_context, "seed %d", seed);
}

/* LATCOMM_TEST_EFFORT multiplies the number of cases. */
static int case_count(int usual) {
  const char *effort = getenv("LATCOMM_TEST_EFFORT");
  return usual * (effort ? (int)strtol(effort, NULL, 10) : 1);
}

typedef struct {
  int ndims;
  int64_t extent[LAT_MAX_DIMS];
  bool periodic[LAT_MAX_DIMS];
  bool checkerboard; /* the extents allow parities */
} space;

static space random_space(bool large) {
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

static lattice random_lattice(const space *s) {
  lat_grid_desc grid = {.ndims = s->ndims, .tune = one_in(3) ? LAT_ON : LAT_OFF};
  if (one_in(5)) grid.check = LAT_ON;
  lat_domain_desc domain = {0};
  int64_t counts[LAT_MAX_DIMS][MOST_RANKS] = {0};
  for (int a = 0; a < s->ndims; a++) grid.ranks[a] = 1;
  for (int rest = world_size, factor = 2; rest > 1; factor++)
    for (; rest % factor == 0; rest /= factor) grid.ranks[pick(s->ndims)] *= factor;
  for (int a = 0; a < s->ndims; a++) {
    grid.periodic[a] = s->periodic[a];
    domain.extent[a] = s->extent[a];
    if (!one_in(4)) continue;
    for (int64_t left = s->extent[a], share = 0; left; left -= share)
      counts[a][pick(grid.ranks[a])] += share = 1 + pick((int)left);
    domain.counts[a] = counts[a];
  }
  return open_lattice(grid, domain);
}

static lat_field_desc random_field(const space *s) {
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

static sample random_sample(const lattice *l, lat_field_desc desc) {
  array_kind kind = (array_kind)pick(4);
  uint64_t seed = pick(1000000);
  /* Ranks may differ in their strides, and in whether they bring an array. */
  if (kind != USER_SHARED && one_in(4)) kind = (array_kind)((kind + world_rank) % 3);
  return open_sample(l, desc, kind, seed + (one_in(2) ? world_rank : 0));
}

/* Along the periodic axes that come before or after this one, so that joins make no circle. */
static void join_at_random(const sample *s, int axis, bool joins_upwards, lat_edge *edge) {
  bool flips_parity = edge->rule == LAT_EDGE_EVEN_FACE || edge->rule == LAT_EDGE_ODD_FACE ||
                      edge->rule == LAT_EDGE_GRADIENT_FACE;
  int last = -1;
  for (int b = 0; b < s->ndims && !one_in(3); b++) {
    if (!s->periodic[b] || (s->periodic[axis] && (joins_upwards ? b <= axis : b >= axis))) continue;
    edge->shift[last = b] = one_in(4) ? 0 : pick(3 * (int)s->extent[b]) - s->extent[b];
    edge->mirror[b] = one_in(3);
    flips_parity ^= (edge->shift[b] + edge->mirror[b]) % 2 != 0;
  }
  if (!s->desc.parity || !flips_parity) return;
  if (last >= 0)
    edge->shift[last]++;
  else
    *edge = (lat_edge){.rule = LAT_EDGE_USER};
}

static lat_edge random_edge(const sample *s, int axis, int width, bool joins_upwards) {
  lat_type type = s->desc.type;
  bool is_complex = type == LAT_COMPLEX_F64 || type == LAT_COMPLEX_F32;
  if (s->periodic[axis]) {
    lat_edge edge = {LAT_EDGE_PHASE, .value = one_in(2) ? -1 : 1};
    if (is_complex && one_in(2)) edge = (lat_edge){LAT_EDGE_PHASE, .imaginary = edge.value};
    join_at_random(s, axis, joins_upwards, &edge);
    return one_in(6) ? (lat_edge){.rule = LAT_EDGE_PHASE} : edge;
  }
  lat_edge edge = {.rule = (lat_edge_rule)pick(LAT_EDGE_GRADIENT_VERTEX + 1)};
  if (edge.rule == LAT_EDGE_PHASE) edge.rule = LAT_EDGE_USER;
  bool face = edge.rule == LAT_EDGE_EVEN_FACE || edge.rule == LAT_EDGE_ODD_FACE ||
              edge.rule == LAT_EDGE_GRADIENT_FACE;
  bool vertex = edge.rule == LAT_EDGE_EVEN_VERTEX || edge.rule == LAT_EDGE_ODD_VERTEX ||
                edge.rule == LAT_EDGE_GRADIENT_VERTEX;
  if (edge.rule == LAT_EDGE_CONSTANT || edge.rule == LAT_EDGE_ODD_FACE ||
      edge.rule == LAT_EDGE_ODD_VERTEX || edge.rule >= LAT_EDGE_GRADIENT_FACE) {
    edge.value = pick(5);
    edge.imaginary = is_complex ? pick(3) : 0;
  }
  if (!face && !vertex) return edge;
  join_at_random(s, axis, joins_upwards, &edge);
  return width > s->extent[axis] - vertex ? (lat_edge){.rule = LAT_EDGE_USER} : edge;
}

typedef struct {
  int lists[2 * LAT_MAX_DIMS][MOST_COMPONENTS];
  lat_edge edges[2 * LAT_MAX_DIMS][MOST_COMPONENTS];
  lat_offset offsets[MOST_OFFSETS];
} part_storage;

static lat_edge random_side(const sample *s, int axis, int width, bool joins_upwards,
                            lat_edge each[]) {
  if (!one_in(4)) return one_in(4) ? (lat_edge){0} : random_edge(s, axis, width, joins_upwards);
  for (int c = 0; c < s->desc.components; c++)
    each[c] = c && one_in(2) ? each[c - 1] : random_edge(s, axis, width, joins_upwards);
  return (lat_edge){.per_component = each};
}

static lat_components random_components(const sample *s, int *list) {
  int count = 0;
  for (int c = 0; c < s->desc.components; c++)
    if (!one_in(3)) list[count++] = c;
  return (lat_components){list, count};
}

static lat_part random_part(const space *where, const sample *s, part_storage *storage) {
  const lat_field_desc *desc = &s->desc;
  bool depths = one_in(3), components = one_in(3), edges = !one_in(3), upwards = one_in(2);
  lat_part part = {.offsets = storage->offsets,
                   .offset_count = !depths && one_in(4) ? 1 + pick(MOST_OFFSETS) : 0,
                   .parity = where->checkerboard && !desc->parity ? (lat_parity)pick(3) : 0,
                   .as_float =
                       (desc->type == LAT_F64 || desc->type == LAT_COMPLEX_F64) && one_in(4)};
  memset(storage, 0, sizeof *storage);
  for (int a = 0; a < s->ndims; a++) {
    int low = desc->ghost_low[a], high = desc->ghost_high[a];
    if (depths) part.depth_low[a] = pick(low + 2) - 1;
    if (depths) part.depth_high[a] = pick(high + 2) - 1;
    if (components) part.components_low[a] = random_components(s, storage->lists[a]);
    if (components)
      part.components_high[a] = random_components(s, storage->lists[LAT_MAX_DIMS + a]);
    if (edges && !one_in(4)) {
      part.edge_low[a] = random_side(s, a, low, upwards, storage->edges[a]);
      part.edge_high[a] = random_side(s, a, high, upwards, storage->edges[LAT_MAX_DIMS + a]);
    }
    for (int i = 0; i < part.offset_count; i++)
      storage->offsets[i].along[a] = pick(low + high + 1) - low;
  }
  return part;
}

static bool in_box(const lat_box *box, const int64_t x[]) {
  for (int a = 0; a < LAT_MAX_DIMS; a++)
    if (x[a] < box->start[a] || x[a] >= box->start[a] + box->count[a]) return false;
  return true;
}

/* Spoils the writable sites, or mends them, and checks that the boxes cover each owned site once.
 */
static void write_in_flight(const sample *s, const lat_overlap *overlap, int stamp, bool spoil) {
  for (const element *e = s->elements; e < s->elements + s->element_count; e++) {
    int boxes = in_box(&overlap->interior, e->x);
    for (int i = 0; i < overlap->rim_count; i++) boxes += in_box(&overlap->rim[i], e->x);
    CHECK(boxes == e->owned, "%s: a site is in %d of the interior and rim boxes", oracle_context,
          boxes);
    if (in_box(&overlap->writable, e->x))
      store(s, e, spoil ? 3 : site_value(s, e->global, e->component, stamp));
  }
}

static void try_halo(bool large) {
  space where = random_space(large);
  lattice l = random_lattice(&where);
  sample samples[MOST_FIELDS];
  lat_field *fields[MOST_FIELDS];
  lat_part parts[MOST_FIELDS];
  lat_overlap overlaps[MOST_FIELDS];
  part_storage storage[MOST_FIELDS];
  lat_halo_desc desc = {fields, 1 + pick(MOST_FIELDS), (lat_shape)pick(2), parts,
                        .threads = pick(3)};
  for (int f = 0; f < desc.field_count; f++) {
    samples[f] = random_sample(&l, random_field(&where));
    fields[f] = samples[f].field;
    parts[f] = one_in(4) ? (lat_part){0} : random_part(&where, &samples[f], &storage[f]);
  }
  lat_halo *halo = NULL;
  OK(lat_halo_create(&desc, &halo));
  for (int f = 0; f < desc.field_count; f++) OK(lat_halo_overlap(halo, f, &overlaps[f]));

  for (int stamp = 0; stamp < 3; stamp++) {
    for (int f = 0; f < desc.field_count; f++) stamp_sample(&samples[f], &parts[f], stamp);
    for (int f = 0; f < desc.field_count && stamp == 1; f++)
      write_in_flight(&samples[f], &overlaps[f], stamp, true);
    if (stamp == 0 && world_rank != 2) {
      OK(lat_halo_exchange(halo));
      for (int f = 0; f < desc.field_count; f++)
        check_halo(&samples[f], desc.shape, &parts[f], stamp);
      continue;
    }
    OK(lat_halo_begin(halo));
    for (bool done = stamp != 2; !done; sched_yield()) OK(lat_halo_test(halo, &done));
    OK(lat_halo_complete(halo));
    for (int f = 0; f < desc.field_count && stamp == 1; f++)
      write_in_flight(&samples[f], &overlaps[f], stamp, false);
    for (int f = 0; f < desc.field_count; f++)
      check_halo(&samples[f], desc.shape, &parts[f], stamp);
  }
  bool ordered =
      desc.field_count == 1 && (samples[0].desc.type == LAT_F64 || samples[0].desc.type == LAT_I32);
  int checked = pick(desc.field_count);
  check_reverse(&samples[checked], halo, desc.shape, &parts[checked],
                ordered ? (lat_op)(LAT_SUM + pick(3)) : LAT_SUM);

  OK(lat_halo_destroy(&halo));
  for (int f = 0; f < desc.field_count; f++) close_sample(&samples[f]);
  close_lattice(&l);
}

MPI_TEST(random, halos, ALL_RANK_COUNTS) {
  for (int i = 0; i < case_count(240 / (world_size + 1)); i++) {
    start_case(i);
    try_halo(false);
  }
}

/* Large enough for offers, MPI datatypes and threads. */
MPI_TEST(random, large_halos, "2 3") {
  for (int i = 0; i < case_count(8); i++) {
    start_case(500 + i);
    try_halo(true);
  }
}

static void check_transfer(const sample *to, const sample *from, const int64_t shift[],
                           bool in_place, int stamp) {
  for (const element *e = to->elements; e < to->elements + to->element_count; e++) {
    int64_t source[LAT_MAX_DIMS] = {0}, sum = 0;
    bool moved = e->owned;
    for (int a = 0; a < to->ndims; a++) {
      int64_t n = from->extent[a], unwrapped = e->global[a] + shift[a];
      sum += source[a] = (unwrapped % n + n) % n;
      moved &= from->periodic[a] || source[a] == unwrapped;
    }
    if (from->desc.parity) moved &= (sum % 2 == 0) == (from->desc.parity == LAT_EVEN);
    double complex expected = moved ? site_value(from, source, e->component, stamp)
                              : e->owned
                                  ? site_value(to, e->global, e->component, in_place ? stamp : 9)
                                  : SENTINEL;
    CHECK(load(to, e) == expected, "%s: rank %d, site (%ld %ld %ld)", oracle_context, world_rank,
          e->x[0], e->x[1], e->x[2]);
  }
}

static void try_transfer(bool large) {
  space where = random_space(large);
  lattice here = random_lattice(&where), there = random_lattice(&where);
  lat_field_desc source = random_field(&where), target = random_field(&where);
  target.type = source.type;
  target.components = source.components;
  memcpy(target.staggered, source.staggered, sizeof target.staggered);
  lat_transfer_desc desc = {.threads = pick(3)};
  int64_t sum = 0;
  for (int a = 0; a < where.ndims; a++)
    sum += desc.shift[a] = one_in(2) ? 0 : one_in(4) ? pick(101) - 50 : pick(5) - 2;
  if (source.parity && target.parity) target.parity = sum % 2 ? 3 - source.parity : source.parity;
  bool in_place = one_in(5) && !source.parity;

  sample from = random_sample(&here, source);
  sample to = in_place ? from : random_sample(one_in(3) ? &here : &there, target);
  desc.from = from.field;
  desc.to = to.field;
  lat_transfer *transfer = NULL;
  OK(lat_transfer_create(&desc, &transfer));
  for (int stamp = 0; stamp < 3; stamp++) {
    stamp_sample(&to, NULL, 9);
    stamp_sample(&from, NULL, stamp);
    OK(stamp == 1 ? lat_transfer_begin(transfer) : lat_transfer_run(transfer));
    for (bool done = stamp != 1; !done; sched_yield()) OK(lat_transfer_test(transfer, &done));
    check_transfer(&to, &from, desc.shift, in_place, stamp);
    if (stamp == 1) OK(lat_transfer_complete(transfer));
  }
  OK(lat_transfer_destroy(&transfer));
  if (!in_place) close_sample(&to);
  close_sample(&from);
  close_lattice(&here);
  close_lattice(&there);
}

MPI_TEST(random, transfers, ALL_RANK_COUNTS) {
  for (int i = 0; i < case_count(120 / (world_size + 1)); i++) {
    start_case(i);
    try_transfer(i % 6 == 5);
  }
}
