#include "lattice/sparse/sparse.h"

#include "lattice/context/context.h"
#include "lattice/core/large_count.h"
#include "lattice/core/list.h"

static void note(lat_sparse *sparse, lat_status status) {
  lat_keep_failure(&sparse->status, status);
}

static lat_status send_parcel(lat_sparse *sparse, const lat_parcel *parcel) {
  MPI_Request *request = &sparse->sends[sparse->send_count++];
  *request = MPI_REQUEST_NULL;
  lat_large_count large;
  LAT_TRY(lat_large_count_make(parcel->bytes, &large));
  lat_status status = LAT_MPI(MPI_Issend(parcel->data, large.count, large.type, parcel->rank,
                                         sparse->tag, sparse->context->comm, request));
  lat_large_count_release(&large);
  return status;
}

void lat_sparse_begin(lat_sparse *sparse, lat_grid *grid, lat_sparse_context *context,
                      const lat_parcel *parcels, size_t count) {
  *sparse = (lat_sparse){.grid = grid,
                         .context = context,
                         .tag = context->tag + (int)(context->exchanges++ % 2),
                         .sends = malloc((count + 1) * sizeof(MPI_Request)),
                         .barrier = MPI_REQUEST_NULL};
  if (!sparse->sends) sparse->status = LAT_OUT_OF_MEMORY("the sends of a sparse exchange");
  for (size_t i = 0; i < count && sparse->status == LAT_OK; i++)
    sparse->status = send_parcel(sparse, &parcels[i]);
}

/* Discards a message for which there is no memory, so that its sender can finish. It is received,
 * truncated, by a datatype with a gap: Open MPI's ob1 layer would overrun a contiguous buffer. */
static void drop_parcel(const lat_sparse *sparse, int source) {
  char nowhere[3];
  MPI_Datatype gapped = MPI_DATATYPE_NULL;
  if (MPI_Type_create_hvector(2, 1, 2, MPI_BYTE, &gapped)) return;
  if (!MPI_Type_commit(&gapped))
    MPI_Recv(nowhere, 1, gapped, source, sparse->tag, sparse->context->comm, MPI_STATUS_IGNORE);
  MPI_Type_free(&gapped);
}

static lat_status receive_parcel(lat_sparse *sparse, const MPI_Status *probed, lat_parcel *parcel) {
  size_t bytes = lat_status_bytes(probed);
  *parcel = (lat_parcel){probed->MPI_SOURCE, bytes, malloc(bytes ? bytes : 1)};
  lat_large_count large = {0, MPI_BYTE};
  lat_status status =
      parcel->data ? lat_large_count_make(bytes, &large) : LAT_OUT_OF_MEMORY("a message");
  if (status == LAT_OK)
    status = LAT_MPI(MPI_Recv(parcel->data, large.count, large.type, parcel->rank, sparse->tag,
                              sparse->context->comm, MPI_STATUS_IGNORE));
  else
    drop_parcel(sparse, parcel->rank);
  lat_large_count_release(&large);
  if (status != LAT_OK) free(parcel->data);
  return status;
}

static void enter_barrier(lat_sparse *sparse) {
  if (sparse->context->arrivals)
    lat_signal_fetch_add(sparse->context->arrivals, 1);
  else
    note(sparse, LAT_MPI(MPI_Ibarrier(sparse->context->comm, &sparse->barrier)));
  sparse->in_barrier = true;
}

static bool has_ended(lat_sparse *sparse) {
  const lat_sparse_context *context = sparse->context;
  for (; sparse->sends_done < sparse->send_count; sparse->sends_done++)
    if (!lat_mpi_is_done(&sparse->sends[sparse->sends_done], &sparse->status)) return false;
  if (!sparse->in_barrier) enter_barrier(sparse);
  if (!context->arrivals) return lat_mpi_is_done(&sparse->barrier, &sparse->status);
  return lat_signal_get(context->arrivals) >= context->exchanges * (uint64_t)sparse->grid->size;
}

bool lat_sparse_next(lat_sparse *sparse, lat_parcel *parcel) {
  for (lat_waiter waiter = {.pace = &sparse->grid->pace};; lat_relax_after_progress(&waiter)) {
    int found = 0;
    MPI_Status probed;
    note(sparse,
         LAT_MPI(MPI_Iprobe(MPI_ANY_SOURCE, sparse->tag, sparse->context->comm, &found, &probed)));
    if (found) {
      lat_status status = receive_parcel(sparse, &probed, parcel);
      if (status == LAT_OK) return true;
      note(sparse, status);
    } else if (has_ended(sparse)) {
      free(sparse->sends);
      sparse->sends = NULL;
      return false;
    }
  }
}

typedef struct {
  lat_parcel parcel;
  size_t arrival;
} numbered_parcel;

static int by_sender(const void *left, const void *right) {
  const numbered_parcel *a = left, *b = right;
  if (a->parcel.rank != b->parcel.rank) return a->parcel.rank < b->parcel.rank ? -1 : 1;
  return a->arrival < b->arrival ? -1 : 1;
}

static lat_status sort_by_sender(lat_parcels *parcels) {
  if (parcels->count < 2) return LAT_OK;
  numbered_parcel *numbered = calloc(parcels->count, sizeof *numbered);
  if (!numbered) return LAT_OUT_OF_MEMORY("sorting messages");
  for (size_t i = 0; i < parcels->count; i++) numbered[i] = (numbered_parcel){parcels->items[i], i};
  qsort(numbered, parcels->count, sizeof *numbered, by_sender);
  for (size_t i = 0; i < parcels->count; i++) parcels->items[i] = numbered[i].parcel;
  free(numbered);
  return LAT_OK;
}

lat_status lat_sparse_collect(lat_sparse *sparse, lat_parcels *received) {
  *received = (lat_parcels){0};
  for (lat_parcel parcel; lat_sparse_next(sparse, &parcel);) {
    lat_status status = LAT_APPEND(received, &parcel);
    if (status != LAT_OK) free(parcel.data);
    note(sparse, status);
  }
  LAT_TRY(sparse->status);
  return sort_by_sender(received);
}

void lat_parcels_release(lat_parcels *parcels) {
  for (size_t i = 0; i < parcels->count; i++) free(parcels->items[i].data);
  free(parcels->items);
  *parcels = (lat_parcels){0};
}

lat_status lat_sparse_exchange(lat_grid *grid, const lat_parcel *parcels, size_t count,
                               lat_parcels *received) {
  lat_sparse sparse;
  lat_sparse_context context = {lat_control(grid), LAT_TAG_SETUP,
                                .exchanges = grid->setup_exchanges++};
  lat_sparse_begin(&sparse, grid, &context, parcels, count);
  return lat_sparse_collect(&sparse, received);
}
