#include "stencil/io/tiles.h"

#include "lattice/context/context.h"
#include "stencil/geometry/boxes.h"

#include <stdlib.h>

/* A box that is cut into parts of one shape, the last along each axis perhaps shorter. */
typedef struct {
  int64_t shape[LAT_MAX_DIMS], parts[LAT_MAX_DIMS];
  int64_t count, sites; /* of the parts, and in a whole one */
} cutting;

/* Parts of as many grains as `most_sites` allows, and at least one. They grow along an axis only
 * once they span those below it, so parts of single sites are contiguous in the file. */
static cutting cut(const int64_t extent[], const int64_t grain[], int64_t most_sites) {
  cutting made = {.count = 1, .sites = 1};
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    made.sites *= made.shape[axis] = lat_min(grain[axis], extent[axis]);
  bool may_grow = true;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    int64_t grains = may_grow ? lat_max(most_sites / made.sites, 1) : 1;
    int64_t length = lat_min(grains * made.shape[axis], extent[axis]);
    made.sites = made.sites / made.shape[axis] * length;
    made.shape[axis] = length;
    made.count *= made.parts[axis] = (extent[axis] + length - 1) / length;
    may_grow &= length == extent[axis];
  }
  return made;
}

static lat_box part_of(const cutting *how, const lat_box *box, int64_t index) {
  lat_box part;
  for (int axis = 0; axis < LAT_MAX_DIMS; index /= how->parts[axis++]) {
    part.start[axis] = box->start[axis] + index % how->parts[axis] * how->shape[axis];
    part.count[axis] = how->shape[axis];
  }
  return lat_box_intersection(&part, box);
}

typedef struct {
  const lat_stored_field *field;
  lat_grid *grid;
  cutting tiles, pieces;
  int readers, reader; /* this rank's number among them, or -1 */
  char *arrived;       /* this rank's share of a piece */
  /* A reader's. */
  char *piece, *shares;
  MPI_Request *sends;
  lat_box *blocks; /* of all ranks */
} job;

/* Evenly spread, so that few share a node. The first is the boss. */
static int rank_of(const job *io, int reader) {
  return (int)((int64_t)reader * io->grid->size / io->readers);
}

static void plan(job *io, const lat_tiling *tiling, int64_t piece_bytes) {
  const lat_stored_field *field = io->field;
  int64_t single[LAT_MAX_DIMS];
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) single[axis] = 1;
  int64_t most = lat_min(piece_bytes / (int64_t)field->site_bytes, tiling->most_sites);
  /* The grains of one parity are no boxes, so there a tile only has about the size of one. */
  io->tiles = field->desc.parity == LAT_BOTH_PARITIES
                  ? cut(field->whole.count, tiling->grain, most)
                  : cut(field->whole.count, single, lat_max(most, 2 * tiling->grain[0]));
  io->pieces = cut(io->tiles.shape, single, most);
  io->readers = tiling->boss_alone ? 1 : (int)lat_min(io->tiles.count, io->grid->size);
  for (int reader = 0; reader < io->readers; reader++)
    if (rank_of(io, reader) == io->grid->rank) io->reader = reader;
}

static lat_status allocate(job *io) {
  size_t bytes = (size_t)io->pieces.sites * io->field->site_bytes, ranks = (size_t)io->grid->size;
  io->arrived = malloc(bytes);
  io->blocks = calloc(ranks, sizeof(lat_box));
  bool enough = io->arrived && io->blocks;
  if (enough && io->reader >= 0) {
    io->piece = calloc(1, bytes); /* zeroed: it is handed round even after a failed fetch */
    io->shares = malloc(bytes);
    io->sends = calloc(ranks, sizeof(MPI_Request));
    enough = io->piece && io->shares && io->sends;
  }
  return enough ? LAT_OK : LAT_OUT_OF_MEMORY("a file's buffers");
}

/* It is empty if the reader has none in this round. */
static lat_box piece_of(const job *io, int reader, int64_t round) {
  int64_t index = round / io->pieces.count * io->readers + reader;
  if (reader < 0 || index >= io->tiles.count) return (lat_box){0};
  lat_box tile = part_of(&io->tiles, &io->field->whole, index);
  return part_of(&io->pieces, &tile, round % io->pieces.count);
}

/* Synchronous sends, so that a reader cannot run ahead and fill the memory of the others. */
static lat_status send_shares(job *io, const lat_box *piece, int *sends) {
  lat_status status = LAT_OK;
  char *packed = io->shares;
  for (int rank = 0; rank < io->grid->size; rank++) {
    lat_box share = lat_box_intersection(piece, &io->blocks[rank]);
    size_t bytes = lat_stored_bytes(io->field, &share);
    if (!bytes) continue;
    lat_copy_share(io->field, LAT_FROM_FILE, &share, packed, piece, io->piece);
    MPI_Request *send = &io->sends[(*sends)++];
    *send = MPI_REQUEST_NULL;
    lat_keep_failure(&status, LAT_MPI(MPI_Issend(packed, (int)bytes, MPI_BYTE, rank, LAT_TAG_FILE,
                                                 lat_control(io->grid), send)));
    packed += bytes;
  }
  return status;
}

static lat_status receive_share(job *io, int reader, int64_t round) {
  lat_box piece = piece_of(io, reader, round);
  lat_box share = lat_box_intersection(&piece, &io->field->owned);
  size_t bytes = lat_stored_bytes(io->field, &share);
  if (!bytes) return LAT_OK;
  LAT_TRY(LAT_MPI(MPI_Recv(io->arrived, (int)bytes, MPI_BYTE, rank_of(io, reader), LAT_TAG_FILE,
                           lat_control(io->grid), MPI_STATUS_IGNORE)));
  lat_copy_owned(io->field, LAT_FROM_FILE, &share, io->arrived);
  return LAT_OK;
}

/* A reader that fails goes on sending, since the others wait for it. */
static lat_status run_rounds(job *io, lat_fetch *fetch, void *context) {
  LAT_TRY(
      lat_grid_agree(io->grid,
                     LAT_MPI(MPI_Allgather(&io->field->owned, sizeof(lat_box), MPI_BYTE, io->blocks,
                                           sizeof(lat_box), MPI_BYTE, lat_control(io->grid))),
                     NULL));
  lat_status status = LAT_OK;
  int64_t rounds = (io->tiles.count + io->readers - 1) / io->readers * io->pieces.count;
  for (int64_t round = 0; round < rounds; round++) {
    lat_box piece = piece_of(io, io->reader, round);
    int sends = 0;
    if (lat_stored_bytes(io->field, &piece)) {
      if (status == LAT_OK) status = fetch(context, &piece, io->piece);
      lat_keep_failure(&status, send_shares(io, &piece, &sends));
    }
    for (int reader = 0; reader < io->readers; reader++)
      lat_keep_failure(&status, receive_share(io, reader, round));
    for (int i = 0; i < sends; i++)
      lat_keep_failure(&status, LAT_MPI(MPI_Wait(&io->sends[i], MPI_STATUS_IGNORE)));
  }
  return lat_grid_agree(io->grid, status, NULL);
}

lat_status lat_read_tiles(const lat_stored_field *field, lat_file *file, const lat_tiling *tiling,
                          lat_fetch *fetch, void *context) {
  job io = {field, file->grid, .reader = -1};
  plan(&io, tiling, file->chunk_bytes);
  lat_status status = lat_grid_agree(io.grid, allocate(&io), NULL);
  if (status == LAT_OK) status = run_rounds(&io, fetch, context);
  free(io.arrived);
  free(io.piece);
  free(io.shares);
  free(io.sends);
  free(io.blocks);
  return status;
}
