#include "lattice/collective/internode.h"

#include "lattice/core/large_count.h"

static lat_collectives *boxes_of(const lat_mpi_group *group) {
  return group->team->grid->collectives;
}

static void swap_boxes(lat_collectives *boxes) {
  lat_signed_message *inbox = boxes->inbox;
  boxes->inbox = boxes->outbox;
  boxes->outbox = inbox;
}

/* Sends `bytes` of the outbox, and receives into the inbox. A negative rank is none. */
static bool trade(lat_signed_steps *steps, size_t bytes, int dest, int source) {
  if (steps->status == LAT_ERR_MISMATCH) return false; /* MPI may still be reading the outbox */
  lat_sign(steps, boxes_of(steps->group)->outbox, bytes);
  bool has_come = lat_signed_trade(steps, bytes, dest, source);
  lat_signed_end_sends(steps);
  return has_come && steps->status != LAT_ERR_MISMATCH;
}

/* Data that spreads to all ranks by recursive doubling. A rank keeps its partial result in its
 * outbox, and `holds` says whether it has one yet. */
typedef struct {
  size_t count, bytes;
  const lat_reducer *reducer; /* NULL where only one rank starts with data */
  bool holds;
} spreading;

/* Both ranks combine in the same order, and so get the same bits. */
static void merge_with(lat_signed_steps *steps, spreading *data, int peer) {
  lat_collectives *boxes = boxes_of(steps->group);
  if (!trade(steps, data->holds ? data->bytes : 0, peer, peer) || !boxes->inbox->has_data) return;
  bool is_lower = steps->group->rank < peer;
  if (is_lower || !data->holds) swap_boxes(boxes);
  char *upper = lat_signed_data(boxes->outbox);
  if (data->holds && data->reducer)
    lat_reducer_apply(data->reducer, upper, upper, lat_signed_data(boxes->inbox), data->count);
  data->holds = true;
}

/* Recursive doubling. */
static lat_status spread(lat_mpi_group *group, void *values, spreading data) {
  lat_collectives *boxes = boxes_of(group);
  lat_signed_steps steps = {group, .sends = &(lat_signed_send_state){0}};
  lat_hypercube cube = lat_hypercube_of(group);
  if (data.holds && data.bytes) memcpy(lat_signed_data(boxes->outbox), values, data.bytes);
  if (cube.partner >= 0) merge_with(&steps, &data, cube.partner);
  for (int bit = 1; cube.position >= 0 && bit < cube.size; bit *= 2)
    merge_with(&steps, &data, lat_hypercube_neighbour(cube, bit));
  if (cube.position >= 0)
    trade(&steps, data.bytes, cube.partner, -1);
  else if (trade(&steps, 0, -1, cube.partner))
    swap_boxes(boxes);
  if (values && data.bytes && steps.status != LAT_ERR_MISMATCH)
    memcpy(values, lat_signed_data(boxes->outbox), data.bytes);
  return steps.status;
}

lat_status lat_internode_compare(lat_mpi_group *group) {
  return spread(group, NULL, (spreading){0});
}

lat_status lat_reduce_by_mpi(lat_grid *grid, MPI_Comm comm, char *values, size_t count,
                             const lat_reducer *reducer) {
  MPI_Datatype mpi_type = MPI_DATATYPE_NULL;
  MPI_Op mpi_op = MPI_OP_NULL;
  LAT_TRY(lat_mpi_reduction(&grid->mpi_ops, reducer, &mpi_type, &mpi_op));
  size_t size = reducer->size;
  size_t most = count * size <= LAT_MPI_CHUNK_BYTES ? count : (LAT_MPI_CHUNK_BYTES - 1) / size + 1;
  for (size_t done = 0; done < count; done += most)
    LAT_TRY(LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, values + done * size,
                                  (int)lat_min_size(most, count - done), mpi_type, mpi_op, comm)));
  return LAT_OK;
}

lat_status lat_internode_reduce(lat_mpi_group *group, char *values, size_t count,
                                const lat_reducer *reducer) {
  size_t bytes = count * reducer->size;
  if (bytes <= lat_most_signed_bytes(group->team->grid))
    return spread(group, values, (spreading){count, bytes, reducer, true});
  LAT_RETURN_UNLESS_MISMATCHED(
      lat_internode_compare(group),
      lat_reduce_by_mpi(group->team->grid, group->comm, values, count, reducer));
}

/* A broadcast from rank 0 on a binomial tree. Its edges join ranks that are also partners in
 * recursive doubling, so a rank that chose `spread` instead is detected. */
static lat_status spread_from_first(lat_mpi_group *group, void *data, size_t bytes) {
  lat_collectives *boxes = boxes_of(group);
  lat_signed_send_state sends[LAT_MOST_SIGNED_SENDS];
  lat_signed_steps steps = {group, .sends = sends};
  lat_hypercube cube = lat_hypercube_of(group);
  int span = cube.position < 0 ? 0 : cube.position ? cube.position & -cube.position : cube.size;
  if (group->rank == 0)
    memcpy(lat_signed_data(boxes->outbox), data, bytes);
  else if (lat_signed_trade(&steps, 0, -1,
                            span ? lat_hypercube_neighbour(cube, span) : cube.partner))
    swap_boxes(boxes);
  lat_sign(&steps, boxes->outbox, bytes);
  for (int bit = span / 2; bit; bit /= 2)
    lat_signed_trade(&steps, bytes, lat_hypercube_neighbour(cube, bit), -1);
  if (span && cube.partner >= 0) lat_signed_trade(&steps, bytes, cube.partner, -1);
  if (group->rank && steps.status == LAT_OK) memcpy(data, lat_signed_data(boxes->outbox), bytes);
  lat_signed_end_sends(&steps);
  return steps.status;
}

/* For another root, the pattern of messages must not depend on the root. If ranks disagreed on it
 * and built different trees, two of them could wait for each other for ever. */
lat_status lat_internode_broadcast(lat_mpi_group *group, void *data, size_t bytes, bool holds,
                                   bool from_first) {
  if (bytes <= lat_most_signed_bytes(group->team->grid))
    return from_first ? spread_from_first(group, data, bytes)
                      : spread(group, data, (spreading){.bytes = bytes, .holds = holds});
  int root = group->rank;
  LAT_RETURN_UNLESS_MISMATCHED(
      spread(group, &root, (spreading){.bytes = sizeof root, .holds = holds}),
      lat_bcast_bytes(data, bytes, root, group->comm));
}

/* The outbox holds the total of the ranks from `distance` below this one, up to this one. */
static lat_status scan_signed(lat_mpi_group *group, char *values, size_t count,
                              const lat_reducer *reducer, bool inclusive) {
  lat_signed_steps steps = {group, .sends = &(lat_signed_send_state){0}};
  size_t bytes = count ? count * reducer->size : 0;
  char *total = lat_signed_data(boxes_of(group)->outbox);
  const char *lower = lat_signed_data(boxes_of(group)->inbox);
  if (bytes && group->rank + 1 < group->size) memcpy(total, values, bytes);
  for (int64_t distance = 1; distance < group->size; distance *= 2) {
    int dest = group->rank + distance < group->size ? (int)(group->rank + distance) : -1;
    if (!trade(&steps, bytes, dest, (int)(group->rank - distance)) || !bytes) continue;
    if (group->rank + 2 * distance < group->size)
      reducer->combiner->combine(total, lower, total, count);
    if (inclusive || distance > 1)
      reducer->combiner->combine(values, lower, values, count);
    else
      memcpy(values, lower, bytes);
  }
  return steps.status;
}

/* MPI's scan hands the whole vector from rank to rank, and allocates a copy of it. In pieces, the
 * ranks work at the same time, and malloc can reuse the copy's pages. */
#define SCAN_PIECE_BYTES LAT_ROUGHLY((size_t)4 << 20)

static lat_status scan_by_mpi(const lat_mpi_group *group, char *values, size_t count,
                              const lat_reducer *reducer, bool inclusive) {
  MPI_Datatype mpi_type = MPI_DATATYPE_NULL;
  MPI_Op mpi_op = MPI_OP_NULL;
  LAT_TRY(lat_mpi_reduction(&group->team->grid->mpi_ops, reducer, &mpi_type, &mpi_op));
  size_t chunk = SCAN_PIECE_BYTES / reducer->size;
  MPI_Comm comm = group->comm;
  for (size_t done = 0; done < count; done += chunk) {
    char *piece = values + done * reducer->size;
    int n = (int)lat_min_size(chunk, count - done);
    LAT_TRY(inclusive ? LAT_MPI(MPI_Scan(MPI_IN_PLACE, piece, n, mpi_type, mpi_op, comm))
                      : LAT_MPI(MPI_Exscan(MPI_IN_PLACE, piece, n, mpi_type, mpi_op, comm)));
  }
  return LAT_OK;
}

/* Before a long scan. It first takes the steps of a short one, so as to meet any rank that was
 * given a small count. */
static lat_status compare_scans(lat_mpi_group *group) {
  LAT_RETURN_UNLESS_MISMATCHED(scan_signed(group, NULL, 0, NULL, true),
                               lat_internode_compare(group));
}

lat_status lat_internode_scan(lat_mpi_group *group, char *values, size_t count,
                              const lat_reducer *reducer, bool inclusive) {
  if (!count || count * reducer->size <= lat_most_signed_bytes(group->team->grid))
    return scan_signed(group, values, count, reducer, inclusive);
  LAT_RETURN_UNLESS_MISMATCHED(compare_scans(group),
                               scan_by_mpi(group, values, count, reducer, inclusive));
}

lat_status lat_all_to_all_by_mpi(MPI_Comm comm, const void *in, void *out, size_t block_bytes) {
  lat_large_count large;
  LAT_TRY(lat_large_count_make(block_bytes, &large));
  lat_status status =
      LAT_MPI(MPI_Alltoall(in, large.count, large.type, out, large.count, large.type, comm));
  lat_large_count_release(&large);
  return status;
}

typedef struct {
  size_t offset, bytes;
} block;

static block block_of(int rank, size_t bytes, const int counts[], const int offsets[]) {
  return counts ? (block){(size_t)offsets[rank], (size_t)counts[rank]}
                : (block){(size_t)rank * bytes, bytes};
}

lat_status lat_internode_all_to_all(lat_mpi_group *group, const char *in, char *out,
                                    size_t most_bytes, const int counts[], const int offsets[]) {
  int size = group->size;
  if (size > LAT_MOST_SIGNED_SENDS ||
      most_bytes * (size_t)(size - 1) > lat_most_signed_bytes(group->team->grid))
    LAT_RETURN_UNLESS_MISMATCHED(
        lat_internode_compare(group),
        counts ? LAT_MPI(MPI_Alltoallv(in, counts, offsets, MPI_BYTE, out, counts, offsets,
                                       MPI_BYTE, group->comm))
               : lat_all_to_all_by_mpi(group->comm, in, out, most_bytes));

  lat_signed_send_state sends[LAT_MOST_SIGNED_SENDS];
  lat_signed_steps steps = {group, .sends = sends};
  lat_signed_message *message = boxes_of(group)->outbox;
  for (int away = 1; away < size; away++) {
    int dest = (group->rank + away) % size;
    block sent = block_of(dest, most_bytes, counts, offsets);
    memcpy(lat_signed_data(message), in + sent.offset, sent.bytes);
    lat_sign(&steps, message, sent.bytes);
    lat_signed_send(&steps, message, sent.bytes, dest);
    message += 1 + (sent.bytes + sizeof *message - 1) / sizeof *message;
  }
  block own = block_of(group->rank, most_bytes, counts, offsets);
  memcpy(out + own.offset, in + own.offset, own.bytes);
  for (int away = 1; away < size; away++) {
    int source = (group->rank - away + size) % size;
    block received = block_of(source, most_bytes, counts, offsets);
    if (lat_signed_trade(&steps, 0, -1, source))
      memcpy(out + received.offset, lat_signed_data(boxes_of(group)->inbox), received.bytes);
  }
  lat_signed_end_sends(&steps);
  return steps.status;
}
