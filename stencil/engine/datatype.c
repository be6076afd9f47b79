/* How MPI carries a pack list: in which sections, and by which datatypes. */
#include "lattice/core/large_count.h"
#include "stencil/engine/compile.h"

#include <stdlib.h>

/* MPI packs a datatype while it sends, which may beat packing first. That is tried only for runs
 * and messages of at least these sizes. */
#define LEAST_TYPED_RUN LAT_ROUGHLY((size_t)32)
#define LEAST_TYPED_BYTES                                                                          \
  LAT_ROUGHLY((size_t)16 << 10) /* or less, if each run is as long as a section */

/* Replaces `*type` by `count` repeats of it at `stride`. While the data is contiguous, the type
 * stays MPI_BYTE and `*length` counts its bytes. */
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

/* Describes to MPI the `to` or the `from` boxes of some moves, in the order of the message. They
 * have at most INT_MAX bytes. Displacements count from the origin of the first move's array. A
 * contiguous face gets no datatype, since UCX does not use zero copy for one with a
 * displacement. */
static lat_status make_datatype(const lat_moves *moves, const lat_array arrays[], bool to_side,
                                lat_section *section) {
  int *lengths = calloc(moves->count, sizeof *lengths);
  MPI_Aint *addresses = calloc(moves->count, sizeof *addresses);
  MPI_Datatype *boxes = calloc(moves->count, sizeof(MPI_Datatype));
  lat_status status = lengths && addresses && boxes ? LAT_OK : LAT_OUT_OF_MEMORY("a datatype");
  size_t made = 0;
  for (; status == LAT_OK && made < moves->count; made++)
    status = describe_box(&moves->items[made], &arrays[moves->items[made].field],
                          arrays[moves->items[0].field].origin, to_side, &lengths[made],
                          &addresses[made], &boxes[made]);
  if (status == LAT_OK && made == 1 && boxes[0] == MPI_BYTE) {
    section->offset = addresses[0];
  } else if (status == LAT_OK) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    status = LAT_MPI(MPI_Type_create_struct((int)made, lengths, addresses, boxes, &type));
    if (status == LAT_OK) section->type = type;
    if (status == LAT_OK) status = LAT_MPI(MPI_Type_commit(&section->type));
  }
  for (size_t i = 0; i < made; i++)
    if (boxes[i] != MPI_BYTE) MPI_Type_free(&boxes[i]);
  free(lengths);
  free(addresses);
  free(boxes);
  return status;
}

/* Makes sections of at least `least` bytes. The cuts depend only on the moves, so both ends
 * agree. */
static lat_status cut_into_sections(const lat_plan_desc *desc, const lat_moves *moves, bool to_side,
                                    size_t least, int cut, lat_pack_list *list) {
  size_t bytes = lat_list_bytes(list);
  lat_section_traits *traits = &list->sections[cut];
  lat_section *sections = list->payload.sections[cut].items =
      calloc(bytes / least, sizeof *sections);
  if (!sections) return LAT_OUT_OF_MEMORY("a plan");
  for (size_t first = 0, end = 0, start = 0, offset = 0; end < moves->count;) {
    const lat_move *move = &moves->items[end++];
    lat_wire_view(move, lat_wire_type(desc, move), &offset);
    if ((offset - start < least || bytes - offset < least) && end < moves->count) continue;
    lat_moves own = {&moves->items[first], end - first};
    lat_section *section = &sections[traits->count++];
    *section = (lat_section){offset - start, MPI_BYTE,
                             &(to_side ? list->plan->to : list->plan->from)[own.items[0].field], 0};
    traits->spans_arrays |= own.items[0].field != move->field;
    if (list->typed)
      LAT_TRY(make_datatype(&own, to_side ? desc->to : desc->from, to_side, section));
    traits->has_gaps |= section->type != MPI_BYTE;
    first = end;
    start = offset;
  }
  return LAT_OK;
}

/* MPI can send one contiguous face without a copy, but not two in one message. So a message is
 * described twice: as sections that are sent separately, and as a whole. */
static lat_status compile_sections(const lat_plan_desc *desc, const lat_moves *moves, bool to_side,
                                   lat_pack_list *list) {
  size_t bytes = lat_list_bytes(list), least = (bytes + LAT_MOST_SECTIONS - 1) / LAT_MOST_SECTIONS;
  if (least < LAT_LEAST_SECTION_BYTES) least = LAT_LEAST_SECTION_BYTES;
  if (desc->grid->observer.checking || bytes < 2 * LAT_LEAST_SECTION_BYTES) return LAT_OK;
  size_t least_run = bytes < LEAST_TYPED_BYTES ? LAT_LEAST_SECTION_BYTES : LEAST_TYPED_RUN;
  /* A datatype knows nothing of the gaps that align fields of different types on the wire. */
  list->typed = bytes <= INT_MAX && lat_are_plain(&list->copies, bytes, least_run) &&
                lat_copied_bytes(&list->copies) == bytes;
  LAT_TRY(cut_into_sections(desc, moves, to_side, least, 0, list));
  return cut_into_sections(desc, moves, to_side, bytes, 1, list);
}

lat_status lat_compile_sections(const lat_plan_desc *desc, const lat_peer_moves *moves,
                                lat_plan_peer *peer) {
  LAT_TRY(compile_sections(desc, &moves->asked, false, &peer->out[LAT_FORWARD]));
  return compile_sections(desc, &moves->needed, true, &peer->in[LAT_FORWARD]);
}
