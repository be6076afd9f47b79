#include "lattice/core/large_count.h"

#include <stdlib.h>

#define BLOCK_BYTES ((size_t)1 << 30)

/* `*type` is set only on success. */
lat_status lat_make_long_type(size_t bytes, MPI_Datatype *type) {
  LAT_TRY(lat_multiply_sizes(1, bytes, "a message", &bytes));
  MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_BYTE}, made = MPI_DATATYPE_NULL;
  int counts[2] = {(int)(bytes / BLOCK_BYTES), (int)(bytes % BLOCK_BYTES)};
  MPI_Aint offsets[2] = {0, (MPI_Aint)(bytes - bytes % BLOCK_BYTES)};
  LAT_TRY(LAT_MPI(MPI_Type_contiguous((int)BLOCK_BYTES, MPI_BYTE, &parts[0])));
  lat_status status = LAT_MPI(MPI_Type_create_struct(2, counts, offsets, parts, &made));
  MPI_Type_free(&parts[0]);
  if (status == LAT_OK) status = LAT_MPI(MPI_Type_commit(&made));
  if (status == LAT_OK)
    *type = made;
  else if (made != MPI_DATATYPE_NULL)
    MPI_Type_free(&made);
  return status;
}

/* Open MPI takes a stride of -1 to mean the block's extent, so the two are then made the same. */
lat_status lat_make_vector(int count, lat_large_count block, MPI_Aint stride, MPI_Datatype *type) {
  if (stride == -1) LAT_TRY(LAT_MPI(MPI_Type_create_resized(block.type, 0, -1, &block.type)));
  lat_status status =
      LAT_MPI(MPI_Type_create_hvector(count, block.count, stride, block.type, type));
  if (stride == -1) MPI_Type_free(&block.type);
  return status;
}

lat_status lat_bcast_bytes(void *data, size_t bytes, int root, MPI_Comm comm) {
  lat_large_count large;
  LAT_TRY(lat_large_count_make(bytes, &large));
  lat_status status = LAT_MPI(MPI_Bcast(data, large.count, large.type, root, comm));
  lat_large_count_release(&large);
  return status;
}

lat_status lat_wait_for_mpi(MPI_Request *requests, int count, lat_waiter *waiter) {
  lat_status status = LAT_OK;
  for (int i = 0; i < count; i++)
    while (!lat_mpi_is_done(&requests[i], &status)) lat_relax_after_progress(waiter);
  return status;
}

static lat_status drop(const MPI_Status *probed, MPI_Comm comm, lat_waiter *waiter) {
  size_t bytes = lat_status_bytes(probed);
  void *scratch = malloc(bytes + 1);
  if (!scratch) return LAT_OUT_OF_MEMORY("a message that nobody received");
  MPI_Request request = MPI_REQUEST_NULL;
  lat_status status =
      lat_irecv_bytes(scratch, bytes, probed->MPI_SOURCE, probed->MPI_TAG, comm, &request);
  if (status == LAT_OK) status = lat_wait_for_mpi(&request, 1, waiter);
  free(scratch);
  return status;
}

lat_status lat_drop_messages(MPI_Comm comm, lat_pace *pace, int64_t *unreceived) {
  for (;; --*unreceived) {
    int found = 0;
    MPI_Status probed;
    LAT_TRY(LAT_MPI(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &probed)));
    if (!found) return LAT_OK;
    LAT_TRY(drop(&probed, comm, &(lat_waiter){.pace = pace}));
  }
}
