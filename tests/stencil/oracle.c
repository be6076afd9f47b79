#include "tests/stencil/oracle.h"

#include "stencil/objects/objects.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 64, GUARD = 0x5a };

char oracle_context[64];
static const lat_part whole_part;

lattice open_lattice(lat_grid_desc grid, lat_domain_desc domain) {
  lattice l = {0};
  OK(lat_grid_create(MPI_COMM_WORLD, &grid, &l.grid));
  OK(lat_domain_create(l.grid, &domain, &l.domain));
  return l;
}

void close_lattice(lattice *l) {
  OK(lat_domain_destroy(&l->domain));
  OK(lat_grid_destroy(&l->grid));
}

lat_field_desc with_ghosts(lat_field_desc desc, int ndims, int width) {
  for (int a = 0; a < ndims; a++) desc.ghost_low[a] = desc.ghost_high[a] = width;
  return desc;
}

static int64_t stored_length(const sample *s, int axis) {
  int64_t low = s->desc.ghost_low[axis], rest = s->held[axis] + s->desc.ghost_high[axis];
  return axis == 0 && s->desc.parity ? (low + 1) / 2 + (rest + 1) / 2 : low + rest;
}

/* Gives the elements in all, and in `*lead` those before `data`. */
static int64_t choose_strides(sample *s, bool dense, uint64_t seed, int64_t *lead) {
  int order[LAT_MAX_DIMS + 1], count = s->ndims + s->desc.planar;
  for (int i = 0; i < count; i++) {
    int at = dense ? i : (int)random_below(&seed, i + 1);
    order[i] = at == i ? i : order[at];
    order[at] = i;
  }
  int64_t next = s->desc.planar ? 1 : s->desc.components;
  for (int i = 0; i < count; i++) {
    bool is_component = order[i] == s->ndims;
    int64_t length = is_component ? s->desc.components : stored_length(s, order[i]);
    if (!dense) {
      next += random_below(&seed, 4) == 0 ? 3 : 0;
      bool backwards = length > 0 && random_below(&seed, 8) == 0;
      *(is_component ? &s->desc.component_stride : &s->desc.stride[order[i]]) =
          backwards ? -next : next;
      if (backwards) *lead += (length - 1) * next;
    }
    next *= length ? length : 1;
  }
  return next;
}

static void give_array(sample *s, lat_grid *grid, array_kind kind, uint64_t seed) {
  int64_t lead = 0, count = choose_strides(s, kind == USER_DENSE, seed, &lead);
  size_t size = lat_type_size(s->desc.type);
  s->memory_bytes = count * size + 2 * (size_t)GUARD_BYTES;
  s->from_lat_alloc = kind == USER_SHARED;
  if (s->from_lat_alloc)
    OK(lat_alloc(grid, s->memory_bytes, (void **)&s->memory));
  else
    s->memory = malloc(s->memory_bytes);
  memset(s->memory, GUARD, s->memory_bytes);
  s->has_guards = true;
  if (s->desc.device) {
    lat_device_desc device = lat_device_describe(s->desc.device);
    s->on_device = device.allocate(device.context, s->memory_bytes);
    upload_sample(s);
  }
  s->desc.data = (s->on_device ? s->on_device : s->memory) + GUARD_BYTES + lead * size;
}

void upload_sample(const sample *s) {
  if (!s->on_device || !s->memory_bytes) return;
  lat_device_desc device = lat_device_describe(s->desc.device);
  OK(device.copy_to_device(device.context, s->on_device, s->memory, s->memory_bytes));
}

void download_sample(const sample *s) {
  if (!s->on_device || !s->memory_bytes) return;
  lat_device_desc device = lat_device_describe(s->desc.device);
  OK(device.copy_to_host(device.context, s->memory, s->on_device, s->memory_bytes));
}

/* For an array that the library has made on a device. */
static void copy_to_host(sample *s) {
  CHECK(s->field, "%s: no field was made", oracle_context);
  s->on_device = lat_field_describe(s->field).data;
  s->memory = calloc((s->memory_bytes = s->field->bytes) + 1, 1);
  download_sample(s);
  for (size_t i = 0; i < s->memory_bytes; i++)
    CHECK(!s->memory[i], "%s: a new field is not zeroed", oracle_context);
}

static bool has_parity(const int64_t global[], lat_parity parity) {
  int64_t sum = 0;
  for (int a = 0; a < LAT_MAX_DIMS; a++) sum += global[a];
  return !parity || (sum % 2 == 0) == (parity == LAT_EVEN);
}

static void list_elements(sample *s) {
  int64_t total = lat_domain_local_sites(lat_field_domain(s->field)) ? s->desc.components : 0;
  for (int a = 0; a < s->ndims; a++)
    total *= s->desc.ghost_low[a] + s->held[a] + s->desc.ghost_high[a];
  s->elements = calloc(total + 1, sizeof(element));
  for (int64_t i = 0; i < total; i++) {
    element e = {.component = (int)(i % s->desc.components), .owned = true};
    int64_t rest = i / s->desc.components,
            offset = e.component * lat_field_component_stride(s->field);
    for (int a = 0; a < s->ndims; a++) {
      int64_t length = s->desc.ghost_low[a] + s->held[a] + s->desc.ghost_high[a];
      e.x[a] = rest % length - s->desc.ghost_low[a];
      rest /= length;
      e.global[a] = s->start[a] + e.x[a];
      e.owned &= e.x[a] >= 0 && e.x[a] < s->owned[a];
      int64_t index = a == 0 && s->desc.parity ? (int64_t)floor((double)e.x[a] / 2) : e.x[a];
      offset += index * lat_field_stride(s->field, a);
    }
    e.address = (char *)lat_field_origin(s->field) + offset * (int64_t)lat_type_size(s->desc.type);
    if (s->on_device) e.address = s->memory + (e.address - s->on_device);
    if (has_parity(e.global, s->desc.parity)) s->elements[s->element_count++] = e;
  }
}

sample open_sample(const lattice *l, lat_field_desc desc, array_kind kind, uint64_t seed) {
  sample s = {.desc = desc, .ndims = lat_grid_ndims(l->grid)};
  if (!s.desc.components) s.desc.components = 1;
  for (int a = 0; a < s.ndims; a++) {
    int64_t cells = lat_domain_count(l->domain, a), extent = lat_domain_extent(l->domain, a);
    s.periodic[a] = lat_grid_periodic(l->grid, a);
    s.start[a] = lat_domain_start(l->domain, a);
    s.held[a] = cells + desc.staggered[a];
    s.extent[a] = extent + (desc.staggered[a] && !s.periodic[a]);
    s.owned[a] = cells + (cells && s.start[a] + cells == extent ? s.extent[a] - extent : 0);
  }
  if (kind != LIBRARY_ARRAY) give_array(&s, l->grid, kind, seed);
  OK(lat_field_create(l->domain, &s.desc, &s.field));
  if (desc.device && !s.has_guards) copy_to_host(&s);
  for (int a = 0; a < s.ndims; a++)
    CHECK(lat_field_count(s.field, a) == s.owned[a] && lat_field_extent(s.field, a) == s.extent[a],
          "%s: the field's count or extent along axis %d", oracle_context, a);
  list_elements(&s);
  return s;
}

void close_sample(sample *s) {
  if (s->has_guards) {
    download_sample(s);
    for (size_t i = 0; i < s->element_count; i++)
      memset(s->elements[i].address, GUARD, lat_type_size(s->desc.type));
    for (size_t i = 0; i < s->memory_bytes; i++)
      CHECK(s->memory[i] == GUARD, "%s: byte %zu outside the field was written", oracle_context, i);
  }
  lat_grid *grid = lat_domain_grid(lat_field_domain(s->field));
  OK(lat_field_destroy(&s->field));
  if (s->on_device && s->has_guards) {
    lat_device_desc device = lat_device_describe(s->desc.device);
    device.deallocate(device.context, s->on_device);
  }
  if (s->from_lat_alloc)
    OK(lat_free(grid, s->memory));
  else
    free(s->memory);
  free(s->elements);
}

#define EVERY_TYPE(FLOATING, INTEGER)                                                              \
  FLOATING(LAT_F64, double)                                                                        \
  FLOATING(LAT_F32, float)                                                                         \
  FLOATING(LAT_COMPLEX_F64, double complex)                                                        \
  FLOATING(LAT_COMPLEX_F32, float complex)                                                         \
  INTEGER(LAT_I32, int32_t)                                                                        \
  INTEGER(LAT_I64, int64_t)                                                                        \
  INTEGER(LAT_U32, uint32_t)                                                                       \
  INTEGER(LAT_U64, int64_t) /* signed, so that a double holds it exactly */                        \
  INTEGER(LAT_BYTE, uint8_t)

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-branch-clone)
double complex load(const sample *s, const element *e) {
#define LOAD(name, T)                                                                              \
  case name: return (double complex) * (T *)e->address;
  switch (s->desc.type) {
    EVERY_TYPE(LOAD, LOAD)
  default: return NAN;
  }
}

void store(const sample *s, const element *e, double complex value) {
#define STORE(name, T)                                                                             \
  case name:                                                                                       \
    *(T *)e->address = (T)value;                                                                   \
    break;
#define STORE_INTEGER(name, T)                                                                     \
  case name: *(T *)e->address = (T)(int64_t)creal(value); break;
  switch (s->desc.type) {
    EVERY_TYPE(STORE, STORE_INTEGER)
  default: break;
  }
}
// NOLINTEND(bugprone-macro-parentheses, bugprone-branch-clone)

double complex as_stored(const sample *s, double complex value) {
  double complex room = 0;
  element e = {.address = (char *)&room};
  store(s, &e, value);
  return load(s, &e);
}

double complex site_value(const sample *s, const int64_t global[], int component, int stamp) {
  int64_t index = 0;
  for (int a = s->ndims - 1; a >= 0; a--) index = index * (s->extent[a] + 17) + global[a];
  double number = (double)((index * s->desc.components + component + 1000LL * stamp) % 4000037);
  /* The fraction is lost in a float, so that rounding on the wire shows. */
  if (s->desc.type == LAT_F64 || s->desc.type == LAT_COMPLEX_F64) number += 0x1p-26;
  return as_stored(s, number - (number + 1) * I);
}

static const lat_edge *edge_at(const lat_part *part, int axis, int64_t global, int component) {
  const lat_edge *edge = global < 0 ? &part->edge_low[axis] : &part->edge_high[axis];
  return edge->per_component ? &edge->per_component[component] : edge;
}

static bool is_outside(const sample *s, int axis, int64_t global) {
  return global < 0 || global >= s->extent[axis];
}

/* A ghost of a rank at the wall, beside that rank's own sites along every other axis. */
static bool is_users(const sample *s, const element *e, const lat_part *part) {
  for (int a = 0; a < s->ndims; a++) {
    if (e->x[a] >= 0 && e->x[a] < s->owned[a]) continue;
    bool at_wall = e->x[a] < 0 ? s->start[a] == 0 : s->start[a] + s->owned[a] == s->extent[a];
    if (!at_wall || edge_at(part, a, e->global[a], e->component)->rule != LAT_EDGE_USER)
      return false;
  }
  return true;
}

static double complex initial_value(const sample *s, const element *e, const lat_part *part,
                                    int stamp) {
  return is_users(s, e, part) ? site_value(s, e->global, e->component, stamp) : SENTINEL;
}

void stamp_sample(const sample *s, const lat_part *part, int stamp) {
  for (size_t i = 0; i < s->element_count; i++)
    store(s, &s->elements[i], initial_value(s, &s->elements[i], part ? part : &whole_part, stamp));
  upload_sample(s);
}

static bool lists(lat_components set, int component) {
  for (int i = 0; i < set.count; i++)
    if (set.list[i] == component) return true;
  return set.count == 0;
}

static bool is_reached(const sample *s, const element *e, const lat_part *part) {
  for (int i = 0; i < part->offset_count; i++) {
    bool inside = true;
    for (int a = 0; a < s->ndims; a++) {
      int64_t site = e->x[a] - part->offsets[i].along[a];
      inside &= site >= 0 && site < s->held[a];
    }
    if (inside) return true;
  }
  return false;
}

static bool is_wanted(const sample *s, const element *e, lat_shape shape, const lat_part *part) {
  int axes_out = 0;
  for (int a = 0; a < s->ndims; a++) {
    bool low = e->x[a] < 0;
    int64_t layer = low ? -e->x[a] : e->x[a] - s->held[a] + 1;
    if (layer <= 0) continue;
    int depth = low ? part->depth_low[a] : part->depth_high[a];
    if (depth && layer > depth) return false;
    if (!lists(low ? part->components_low[a] : part->components_high[a], e->component))
      return false;
    axes_out++;
  }
  if (!has_parity(e->global, part->parity)) return false;
  if (part->offset_count) return axes_out == 0 || is_reached(s, e, part);
  return shape == LAT_BOX || axes_out <= 1;
}

static void cross_join(const sample *s, const lat_edge *edge, origin *o) {
  for (int b = 0; b < s->ndims; b++)
    o->global[b] =
        (edge->mirror[b] ? s->extent[b] - 1 - o->global[b] : o->global[b]) + edge->shift[b];
}

/* One step towards the lattice. False once there is nothing more to follow along this axis. */
static bool step_inwards(const sample *s, const lat_edge *edge, int a, origin *o) {
  int64_t *g = &o->global[a], n = s->extent[a], ghost = *g;
  double complex value = edge->value + edge->imaginary * I;
  cross_join(s, edge, o);
  if (s->periodic[a]) {
    o->offset += o->scale * edge->jump;
    if (edge->rule == LAT_EDGE_PHASE) o->scale *= value;
    o->constant |= o->scale == 0;
    *g += *g < 0 ? n : -n;
    return true;
  }
  switch (edge->rule) {
  case LAT_EDGE_CONSTANT:
    o->offset += o->scale * value;
    o->scale = 0;
    o->constant = true;
    return false;
  case LAT_EDGE_USER: o->from_user = true; return false;
  case LAT_EDGE_NEAREST: *g = *g < 0 ? 0 : n - 1; return true;
  case LAT_EDGE_EVEN_FACE:
  case LAT_EDGE_GRADIENT_FACE:
  case LAT_EDGE_ODD_FACE: *g = *g < 0 ? -1 - *g : 2 * n - 1 - *g; break;
  case LAT_EDGE_EVEN_VERTEX:
  case LAT_EDGE_GRADIENT_VERTEX:
  case LAT_EDGE_ODD_VERTEX: *g = *g < 0 ? -*g : 2 * n - 2 - *g; break;
  default: o->filled = false; return false;
  }
  if (edge->rule == LAT_EDGE_ODD_FACE || edge->rule == LAT_EDGE_ODD_VERTEX) {
    o->offset += o->scale * 2 * value;
    o->scale = -o->scale;
  } else {
    o->offset += o->scale * value * (double)(ghost - *g); /* an even rule has a gradient of 0 */
  }
  return true;
}

origin trace_element(const sample *s, const element *e, lat_shape shape, const lat_part *part) {
  origin o = {.filled = !is_users(s, e, part) && is_wanted(s, e, shape, part), .scale = 1};
  bool at_wall[LAT_MAX_DIMS] = {0};
  memcpy(o.global, e->global, sizeof o.global);
  /* The last axis's rule is applied last, so it is the first to be undone. */
  for (int a = s->ndims - 1; a >= 0 && o.filled; a--) {
    if (at_wall[a] || !is_outside(s, a, o.global[a])) continue;
    while (!at_wall[a] && is_outside(s, a, o.global[a]))
      at_wall[a] = !step_inwards(s, edge_at(part, a, o.global[a], e->component), a, &o);
    a = s->ndims; /* a joined edge may have led outside along any axis */
  }
  return o;
}

static void check_element(const sample *s, const element *e, double complex expected) {
  double complex got = load(s, e);
  CHECK(got == as_stored(s, expected),
        "%s: rank %d, site (%ld %ld %ld %ld), component %d: %.17g%+gi, not %.17g%+gi",
        oracle_context, world_rank, e->x[0], e->x[1], e->x[2], e->x[3], e->component, creal(got),
        cimag(got), creal(expected), cimag(expected));
}

void check_halo(const sample *s, lat_shape shape, const lat_part *part, int stamp) {
  if (!part) part = &whole_part;
  download_sample(s);
  for (const element *e = s->elements; e < s->elements + s->element_count; e++) {
    origin o = trace_element(s, e, shape, part);
    double complex source = site_value(s, o.global, e->component, stamp);
    if (part->as_float) {
      volatile float parts[2] = {(float)creal(source), (float)cimag(source)};
      source = parts[0] + parts[1] * I;
    }
    check_element(s, e, o.filled ? o.scale * source + o.offset : initial_value(s, e, part, stamp));
  }
}

static size_t global_index(const sample *s, const int64_t global[], int component) {
  int64_t index = 0;
  for (int a = s->ndims - 1; a >= 0; a--) index = index * s->extent[a] + global[a];
  return index * s->desc.components + component;
}

static double complex small_value(const sample *s, size_t i) {
  uint64_t state = i * 100 + world_rank;
  double real = (double)random_below(&state, 100);
  return as_stored(s, real + (double)random_below(&state, 100) * I);
}

/* Each rank combines its own elements into a copy of the whole lattice, and MPI does the rest. */
void check_reverse_on(const sample *s, lat_halo *halo, void *const data[], lat_shape shape,
                      const lat_part *part, lat_op op) {
  if (!part) part = &whole_part;
  size_t total = s->desc.components;
  for (int a = 0; a < s->ndims; a++) total *= s->extent[a];
  double complex *whole = calloc(total, sizeof *whole);
  for (size_t i = 0; i < total && op != LAT_SUM; i++) whole[i] = op == LAT_MIN ? 1e30 : -1e30;
  for (size_t i = 0; i < s->element_count; i++) {
    const element *e = &s->elements[i];
    store(s, e, small_value(s, i));
    origin o = trace_element(s, e, shape, part);
    if (!e->owned && (!o.filled || o.constant || o.from_user)) continue;
    double complex term = conj(o.scale) * small_value(s, i);
    double complex *at = &whole[global_index(s, o.global, e->component)];
    *at = op == LAT_SUM ? *at + term : (op == LAT_MIN ? fmin : fmax)(creal(*at), creal(term));
  }
  MPI_Allreduce(MPI_IN_PLACE, whole, 2 * (int)total, MPI_DOUBLE,
                op == LAT_SUM   ? MPI_SUM
                : op == LAT_MIN ? MPI_MIN
                                : MPI_MAX,
                MPI_COMM_WORLD);
  upload_sample(s);
  OK(data ? lat_halo_reverse_on(halo, data, op) : lat_halo_reverse(halo, op));
  download_sample(s);
  for (size_t i = 0; i < s->element_count; i++) {
    const element *e = &s->elements[i];
    check_element(s, e,
                  e->owned ? whole[global_index(s, e->global, e->component)] : small_value(s, i));
  }
  free(whole);
}

lat_halo *open_halo(const sample *s, lat_shape shape, const lat_part *part) {
  lat_halo *halo = NULL;
  OK(lat_halo_create(&(lat_halo_desc){&s->field, 1, shape, .parts = part}, &halo));
  return halo;
}

void exchange_and_check(const sample *s, lat_shape shape, const lat_part *part) {
  lat_halo *halo = open_halo(s, shape, part);
  for (int stamp = 0; stamp < 3; stamp++) {
    stamp_sample(s, part, stamp);
    OK(lat_halo_exchange(halo));
    check_halo(s, shape, part, stamp);
  }
  OK(lat_halo_destroy(&halo));
}

double *line_of(const sample *s) { return lat_field_origin(s->field); }
