/* Checking what a halo is asked to exchange of one field. */
#include "stencil/geometry/edges.h"
#include "stencil/objects/objects.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OFFSETS = 1 << 16 };

/* One axis and side of a part. */
typedef struct {
  const char *name;
  int axis, ghosts;
  int *depth;
  const lat_components *components;
} side;

static side side_of(const lat_field *field, lat_part *part, int axis, bool high) {
  return (side){.name = high ? "high" : "low",
                .axis = axis,
                .ghosts = (high ? field->desc.ghost_high : field->desc.ghost_low)[axis],
                .depth = &(high ? part->depth_high : part->depth_low)[axis],
                .components = &(high ? part->components_high : part->components_low)[axis]};
}

static lat_status resolve_depth(side s, const lat_part *part) {
  LAT_REQUIRE(*s.depth >= LAT_NO_DEPTH && *s.depth <= s.ghosts,
              "depth_%s[%d] is %d, but the field has %d layers there", s.name, s.axis, *s.depth,
              s.ghosts);
  LAT_REQUIRE(!*s.depth || !part->offset_count, "depth_%s[%d] is set, but so is offsets", s.name,
              s.axis);
  if (!part->offset_count) *s.depth = *s.depth == 0 ? s.ghosts : (int)lat_max(*s.depth, 0);
  return LAT_OK;
}

static lat_status check_components(side s, int components) {
  const int *list = s.components->list, count = s.components->count;
  LAT_REQUIRE(count >= 0 && (list || !count), "components_%s[%d] has a count of %d and %s list",
              s.name, s.axis, count, list ? "a" : "no");
  for (int i = 0; i < count; i++)
    LAT_REQUIRE(list[i] >= (i ? list[i - 1] + 1 : 0) && list[i] < components,
                "components_%s[%d] lists %d, but must ascend from 0 to at most %d", s.name, s.axis,
                list[i], components - 1);
  return LAT_OK;
}

static lat_status resolve_offsets(const lat_field *field, lat_part *part) {
  for (int i = 0; i < part->offset_count; i++) {
    for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
      int along = part->offsets[i].along[axis];
      side s = side_of(field, part, axis, along > 0);
      LAT_REQUIRE(llabs(along) <= s.ghosts,
                  "offsets[%d] is %d along axis %d, but ghost_%s is %d there", i, along, axis,
                  s.name, s.ghosts);
      *s.depth = (int)lat_max(*s.depth, abs(along));
    }
  }
  return LAT_OK;
}

lat_status lat_part_resolve(const lat_field *field, lat_part *part) {
  LAT_REQUIRE(part->offset_count >= 0 && part->offset_count <= MOST_OFFSETS,
              "offset_count is %d, but must be 0 to %d", part->offset_count, MOST_OFFSETS);
  LAT_REQUIRE(part->offsets || !part->offset_count, "offsets is NULL");
  LAT_REQUIRE(!part->as_float || field->desc.type == LAT_F64 || field->desc.type == LAT_COMPLEX_F64,
              "as_float is set, but the field does not hold doubles");
  LAT_TRY(lat_check_parity(&field->sites, part->parity));
  LAT_REQUIRE(!part->parity || !field->desc.parity || part->parity == field->desc.parity,
              "parity is the one that the field does not store");
  if (field->desc.parity) part->parity = field->desc.parity;

  for (int i = 0; i < 2 * LAT_MAX_DIMS; i++) {
    side s = side_of(field, part, i / 2, i % 2);
    LAT_TRY(resolve_depth(s, part));
    LAT_TRY(check_components(s, field->desc.components));
  }
  LAT_TRY(lat_check_edges(field, part));
  return resolve_offsets(field, part);
}

static int64_t list_digest(lat_components components) {
  return lat_digest(0, components.list, (size_t)components.count * sizeof(int));
}

static int64_t edge_digest(const lat_sites *sites, const lat_edge *edges) {
  int64_t digest = 0;
  for (int c = 0; lat_edge_is_set(edges) && c < lat_distinct_edges(edges, sites); c++) {
    const lat_edge *edge = lat_component_edge(edges, c);
    double values[] = {edge->rule, edge->value + 0.0, edge->imaginary + 0.0,
                       edge->jump + 0.0}; /* -0 is 0 */
    digest = lat_digest(digest, values, sizeof values);
    digest = lat_digest(digest, edge->shift, sizeof edge->shift);
    digest = lat_digest(digest, edge->mirror, sizeof edge->mirror);
  }
  return digest;
}

void lat_part_arguments(const lat_sites *sites, const lat_part *part, lat_arguments *arguments) {
  lat_add_argument(arguments, "parity", -1, part->parity);
  lat_add_argument(arguments, "as_float", -1, part->as_float);
  lat_add_argument(arguments, "offset_count", -1, part->offset_count);
  lat_add_argument(arguments, "offsets (their checksum)", -1,
                   lat_digest(0, part->offsets, (size_t)part->offset_count * sizeof(lat_offset)));
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    lat_add_argument(arguments, "depth_low", axis, part->depth_low[axis]);
    lat_add_argument(arguments, "depth_high", axis, part->depth_high[axis]);
    lat_add_argument(arguments, "components_low (its checksum)", axis,
                     list_digest(part->components_low[axis]));
    lat_add_argument(arguments, "components_high (its checksum)", axis,
                     list_digest(part->components_high[axis]));
    lat_add_argument(arguments, "edge_low", axis, part->edge_low[axis].rule);
    lat_add_argument(arguments, "edge_high", axis, part->edge_high[axis].rule);
    lat_add_argument(arguments, "edge_low (its checksum)", axis,
                     edge_digest(sites, &part->edge_low[axis]));
    lat_add_argument(arguments, "edge_high (its checksum)", axis,
                     edge_digest(sites, &part->edge_high[axis]));
  }
}

/* After a failure, leaves NULL. `pointer` is the address of the list's pointer. */
static void copy_list(void *pointer, size_t bytes, lat_status *status) {
  void *list = NULL, *copy = NULL;
  memcpy(&list, pointer, sizeof list);
  if (list && bytes && *status == LAT_OK) {
    copy = malloc(bytes);
    if (copy)
      memcpy(copy, list, bytes);
    else
      *status = LAT_OUT_OF_MEMORY("the lists of a part");
  }
  memcpy(pointer, &copy, sizeof copy);
}

lat_status lat_part_own_lists(const lat_sites *sites, lat_part *part) {
  lat_status status = LAT_OK;
  size_t edge_bytes = (size_t)sites->components * sizeof(lat_edge);
  copy_list(&part->offsets, (size_t)part->offset_count * sizeof(lat_offset), &status);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    lat_components *low = &part->components_low[axis], *high = &part->components_high[axis];
    copy_list(&low->list, (size_t)low->count * sizeof(int), &status);
    copy_list(&high->list, (size_t)high->count * sizeof(int), &status);
    copy_list(&part->edge_low[axis].per_component, edge_bytes, &status);
    copy_list(&part->edge_high[axis].per_component, edge_bytes, &status);
  }
  return status;
}

void lat_part_release(lat_part *part) {
  free((void *)part->offsets);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    free((void *)part->components_low[axis].list);
    free((void *)part->components_high[axis].list);
    free((void *)part->edge_low[axis].per_component);
    free((void *)part->edge_high[axis].per_component);
  }
}
