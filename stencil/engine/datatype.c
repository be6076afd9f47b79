/* Boxes as MPI datatypes, for messages of at most INT_MAX bytes. */
#include "stencil/engine/legs.h"

#include <stdlib.h>

/* Replaces `*type`, which is `*length` of MPI_BYTE until it is first wrapped. */
static lat_status repeat(int count, MPI_Aint stride, int *length, MPI_Datatype *type) {
  if (count == 1) return LAT_OK;
  if (*type == MPI_BYTE && stride == *length) {
    *length *= count;
    return LAT_OK;
  }
  MPI_Datatype inner = *type;
  *type = MPI_BYTE;
  lat_status status = LAT_MPI(MPI_Type_create_hvector(count, *length, stride, inner, type));
  if (inner != MPI_BYTE) MPI_Type_free(&inner);
  *length = 1;
  return status;
}

static lat_status describe_box(const lat_move *move, const lat_array *array, bool to_side,
                               int *length, MPI_Aint *address, MPI_Datatype *type) {
  lat_view view = lat_array_view(&array->strides, 0, to_side ? &move->to : &move->from);
  MPI_Get_address(array->origin + view.offset, address);
  *length = (int)view.size;
  *type = MPI_BYTE;
  for (int i = 0; i < LAT_MOVE_AXES; i++)
    LAT_TRY(repeat((int)move->count[move->wire_order[i]], view.stride[move->wire_order[i]], length,
                   type));
  return LAT_OK;
}

lat_status lat_make_datatype(const lat_moves *moves, const lat_array arrays[], bool to_side,
                             MPI_Datatype *type) {
  int *lengths = calloc(moves->count, sizeof *lengths);
  MPI_Aint *addresses = calloc(moves->count, sizeof *addresses);
  MPI_Datatype *boxes = calloc(moves->count, sizeof(MPI_Datatype));
  lat_status status = lengths && addresses && boxes ? LAT_OK : LAT_OUT_OF_MEMORY("a datatype");
  size_t made = 0;
  for (; status == LAT_OK && made < moves->count; made++)
    status = describe_box(&moves->items[made], &arrays[moves->items[made].field], to_side,
                          &lengths[made], &addresses[made], &boxes[made]);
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
