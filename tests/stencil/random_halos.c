/* Seeded random halos, with all features in combination, against the oracle. */
#include "tests/stencil/cases.h"

#include <sched.h>
#include <string.h>

enum { MOST_FIELDS = 3, MOST_OFFSETS = 5 };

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
    if (one_in(2)) edge.jump = pick(19) - 9;
    join_at_random(s, axis, joins_upwards, &edge);
    return one_in(6) ? (lat_edge){.rule = LAT_EDGE_PHASE} : edge;
  }
  lat_edge edge = {.rule = (lat_edge_rule)pick(LAT_EDGE_NEAREST + 1)};
  if (edge.rule == LAT_EDGE_NEAREST && !s->desc.parity) return edge;
  if (edge.rule == LAT_EDGE_PHASE || edge.rule == LAT_EDGE_NEAREST) edge.rule = LAT_EDGE_USER;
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
  download_sample(s);
  for (const element *e = s->elements; e < s->elements + s->element_count; e++) {
    int boxes = in_box(&overlap->interior, e->x);
    for (int i = 0; i < overlap->rim_count; i++) boxes += in_box(&overlap->rim[i], e->x);
    CHECK(boxes == e->owned, "%s: a site is in %d of the interior and rim boxes", oracle_context,
          boxes);
    if (in_box(&overlap->writable, e->x))
      store(s, e, spoil ? 3 : site_value(s, e->global, e->component, stamp));
  }
  upload_sample(s);
}

static bool is_joined_along(const sample *s, const lat_edge *edges, int along) {
  for (int c = 0; c < s->desc.components; c++) {
    const lat_edge *edge = edges->per_component ? &edges->per_component[c] : edges;
    if (edge->shift[along] || edge->mirror[along]) return true;
  }
  return false;
}

/* Two periodic axes, such that a shear by any even shift is allowed. */
static bool pick_shear(const sample samples[], const lat_part parts[], int count, int *axis,
                       int *along) {
  *axis = pick(samples->ndims);
  *along = *axis + 1 < samples->ndims ? *axis + 1 : 0;
  bool allowed = *axis != *along && samples->periodic[*axis] && samples->periodic[*along];
  for (int f = 0; f < count; f++)
    for (int b = 0; b < samples->ndims; b++) {
      allowed &= !is_joined_along(&samples[f], &parts[f].edge_low[*along], b) &&
                 !is_joined_along(&samples[f], &parts[f].edge_high[*along], b);
      if (samples[f].desc.parity)
        allowed &= !is_joined_along(&samples[f], &parts[f].edge_low[*axis], b) &&
                   !is_joined_along(&samples[f], &parts[f].edge_high[*axis], b);
    }
  return allowed;
}

static void shear_edge(const sample *s, lat_edge *edges, int along, int64_t shift) {
  for (int c = 0; c < s->desc.components; c++) {
    lat_edge *edge = edges->per_component ? (lat_edge *)&edges->per_component[c] : edges;
    if (edge->rule == LAT_EDGE_DEFAULT) *edge = (lat_edge){LAT_EDGE_PHASE, .value = 1};
    edge->shift[along] = shift;
  }
}

void try_halo(bool large) {
  space where = random_space(large);
  lattice l = random_lattice(&where, 0, world_size);
  array_use use = (array_use)pick(ARRAY_USES);
  void *data[MOST_FIELDS];
  sample samples[MOST_FIELDS] = {0};
  lat_field *fields[MOST_FIELDS];
  lat_part parts[MOST_FIELDS];
  lat_overlap overlaps[MOST_FIELDS];
  part_storage storage[MOST_FIELDS];
  lat_halo_desc desc = {fields, 1 + pick(MOST_FIELDS), (lat_shape)pick(2), parts,
                        .threads = pick(3)};
  lat_device *device = random_device(false);
  for (int f = 0; f < desc.field_count; f++) {
    lat_field_desc field = random_field(&where);
    field.device = device;
    samples[f] = random_sample(&l, field);
    fields[f] = open_stand_in(&samples[f], use);
    data[f] = data_of(&samples[f]);
    parts[f] = one_in(4) ? (lat_part){0} : random_part(&where, &samples[f], &storage[f]);
  }
  lat_halo *halo = NULL;
  OK(lat_halo_create(&desc, &halo));
  for (int f = 0; f < desc.field_count; f++) OK(lat_halo_overlap(halo, f, &overlaps[f]));

  int axis = 0, along = 0;
  bool shears = pick_shear(samples, parts, desc.field_count, &axis, &along);
  int64_t shifts[] = {2 * pick(9) - 8, 2 * pick(9) - 8};
  for (int stamp = 0; stamp < 3; stamp++) {
    if (shears) OK(lat_halo_shear(halo, axis, along, shifts[stamp % 2]));
    for (int f = 0; f < desc.field_count && shears; f++) {
      shear_edge(&samples[f], &parts[f].edge_low[axis], along, -shifts[stamp % 2]);
      shear_edge(&samples[f], &parts[f].edge_high[axis], along, shifts[stamp % 2]);
    }
    for (int f = 0; f < desc.field_count; f++) stamp_sample(&samples[f], &parts[f], stamp);
    for (int f = 0; f < desc.field_count && stamp == 1; f++)
      write_in_flight(&samples[f], &overlaps[f], stamp, true);
    if (stamp == 0 && world_rank != 2) {
      OK(use ? lat_halo_exchange_on(halo, data) : lat_halo_exchange(halo));
      for (int f = 0; f < desc.field_count; f++)
        check_halo(&samples[f], desc.shape, &parts[f], stamp);
      continue;
    }
    OK(use || world_rank == 1 ? lat_halo_begin_on(halo, data) : lat_halo_begin(halo));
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
  check_reverse_on(&samples[checked], halo, use ? data : NULL, desc.shape, &parts[checked],
                   ordered ? (lat_op)(LAT_SUM + pick(3)) : LAT_SUM);

  OK(lat_halo_destroy(&halo));
  for (int f = 0; f < desc.field_count && use; f++) OK(lat_field_destroy(&fields[f]));
  for (int f = 0; f < desc.field_count; f++) close_sample(&samples[f]);
  close_lattice(&l);
}
