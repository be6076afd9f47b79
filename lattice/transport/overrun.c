#include "lattice/transport/overrun.h"

#include <stdlib.h>

enum { KEPT_IN_A_BUCKET = 8 };

struct lat_guard {
  lat_guard *next;
  const void *data;
  size_t bytes;
  MPI_Datatype type;
  size_t sends; /* in flight. They all send the same bytes, since the buffer may not change */
  char last;
};

void lat_guards_open(lat_guards *guards, MPI_Comm comm, int rank) {
  *guards = (lat_guards){0};
#ifdef OPEN_MPI
  enum { BYTES = 8192 }; /* past the size that ob1 sends to itself eagerly */
  char sent[BYTES] = {[BYTES - 1] = 1}, received[BYTES] = {0};
  /* Not MPI_Sendrecv: once that has been truncated, Open MPI never frees the communicator. */
  MPI_Request send = MPI_REQUEST_NULL;
  int code = MPI_Isend(sent, BYTES, MPI_BYTE, rank, 0, comm, &send);
  if (!code) code = MPI_Recv(received, BYTES / 2, MPI_BYTE, rank, 0, comm, MPI_STATUS_IGNORE);
  MPI_Wait(&send, MPI_STATUS_IGNORE);
  guards->is_ob1 = received[BYTES - 1] || !lat_error_is(code, MPI_ERR_TRUNCATE);
#else
  (void)comm, (void)rank;
#endif
}

static void discard(lat_guard **link) {
  lat_guard *guard = *link;
  *link = guard->next;
  if (guard->type != MPI_DATATYPE_NULL) MPI_Type_free(&guard->type);
  free(guard);
}

void lat_guards_close(lat_guards *guards) {
  for (int i = 0; i < LAT_GUARD_BUCKETS; i++)
    while (guards->buckets[i]) discard(&guards->buckets[i]);
}

static lat_status make_type(lat_guard *guard) {
  lat_large_count body;
  LAT_TRY(lat_large_count_make(guard->bytes - 1, &body));
  MPI_Datatype parts[2] = {body.type, MPI_BYTE};
  int counts[2] = {body.count, 1};
  MPI_Aint offsets[2] = {0, (MPI_Aint)((uintptr_t)&guard->last - (uintptr_t)guard->data)};
  lat_status status = LAT_MPI(MPI_Type_create_struct(2, counts, offsets, parts, &guard->type));
  lat_large_count_release(&body);
  return status == LAT_OK ? LAT_MPI(MPI_Type_commit(&guard->type)) : status;
}

/* A bucket lists its newest guards first. When it is full, the oldest idle ones are freed. */
static lat_status add(lat_guard **bucket, const void *data, size_t bytes) {
  int kept = 0;
  for (lat_guard **link = bucket; *link;)
    if (!(*link)->sends && ++kept >= KEPT_IN_A_BUCKET)
      discard(link);
    else
      link = &(*link)->next;
  lat_guard *guard = malloc(sizeof *guard);
  if (!guard) return LAT_OUT_OF_MEMORY("a datatype");
  *guard = (lat_guard){.next = *bucket, .data = data, .bytes = bytes, .type = MPI_DATATYPE_NULL};
  *bucket = guard;
  lat_status status = make_type(guard);
  if (status != LAT_OK) discard(bucket);
  return status;
}

lat_status lat_guard_take(lat_guards *guards, const void *data, size_t bytes, lat_guard **guard,
                          MPI_Datatype *type) {
  uint64_t hash = ((uintptr_t)data + bytes) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
  lat_guard **bucket = &guards->buckets[hash % LAT_GUARD_BUCKETS], *found = *bucket;
  while (found && (found->data != data || found->bytes != bytes)) found = found->next;
  if (!found) {
    LAT_TRY(add(bucket, data, bytes));
    found = *bucket;
  }
  found->last = ((const char *)data)[bytes - 1];
  found->sends++;
  *guard = found;
  *type = found->type;
  return LAT_OK;
}

void lat_guard_release(lat_guard *guard) {
  if (guard) guard->sends--;
}
