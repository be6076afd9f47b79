/* Turning a source view and a target view into loops that are as few and as long as possible. */
#include "stencil/engine/copy.h"

#include "lattice/core/cache.h"
#include "lattice/core/list.h"

enum {
  SHORT_RUN =
      LAT_ROUGHLY(256), /* bytes; opposite faces with shorter runs share cache lines or pages */
  TWIN_SEARCH = 32,     /* how many later copies to search for a twin */
  TILE_BYTES = LAT_ROUGHLY(128)
};

lat_view lat_array_view(const lat_strides *array, int base, const lat_position *place) {
  lat_view view = {.base = base, .type = array->type};
  for (int axis = 0; axis < LAT_MOVE_AXES; axis++) {
    int spacing = axis == 0 && array->halved ? 2 : 1;
    view.offset += lat_floor_divide(place->start[axis], spacing) * array->stride[axis];
    view.stride[axis] = place->step[axis] / spacing * array->stride[axis];
  }
  return view;
}

lat_view lat_wire_view(const lat_move *move, lat_type type, size_t *offset) {
  size_t size = lat_element_bytes(type);
  /* Align the offset, since a field of a smaller type may come before this one. */
  *offset = (*offset + size - 1) & ~(size - 1);
  lat_view view = {.type = type, .offset = (ptrdiff_t)*offset};
  for (int i = 0; i < LAT_MOVE_AXES; i++) {
    view.stride[move->wire_order[i]] = (ptrdiff_t)size;
    size *= (size_t)move->count[move->wire_order[i]];
  }
  *offset += size;
  return view;
}

static int by_destination_stride(const void *left, const void *right) {
  ptrdiff_t a = labs(((const lat_loop *)left)->to), b = labs(((const lat_loop *)right)->to);
  return (a > b) - (a < b);
}

static void fuse_loops(lat_copy *copy, const int64_t count[], const lat_view *to,
                       const lat_view *from) {
  lat_loop sorted[LAT_MOVE_AXES];
  size_t used = 0;
  for (int axis = 0; axis < LAT_MOVE_AXES; axis++)
    if (count[axis] > 1)
      sorted[used++] = (lat_loop){count[axis], to->stride[axis], from->stride[axis]};
  qsort(sorted, used, sizeof *sorted, by_destination_stride);

  size_t size = lat_element_bytes(to->type);
  lat_loop run = {1, (ptrdiff_t)size, (ptrdiff_t)lat_element_bytes(from->type)}, *last = &run;
  for (size_t i = 0; i < used; i++) {
    if (sorted[i].to == last->count * last->to && sorted[i].from == last->count * last->from)
      last->count *= sorted[i].count;
    else
      *(last = &copy->loops[copy->depth++]) = sorted[i];
  }
  copy->run = (size_t)run.count * size;
  copy->bytes = copy->run;
  for (int i = 0; i < copy->depth; i++) copy->bytes *= (size_t)copy->loops[i].count;
  for (int i = copy->depth; i < 2; i++) copy->loops[i] = (lat_loop){1, 0, 0};
}

/* If the copy is a transposition, gives the loop with the smallest source stride; otherwise 0. */
static int transposed_loop(const lat_copy *copy) {
  int finest = 0;
  for (int i = 1; i < copy->depth; i++)
    if (labs(copy->loops[i].from) < labs(copy->loops[finest].from)) finest = i;
  return 2 * copy->run <= TILE_BYTES && copy->action != LAT_ACTION_FILL ? finest : 0;
}

/* Cuts the innermost loop into strips, so that both sides use all of each cache line at once. */
static lat_status add_in_strips(lat_copies *copies, lat_copy copy, int finest) {
  lat_loop inner = copy.loops[0], second = copy.loops[1];
  copy.loops[1] = copy.loops[finest];
  copy.loops[finest] = second;
  int64_t width = TILE_BYTES / (int64_t)copy.run, strips = inner.count / width;
  size_t bytes_per_step = copy.bytes / (size_t)inner.count;
  if (inner.count % width) {
    lat_copy rest = copy;
    rest.loops[0].count = inner.count % width;
    rest.to_offset += strips * width * inner.to;
    rest.from_offset += strips * width * inner.from;
    rest.bytes = bytes_per_step * (size_t)rest.loops[0].count;
    LAT_TRY(LAT_APPEND(copies, &rest));
  }
  if (!strips) return LAT_OK;
  memmove(&copy.loops[3], &copy.loops[2], (size_t)(copy.depth++ - 2) * sizeof(lat_loop));
  copy.loops[0].count = width;
  copy.loops[2] = (lat_loop){strips, width * inner.to, width * inner.from};
  copy.bytes = bytes_per_step * (size_t)(strips * width);
  return LAT_APPEND(copies, &copy);
}

lat_status lat_add_copy(lat_copies *copies, const lat_move *move, const lat_view *to,
                        const lat_view *from, lat_action action, lat_affine rule) {
  lat_copy copy = {.to_base = to->base,
                   .from_base = from->base,
                   .to_offset = to->offset,
                   .from_offset = from->offset,
                   .action = action,
                   .type = to->type,
                   .rule = rule,
                   .move = move};
  fuse_loops(&copy, move->count, to, from);
  int finest = transposed_loop(&copy);
  return finest ? add_in_strips(copies, copy, finest) : LAT_APPEND(copies, &copy);
}

static bool are_twins(const lat_copy *a, const lat_copy *b) {
  return a->action == b->action && a->type == b->type && a->rule.scale == b->rule.scale &&
         a->rule.offset == b->rule.offset && b->bytes && a->run == b->run && a->depth == b->depth &&
         a->to_base == b->to_base && a->from_base == b->from_base && a->to_offset != b->to_offset &&
         memcmp(a->loops, b->loops, (size_t)a->depth * sizeof(lat_loop)) == 0;
}

/* Looks for a later copy of the same shape, such as the opposite face, and merges it into this one.
 * That twin is left with no bytes, and so is dropped. */
static void adopt_twin(lat_copy *copy, lat_copy *end) {
  if (copy->waits || copy->from_base == LAT_IN_PLACE || copy->run > SHORT_RUN) return;
  for (lat_copy *other = copy + 1; other < end && other <= copy + TWIN_SEARCH; other++) {
    if (!are_twins(copy, other)) continue;
    copy->to_twin = other->to_offset - copy->to_offset;
    copy->from_twin = other->from_offset - copy->from_offset;
    copy->bytes *= 2;
    other->bytes = 0;
    return;
  }
}

void lat_copies_finish(lat_copies *copies) {
  size_t kept = 0;
  for (size_t i = 0; i < copies->count; i++) {
    lat_copy *copy = &copies->items[i];
    if (!copy->bytes) continue;
    /* Two sums may write the same sites, and a rule that is applied in place must follow the copy
     * whose result it changes. */
    copy->waits = copy->action == LAT_ACTION_ACCUMULATE ||
                  (copy->from_base == LAT_IN_PLACE && copy->action != LAT_ACTION_FILL);
    adopt_twin(copy, copies->items + copies->count);
    copy->kernel =
        copy->action == LAT_ACTION_COPY ? lat_plain_kernel(copy) : lat_arithmetic_kernel(copy);
    copies->items[kept++] = *copy;
  }
  copies->count = kept;
}

static bool writes_in_order(const lat_copy *copy) {
  ptrdiff_t bytes = (ptrdiff_t)copy->run;
  for (int i = 0; i < copy->depth; bytes *= copy->loops[i++].count)
    if (copy->loops[i].to != bytes) return false;
  return !copy->to_twin;
}

void lat_buffer_short_runs(lat_copies *copies) {
  for (size_t i = 0; i < copies->count; i++) {
    lat_copy *copy = &copies->items[i];
    copy->buffered = copy->run < LAT_LEAST_STRING_COPY && lat_is_string_copy(copy->bytes) &&
                     writes_in_order(copy);
  }
}

size_t lat_copied_bytes(const lat_copies *copies) {
  size_t bytes = 0;
  for (size_t i = 0; i < copies->count; i++) bytes += copies->items[i].bytes;
  return bytes;
}

size_t lat_count_runs(const lat_copies *copies) {
  size_t runs = 0;
  for (size_t i = 0; i < copies->count; i++) runs += copies->items[i].bytes / copies->items[i].run;
  return runs;
}

bool lat_runs_reach(const lat_copies *copies, size_t bytes) {
  return lat_copied_bytes(copies) >= lat_count_runs(copies) * bytes;
}

size_t lat_sparse_span(const lat_copies *copies) {
  size_t span = 0;
  for (const lat_copy *copy = copies->items; copy < copies->items + copies->count; copy++) {
    ptrdiff_t stride = lat_max(copy->loops[0].to, copy->loops[0].from);
    if (copy->action == LAT_ACTION_COPY && lat_is_sparse(stride, copy->run))
      span += copy->bytes / copy->run / (copy->to_twin ? 2 : 1) * (size_t)stride;
  }
  return span;
}
