/* A halo needs the regions around a rank's block: along each axis below it, beside it or above it.
 */
#include "lattice/core/list.h"
#include "stencil/geometry/boxes.h"
#include "stencil/geometry/moves.h"

typedef struct {
  lat_box *items;
  size_t count;
} box_list;

typedef struct {
  lat_moves *moves;
  const lat_sites *sites;
  int field;
  const lat_part *part;
  bool periodic_copies;
  lat_box block;
  int *lists; /* room for a component list for each axis */
} halo;

typedef struct {
  lat_box box;
  lat_components components; /* a count of 0: all */
  bool by_periodic_copy;
} ghosts;

static lat_status add_ghosts(const halo *h, const ghosts *wanted) {
  lat_move move = lat_box_move(h->field, h->sites, &wanted->box);
  move.as_float = h->part->as_float;
  move.by_periodic_copy = wanted->by_periodic_copy;
  for (int axis = 0; axis < h->sites->ndims; axis++)
    move.from.start[axis] += lat_axis_start(&h->sites->axes[axis], h->sites->axes[axis].coord);
  lat_need need = {h->sites, h->sites, wanted->components, h->part->parity, h->part};
  return lat_add_need(h->moves, &need, move);
}

/* Appends what of `box` is in none of the boxes from `first` to `end`. */
static lat_status add_uncovered(box_list *boxes, lat_box box, size_t first, size_t end) {
  for (; first < end; first++) {
    lat_box common = lat_box_intersection(&box, &boxes->items[first]), rest[2 * LAT_MAX_DIMS];
    if (lat_box_is_empty(&common)) continue;
    int count = lat_box_difference(box, &common, rest);
    for (int i = 0; i < count; i++) LAT_TRY(add_uncovered(boxes, rest[i], first + 1, end));
    return LAT_OK;
  }
  return LAT_APPEND(boxes, &box);
}

/* The part of a region that the stencil reaches from the block. */
static lat_status add_reached(const halo *h, ghosts need) {
  box_list boxes = {0};
  lat_status status = LAT_OK;
  for (int i = 0; i < h->part->offset_count && status == LAT_OK; i++) {
    lat_box shifted = h->block;
    for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
      shifted.start[axis] = h->part->offsets[i].along[axis];
    lat_box reached = lat_box_intersection(&shifted, &need.box);
    if (!lat_box_is_empty(&reached)) status = add_uncovered(&boxes, reached, 0, boxes.count);
  }
  for (size_t i = 0; i < boxes.count && status == LAT_OK; i++) {
    need.box = boxes.items[i];
    status = add_ghosts(h, &need);
  }
  free(boxes.items);
  return status;
}

/* Narrows `*set` to what `side` lists too. False if nothing is left. */
static bool keep_common(lat_components *set, lat_components side, int *room) {
  if (!side.count || !set->count) {
    if (side.count) *set = side;
    return true;
  }
  int count = 0;
  for (int i = 0, j = 0; i < set->count; i++) {
    while (j < side.count && side.list[j] < set->list[i]) j++;
    if (j < side.count && side.list[j] == set->list[i]) room[count++] = set->list[i];
  }
  *set = (lat_components){room, count};
  return count > 0;
}

/* `outward` is how many more axes may leave the block. */
static lat_status add_regions(const halo *h, const ghosts *need, int axis, int outward,
                              bool is_block) {
  const lat_part *part = h->part;
  /* Even the block itself has needs: the staggered points that it shares. */
  if (axis < 0)
    return part->offset_count && !is_block ? add_reached(h, *need) : add_ghosts(h, need);
  LAT_TRY(add_regions(h, need, axis - 1, outward, is_block));
  for (int high = 0; high < 2 && outward; high++) {
    ghosts region = *need;
    region.by_periodic_copy |=
        h->periodic_copies && lat_axis_copies_periodically(h->sites, part, axis);
    region.box.count[axis] = high ? part->depth_high[axis] : part->depth_low[axis];
    region.box.start[axis] = high ? h->block.count[axis] : -region.box.count[axis];
    if (region.box.count[axis] &&
        keep_common(&region.components,
                    high ? part->components_high[axis] : part->components_low[axis],
                    h->lists + (size_t)axis * (size_t)h->sites->components))
      LAT_TRY(add_regions(h, &region, axis - 1, outward - 1, false));
  }
  return LAT_OK;
}

lat_status lat_add_halo(lat_moves *moves, lat_periodic_copies *periodic_copies,
                        const lat_sites *sites, int field, lat_shape shape, const lat_part *part) {
  if (!lat_local_cells(sites)) return LAT_OK;
  halo h = {moves,
            sites,
            field,
            part,
            periodic_copies && shape == LAT_BOX,
            .lists = calloc((size_t)sites->components, LAT_MAX_DIMS * sizeof(int))};
  if (!h.lists) return LAT_OUT_OF_MEMORY("component lists");
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    h.block.count[axis] = lat_axis_held(&sites->axes[axis]);
  int outward = shape == LAT_STAR && !part->offset_count ? 1 : sites->ndims;
  lat_status status = add_regions(&h, &(ghosts){.box = h.block}, sites->ndims - 1, outward, true);
  free(h.lists);
  return status == LAT_OK && h.periodic_copies
             ? lat_add_periodic_copies(periodic_copies, field, sites, part)
             : status;
}
