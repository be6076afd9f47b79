/* How MPI carries a pack list: in which sections, and by which datatypes. */
#include "lattice/core/large_count.h"
#include "stencil/engine/compile.h"

#include <stdlib.h>

/* Where MPI, which packs as it sends, may beat packing first. */
#define LEAST_TYPED_BYTES ((size_t)4 << 10)
#define LEAST_TYPED_RUN ((size_t)32)

/* MPI sends a contiguous face with no copy, but not two of them in one message. Smaller faces are
 * usually best merged, unless that takes them past the network's eager limit. */
#define LEAST_USUAL_SECTION_BYTES ((size_t)128 << 10)
#define LEAST_SPLIT_BYTES ((size_t)2 << 10)

/* Replaces `*type`, which is `*length` of MPI_BYTE until it is first wrapped. */
static lat_status repeat(int count, MPI_Aint stride, int *length, MPI_Datatype *type) {
  if (count == 1) return LAT_OK;
  if (*type == MPI_BYTE && stride == *length) {
    *length *= count;
    return LAT_OK;
  }
  MPI_Datatype inner = *type;
  *type = MPI_BYTE;
  lat_status status = lat_make_vector(count, (lat_large_count){*length, inner}, stride, type);
  if (inner != MPI_BYTE) MPI_Type_free(&inner);
  *length = 1;
  return status;
}

static lat_status describe_box(const lat_move *move, const lat_array *array, const char *origin,
                               bool to_side, int *length, MPI_Aint *address, MPI_Datatype *type) {
  lat_view view = lat_array_view(&array->strides, 0, to_side ? &move->to : &move->from);
  *address = (MPI_Aint)((uintptr_t)array->origin - (uintptr_t)origin) + view.offset;
  *length = (int)lat_element_bytes(view.type);
  *type = MPI_BYTE;
  for (int i = 0; i < LAT_MOVE_AXES; i++)
    LAT_TRY(repeat((int)move->count[move->wire_order[i]], view.stride[move->wire_order[i]], length,
                   type));
  return LAT_OK;
}

/* For the `to` or the `from` boxes of some moves, of at most INT_MAX bytes, in the wire's order. It
 * counts from the origin of the first move's array. */
static lat_status make_datatype(const lat_moves *moves, const lat_array arrays[], bool to_side,
                                MPI_Datatype *type) {
  int *lengths = calloc(moves->count, sizeof *lengths);
  MPI_Aint *addresses = calloc(moves->count, sizeof *addresses);
  MPI_Datatype *boxes = calloc(moves->count, sizeof(MPI_Datatype));
  lat_status status = lengths && addresses && boxes ? LAT_OK : LAT_OUT_OF_MEMORY("a datatype");
  size_t made = 0;
  for (; status == LAT_OK && made < moves->count; made++)
    status = describe_box(&moves->items[made], &arrays[moves->items[made].field],
                          arrays[moves->items[0].field].origin, to_side, &lengths[made],
                          &addresses[made], &boxes[made]);
  if (status == LAT_OK)
    status = LAT_MPI(MPI_Type_create_struct((int)made, lengths, addresses, boxes, type));
  if (status == LAT_OK) status = LAT_MPI(MPI_Type_commit(type));
  for (size_t i = 0; i < made; i++)
    if (boxes[i] != MPI_BYTE) MPI_Type_free(&boxes[i]);
  free(lengths);
  free(addresses);
  free(boxes);
  return status;
}

/* Ends a section once it has `least` bytes. From the moves alone, so that both ends find the same.
 */
static lat_status compile_cut(const lat_plan_desc *desc, const lat_moves *moves, bool to_side,
                              size_t least, lat_pack_list *list, lat_cut *cut) {
  cut->sections = calloc(LAT_MOST_SECTIONS, sizeof *cut->sections);
  if (!cut->sections) return LAT_OUT_OF_MEMORY("a plan");
  for (size_t first = 0, end = 0, start = 0, offset = 0; end < moves->count;) {
    const lat_move *move = &moves->items[end++];
    lat_wire_view(move, lat_wire_type(desc, move), &offset);
    bool is_full = offset - start >= least && lat_list_bytes(list) - offset >= least;
    if (!is_full && end < moves->count) continue;
    lat_moves own = {&moves->items[first], end - first};
    lat_section *section = &cut->sections[cut->count++];
    *section = (lat_section){offset - start, MPI_DATATYPE_NULL,
                             &(to_side ? list->plan->to : list->plan->from)[own.items[0].field]};
    cut->spans_arrays |= own.items[0].field != move->field;
    if (list->typed)
      LAT_TRY(make_datatype(&own, to_side ? desc->to : desc->from, to_side, &section->type));
    first = end;
    start = offset;
  }
  return LAT_OK;
}

static lat_status compile_cuts(const lat_plan_desc *desc, const lat_moves *moves, bool to_side,
                               lat_pack_list *list) {
  size_t bytes = lat_list_bytes(list);
  if (desc->grid->observer.checking || bytes < LEAST_SPLIT_BYTES ||
      lat_duplex_fragments(&list->end->duplex, bytes))
    return LAT_OK;
  /* A datatype knows nothing of the gaps that align fields of different types on the wire. */
  list->typed = desc->threads <= 1 && bytes <= INT_MAX &&
                lat_are_plain(&list->copies, LEAST_TYPED_BYTES, LEAST_TYPED_RUN) &&
                lat_copied_bytes(&list->copies) == bytes;
  lat_cut *cuts = list->payload.cuts;
  LAT_TRY(compile_cut(desc, moves, to_side, bytes, list, &cuts[0]));
  LAT_TRY(compile_cut(desc, moves, to_side, 1 + (bytes - 1) / LAT_MOST_SECTIONS, list, &cuts[1]));
  if (bytes / (size_t)cuts[1].count < LEAST_USUAL_SECTION_BYTES) return LAT_OK;
  lat_cut merged = cuts[0];
  cuts[0] = cuts[1];
  cuts[1] = merged;
  return LAT_OK;
}

lat_status lat_compile_sections(const lat_plan_desc *desc, const lat_peer_moves *moves,
                                lat_plan_peer *peer) {
  LAT_TRY(compile_cuts(desc, &moves->asked, false, &peer->out[LAT_FORWARD]));
  return compile_cuts(desc, &moves->needed, true, &peer->in[LAT_FORWARD]);
}
