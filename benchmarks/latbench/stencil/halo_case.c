#include "stencil/halo_case.h"

#include <limits.h>
#include <math.h>

static const char *const feature_names[HALO_FEATURES] = {[HALO_FIELDS] = "4-fields",
                                                         [HALO_PLANAR] = "planar",
                                                         [HALO_SWAPPED] = "begin-with",
                                                         [HALO_BARE] = "bare",
                                                         [HALO_UNEVEN] = "uneven",
                                                         [HALO_DEPTHS] = "depths",
                                                         [HALO_OFFSETS] = "offsets",
                                                         [HALO_SUBSET] = "subset",
                                                         [HALO_STAGGERED] = "staggered",
                                                         [HALO_PARITY] = "parity",
                                                         [HALO_HALF_STORED] = "half-stored",
                                                         [HALO_ANTIPERIODIC] = "antiperiodic",
                                                         [HALO_WALLS] = "walls",
                                                         [HALO_FLOATS] = "floats",
                                                         [HALO_SPLIT] = "begin-complete",
                                                         [HALO_OVERLAP] = "overlap",
                                                         [HALO_THREADS] = "threads",
                                                         [HALO_REVERSE] = "reverse",
                                                         [HALO_GRADIENT] = "gradient",
                                                         [HALO_VELOCITY] = "velocity",
                                                         [HALO_POLE] = "pole",
                                                         [HALO_FOLD] = "fold",
                                                         [HALO_ZERO_PHASE] = "zero-phase",
                                                         [HALO_SHEAR] = "shear"};

int halo_depth(const halo_case *shape, int axis, int side) {
  if (side < 0) return shape->width;
  if (shape->feature == HALO_DEPTHS || shape->feature == HALO_OFFSETS) return 1;
  return shape->width + (shape->feature == HALO_STAGGERED && shape->periodic[axis]);
}

component_range halo_components(const halo_case *shape, int side) {
  if (shape->feature != HALO_SUBSET) return (component_range){0, 1, shape->components};
  /* As in a lattice Boltzmann code: about a quarter of the populations cross each face. */
  return (component_range){side < 0 ? 1 : 2, 2, (shape->components + 1) / 4};
}

halo_case halo_cube(int ndims, int64_t edge, int components, int width) {
  halo_case shape = {.ndims = ndims, .width = width, .components = components, .threads = 1};
  for (int a = 0; a < ndims; a++) {
    shape.block[a] = edge;
    shape.ranks[a] = 1;
  }
  return shape;
}

void halo_cut(halo_case *shape, int axis) {
  shape->ranks[axis] = world_size();
  shape->periodic[axis] = true;
}

void halo_wrap_all(halo_case *shape) {
  for (int a = 0; a < shape->ndims; a++) shape->periodic[a] = true;
}

double halo_array_bytes(const halo_case *shape) {
  double bytes = (double)sizeof(double) * shape->components;
  for (int a = 0; a < shape->ndims; a++) bytes *= (double)shape->block[a] + 2.0 * shape->width;
  return bytes;
}

void halo_check_memory(const halo_case *shape, double memory_per_rank, const char *options) {
  /* Two arrays and the peers' buffers must fit in memory, and a message's length in an int. */
  double most = fmin(memory_per_rank / 4, (double)INT_MAX * sizeof(double));
  if (halo_array_bytes(shape) > most)
    cli_fail("%s make an array of %.3g GB, but the most for a rank here is %.3g GB", options,
             halo_array_bytes(shape) / 1e9, most / 1e9);
}

void halo_name(const halo_case *shape, workload *work) {
  int periodic = 0, cut = 0, cut_axis = 0, periodic_axis = 0;
  for (int a = 0; a < shape->ndims; a++) {
    if (shape->periodic[a]) periodic++, periodic_axis = a;
    if (shape->ranks[a] > 1) cut++, cut_axis = a;
  }
  if (halo_has_rule(shape, RULED_AXIS)) periodic = 1, periodic_axis = halo_joined_axis(shape);
  bool wrapped = periodic > 1 && periodic > cut;
  bool has_command = shape->feature == HALO_PLAIN || shape->feature == HALO_SPLIT;
  char *name = work->name, *command = work->command;
  if (shape->feature) append(name, "%s ", feature_names[shape->feature]);
  if (shape->feature == HALO_THREADS) append(name, "(%d) ", shape->threads);
  append_shape(name, shape->block, shape->ndims, true);
  append(name, " c%d w%d ", shape->components, shape->width);
  append(command, "halo --block ");
  append_shape(command, shape->block, shape->ndims, false);
  append(command, " --components %d --width %d ", shape->components, shape->width);
  if (cut > 1) {
    append_shape(name, shape->ranks, shape->ndims, false);
    append(command, "--ranks ");
    append_shape(command, shape->ranks, shape->ndims, false);
  } else {
    append(name, "cut%d", cut ? cut_axis : periodic_axis);
    append(command, "--cut %d", cut ? cut_axis : periodic_axis);
  }
  append(name, "%s%s%s",
         !has_command  ? ""
         : shape->star ? " star"
                       : " box",
         wrapped ? " wrap" : "", shape->user_arrays ? " malloc" : "");
  append(command, "%s%s%s", shape->star ? " --shape star" : "", wrapped ? " --periodic all" : "",
         shape->user_arrays ? " --memory malloc" : "");
  if (shape->feature == HALO_SPLIT) append(command, " --calls split");
  if (!has_command) command[0] = '\0';
}

lat_grid_desc halo_grid_desc(const halo_case *shape) {
  lat_grid_desc desc = {.ndims = shape->ndims};
  for (int a = 0; a < shape->ndims; a++) {
    desc.ranks[a] = (int)shape->ranks[a];
    desc.periodic[a] = shape->periodic[a];
  }
  return desc;
}

lat_domain *halo_domain(workload *work, const halo_case *shape) {
  lat_grid_desc grid = halo_grid_desc(shape);
  lat_domain_desc desc = {0};
  for (int a = 0; a < shape->ndims; a++) {
    int64_t *counts = workload_malloc(work, (size_t)shape->ranks[a] * sizeof *counts);
    for (int64_t i = 0; i < shape->ranks[a]; i++) {
      bool larger = shape->feature == HALO_UNEVEN && i % 2;
      counts[i] = shape->block[a] + (larger ? shape->block[a] / 2 + 1 : 0);
      desc.extent[a] += counts[i];
    }
    if (shape->feature == HALO_UNEVEN) desc.counts[a] = counts;
  }
  return make_domain(work, workload_grid(work, &grid), &desc);
}

lat_field_desc halo_field_desc(const halo_case *shape) {
  lat_field_desc desc = {
      .type = LAT_F64, .components = shape->components, .planar = shape->feature == HALO_PLANAR};
  desc.layout_only = shape->feature == HALO_BARE;
  if (shape->feature == HALO_HALF_STORED) desc.parity = LAT_EVEN;
  for (int a = 0; a < shape->ndims; a++) {
    desc.ghost_low[a] = desc.ghost_high[a] = shape->width;
    desc.staggered[a] = shape->feature == HALO_STAGGERED && shape->periodic[a];
  }
  return desc;
}

static lat_components list_components(workload *work, component_range range) {
  int *list = workload_malloc(work, (size_t)range.count * sizeof *list);
  for (int i = 0; i < range.count; i++) list[i] = range.first + i * range.step;
  return (lat_components){list, range.count};
}

static void list_offsets(workload *work, const halo_case *shape, lat_part *part) {
  size_t count = (size_t)shape->ndims * ((size_t)shape->width + 1);
  lat_offset *offsets = workload_malloc(work, count * sizeof *offsets);
  part->offsets = offsets;
  for (int a = 0; a < shape->ndims; a++)
    for (int distance = -shape->width; distance <= 1; distance++)
      if (distance) offsets[part->offset_count++].along[a] = distance;
}

static lat_edge ruled_edge(const halo_case *shape, int side) {
  static const lat_edge velocity[] = {
      {.rule = LAT_EDGE_EVEN_FACE}, {.rule = LAT_EDGE_ODD_FACE}, {.rule = LAT_EDGE_EVEN_FACE}};
  lat_edge joined = {.rule = LAT_EDGE_EVEN_FACE};
  joined.shift[halo_joined_axis(shape)] = side * shape->shift;
  joined.mirror[halo_joined_axis(shape)] = shape->feature == HALO_FOLD;
  switch (shape->feature) {
  case HALO_GRADIENT: return (lat_edge){LAT_EDGE_GRADIENT_FACE, .value = side};
  case HALO_VELOCITY: return (lat_edge){.per_component = velocity};
  case HALO_ZERO_PHASE: return (lat_edge){.rule = LAT_EDGE_PHASE};
  case HALO_SHEAR: return (lat_edge){0};
  default: return joined;
  }
}

lat_part halo_part(workload *work, const halo_case *shape) {
  lat_part part = {.as_float = shape->feature == HALO_FLOATS};
  if (shape->feature == HALO_PARITY) part.parity = LAT_EVEN;
  if (shape->feature == HALO_OFFSETS) list_offsets(work, shape, &part);
  for (int a = 0; a < shape->ndims; a++) {
    if (shape->feature == HALO_DEPTHS) part.depth_high[a] = halo_depth(shape, a, 1);
    if (shape->feature == HALO_SUBSET) {
      part.components_low[a] = list_components(work, halo_components(shape, -1));
      part.components_high[a] = list_components(work, halo_components(shape, 1));
    }
    if (shape->feature == HALO_ANTIPERIODIC && shape->periodic[a])
      part.edge_low[a] = part.edge_high[a] = (lat_edge){.rule = LAT_EDGE_PHASE, .value = -1};
    if (shape->feature == HALO_WALLS && !shape->periodic[a])
      part.edge_low[a] = part.edge_high[a] = (lat_edge){.rule = LAT_EDGE_EVEN_FACE};
    if (halo_has_rule(shape, a)) {
      part.edge_low[a] = ruled_edge(shape, -1);
      part.edge_high[a] = ruled_edge(shape, 1);
    }
  }
  return part;
}
