/* Reads and writes fields in chunks that are contiguous in the file. In each round every member of
 * a crew trades its shares of some chunks for the whole of one. */
#include "stencil/io/field_io.h"
#include "lattice/context/context.h"
#include "lattice/observe/call.h"
#include "stencil/geometry/boxes.h"
#include "stencil/io/chunks.h"
#include "stencil/objects/objects.h"

#include <stdlib.h>

/* A rank's shares in a round are at most as large as this many chunks. */
enum { ROUND_CHUNKS = 4 };

/* Bytes for each member, as MPI_Alltoallv takes them. */
typedef struct {
  int *counts, *offsets;
  char *data;
} parcels;

typedef struct {
  lat_box block;
  int64_t largest_share; /* in bytes */
} crew_member;

typedef struct {
  lat_file *file;
  lat_file_direction direction;
  const lat_stored_field *field;
  lat_file_chunks chunks;

  MPI_Comm crew;       /* null unless there are several members */
  int member, members; /* none in a crew without sites */
  crew_member *roster;
  /* The first `movers` members use the file. Each takes `rounds` neighbouring chunks, so that its
   * lock on the file can grow ahead of it without meeting another's. */
  int movers;
  int64_t rounds;
  parcels shares;   /* this rank's shares of the round's chunks */
  parcels gathered; /* the members' shares of this rank's chunk */
  char *sites;      /* those that this chunk touches, as in the file */
} job;

/* Gives the bytes of a block's share of a chunk. With `packed`, which holds the share, it also
 * copies between that and `sites`, or without `sites` between that and the field. */
static size_t copy_share(const job *io, const lat_file_chunk *chunk, const lat_box *block,
                         char *packed, char *sites) {
  size_t bytes = 0;
  for (const lat_box *box = chunk->boxes; box < chunk->boxes + chunk->box_count; box++) {
    lat_box share = lat_box_intersection(box, block);
    size_t share_bytes = lat_stored_bytes(io->field, &share);
    if (share_bytes && sites)
      lat_copy_share(io->field, io->direction, &share, packed + bytes, box, sites);
    else if (share_bytes && packed)
      lat_copy_owned(io->field, io->direction, &share, packed + bytes);
    bytes += share_bytes;
    if (sites) sites += lat_stored_bytes(io->field, box);
  }
  return bytes;
}

static int share_size(const job *io, const lat_file_chunk *chunk, const lat_box *block) {
  return (int)copy_share(io, chunk, block, NULL, NULL);
}

static lat_status form_crew(job *io, const lat_grid *grid) {
  int colour = 0, crews = 1;
  for (int axis = io->chunks.crew_axis; axis < io->field->ndims; axis++) {
    colour = colour * lat_grid_ranks(grid, axis) + lat_grid_coord(grid, axis);
    crews *= lat_grid_ranks(grid, axis);
  }
  io->members = io->chunks.count ? grid->size / crews : 0;
  if (crews == grid->size) return LAT_OK;
  MPI_Comm all = lat_control(io->file->grid);
  if (crews == 1)
    io->crew = all;
  else
    LAT_TRY(LAT_MPI(MPI_Comm_split(all, io->members ? colour : MPI_UNDEFINED, 0, &io->crew)));
  if (!io->members) return LAT_OK;
  MPI_Comm_rank(io->crew, &io->member);
  io->roster = calloc((size_t)io->members, sizeof *io->roster);
  return io->roster ? LAT_OK : LAT_OUT_OF_MEMORY("a file's buffers");
}

static lat_status connect_crew(job *io) {
  crew_member own = {.block = io->field->owned};
  for (int64_t index = 0; index < io->chunks.count; index++) {
    lat_file_chunk chunk;
    lat_file_chunk_at(&io->chunks, index, &chunk);
    own.largest_share = lat_max(own.largest_share, share_size(io, &chunk, &own.block));
  }
  LAT_TRY(LAT_MPI(
      MPI_Allgather(&own, sizeof own, MPI_BYTE, io->roster, sizeof own, MPI_BYTE, io->crew)));
  int64_t largest = 1;
  for (int m = 0; m < io->members; m++) largest = lat_max(largest, io->roster[m].largest_share);
  int64_t fitting = lat_max(ROUND_CHUNKS * io->chunks.chunk_bytes / largest, 1);
  io->movers = (int)lat_min(lat_min(io->members, io->chunks.count), fitting);
  io->rounds = (io->chunks.count + io->movers - 1) / io->movers;
  return LAT_OK;
}

static bool allocate_parcels(parcels *set, int members, size_t bytes) {
  set->counts = calloc((size_t)members, sizeof(int));
  set->offsets = calloc((size_t)members, sizeof(int));
  set->data = calloc(1, bytes + 1); /* zeroed: it is handed round even after a failed read */
  return set->counts && set->offsets && set->data;
}

static void free_parcels(parcels *set) {
  free(set->counts);
  free(set->offsets);
  free(set->data);
}

static lat_status prepare_scratch(job *io) {
  if (!io->members) return LAT_OK;
  if (io->members > 1) LAT_TRY(connect_crew(io));
  io->sites = malloc(io->chunks.most_bytes);
  bool enough = io->sites;
  if (enough && io->members > 1)
    enough = allocate_parcels(&io->shares, io->members,
                              (size_t)(io->roster[io->member].largest_share * io->movers)) &&
             allocate_parcels(&io->gathered, io->members, io->chunks.most_bytes);
  return enough ? LAT_OK : LAT_OUT_OF_MEMORY("a file's buffers");
}

/* A site that lies in two chunks is read with both. */
static lat_status read_chunk(job *io, const lat_file_chunk *chunk) {
  LAT_TRY(lat_file_move(io->file, LAT_FROM_FILE, chunk->offset - (int64_t)chunk->skipped, io->sites,
                        chunk->touched));
  lat_convert_bytes(io->field->part.type, io->field->part.order, io->sites, chunk->touched);
  return LAT_OK;
}

static lat_status write_chunk(job *io, const lat_file_chunk *chunk) {
  enum { FLUSH_BYTES = 1 << 19 };
  if (!chunk->bytes) return LAT_OK;
  lat_convert_bytes(io->field->part.type, io->field->part.order, io->sites, chunk->touched);
  LAT_TRY(lat_file_move(io->file, LAT_TO_FILE, chunk->offset, io->sites + chunk->skipped,
                        chunk->bytes));
  /* The disk then works while the next chunks are packed, and not only at the commit. */
  if (chunk->bytes >= FLUSH_BYTES)
    lat_descriptor_start_flush(io->file->descriptor, chunk->offset, chunk->bytes);
  return LAT_OK;
}

static lat_status work_alone(job *io) {
  for (int64_t index = 0; index < io->chunks.count; index++) {
    lat_file_chunk chunk;
    lat_file_chunk_at(&io->chunks, index, &chunk);
    if (io->direction == LAT_FROM_FILE) LAT_TRY(read_chunk(io, &chunk));
    copy_share(io, &chunk, &io->field->owned, io->sites, NULL);
    if (io->direction == LAT_TO_FILE) LAT_TRY(write_chunk(io, &chunk));
  }
  return LAT_OK;
}

/* It is empty for a member that is no mover. */
static void chunk_of(const job *io, int member, int64_t round, lat_file_chunk *chunk) {
  lat_file_chunk_at(&io->chunks, member * io->rounds + round, chunk);
}

static void size_parcels(job *io, int64_t round, const lat_file_chunk *own) {
  for (int m = 0, shares = 0, gathered = 0; m < io->members; m++) {
    lat_file_chunk theirs;
    chunk_of(io, m, round, &theirs);
    io->shares.offsets[m] = shares;
    io->gathered.offsets[m] = gathered;
    shares += io->shares.counts[m] = share_size(io, &theirs, &io->field->owned);
    gathered += io->gathered.counts[m] = share_size(io, own, &io->roster[m].block);
  }
}

static void copy_shares(job *io, int64_t round) {
  for (int m = 0; m < io->movers; m++) {
    lat_file_chunk theirs;
    chunk_of(io, m, round, &theirs);
    copy_share(io, &theirs, &io->field->owned, io->shares.data + io->shares.offsets[m], NULL);
  }
}

static lat_status move_gathered(job *io, const lat_file_chunk *own) {
  if (io->direction == LAT_FROM_FILE) LAT_TRY(read_chunk(io, own));
  for (int m = 0; m < io->members; m++)
    copy_share(io, own, &io->roster[m].block, io->gathered.data + io->gathered.offsets[m],
               io->sites);
  return io->direction == LAT_TO_FILE ? write_chunk(io, own) : LAT_OK;
}

static lat_status trade(const job *io, const parcels *from, const parcels *to) {
  return LAT_MPI(MPI_Alltoallv(from->data, from->counts, from->offsets, MPI_BYTE, to->data,
                               to->counts, to->offsets, MPI_BYTE, io->crew));
}

/* A member that fails goes on trading, since the others wait for it. */
static lat_status work_in_crew(job *io) {
  lat_status status = LAT_OK;
  for (int64_t round = 0; round < io->rounds; round++) {
    lat_file_chunk own;
    chunk_of(io, io->member, round, &own);
    size_parcels(io, round, &own);
    if (io->direction == LAT_TO_FILE) {
      copy_shares(io, round);
      lat_keep_failure(&status, trade(io, &io->shares, &io->gathered));
    }
    if (status == LAT_OK) status = move_gathered(io, &own);
    if (io->direction == LAT_FROM_FILE) {
      lat_keep_failure(&status, trade(io, &io->gathered, &io->shares));
      copy_shares(io, round);
    }
  }
  return status;
}

static lat_status take_steps(job *io, const lat_grid *grid) {
  lat_grid *together = io->file->grid;
  LAT_TRY(lat_grid_agree(together, form_crew(io, grid), NULL));
  LAT_TRY(lat_grid_agree(together, prepare_scratch(io), NULL));
  if (!io->members) return lat_grid_agree(together, LAT_OK, NULL);
  return lat_grid_agree(together, io->members == 1 ? work_alone(io) : work_in_crew(io), NULL);
}

static lat_status run_job(job *io, const lat_grid *grid) {
  lat_status status = take_steps(io, grid);
  if (io->crew != MPI_COMM_NULL && io->crew != lat_control(io->file->grid))
    MPI_Comm_free(&io->crew);
  free_parcels(&io->shares);
  free_parcels(&io->gathered);
  free(io->roster);
  free(io->sites);
  return status;
}

static int64_t whole_bytes(const lat_stored_field *stored) {
  int64_t bytes = 0, sites = lat_stored_sites(stored, &stored->whole);
  return __builtin_mul_overflow(sites, stored->site_bytes, &bytes) ? -1 : bytes;
}

int64_t lat_field_part_bytes(const lat_field *field, const lat_file_part *part) {
  lat_stored_field stored;
  return lat_stored_field_of(field, part, &stored) == LAT_OK ? whole_bytes(&stored) : -1;
}

int64_t lat_field_file_bytes(const lat_field *field) { return lat_field_part_bytes(field, NULL); }

static lat_status check_ranks(const lat_grid *grid, const lat_file *file) {
  int likeness = MPI_UNEQUAL;
  LAT_TRY(LAT_MPI(MPI_Comm_compare(lat_control(grid), lat_control(file->grid), &likeness)));
  LAT_REQUIRE(likeness != MPI_UNEQUAL, "the field and the file are on different ranks");
  return LAT_OK;
}

lat_status lat_file_take_field(const lat_file *file, const lat_field *field, lat_file_array array,
                               const lat_file_part *part, lat_stored_field *stored) {
  LAT_TRY(lat_stored_field_of(field, part, stored));
  LAT_TRY(check_ranks(field->domain->grid, file));
  LAT_REQUIRE(
      !field->desc.device,
      "the field is on a device, but files take host memory: transfer it to a host field first");
  if (!array.is_bare) array.data = field->desc.data;
  /* A rank without sites needs no array. */
  const char *fault = lat_data_fault(field, array.data);
  LAT_REQUIRE(!fault || array.is_bare, "the field is layout_only, and no array is given");
  LAT_REQUIRE(!fault, "data %s", fault);
  if (array.data) stored->origin = (char *)array.data + field->origin;
  return LAT_OK;
}

/* Ranks that pass different fields could form crews that wait for each other. */
static void list_arguments(const lat_stored_field *stored, lat_arguments *arguments) {
  const lat_field *field = stored->field;
  const lat_file_part *part = &stored->part;
  lat_add_argument(arguments, "the field's components", -1, stored->desc.components);
  lat_add_argument(arguments, "order", -1, part->order);
  lat_add_argument(arguments, "the field's type", -1, stored->desc.type);
  lat_add_argument(arguments, "the field's parity", -1, stored->desc.parity);
  lat_add_argument(arguments, "the type in the file", -1, part->type);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    lat_add_argument(arguments, "the field's extent", axis,
                     axis < stored->ndims ? lat_field_extent(field, axis) : 1);
    lat_add_argument(arguments, "the field's ranks", axis,
                     axis < stored->ndims ? lat_grid_ranks(field->domain->grid, axis) : 1);
    lat_add_argument(arguments, "region.start", axis, part->region.start[axis]);
    lat_add_argument(arguments, "region.step", axis, part->region.step[axis]);
    lat_add_argument(arguments, "region.count", axis, part->region.count[axis]);
  }
}

lat_status lat_file_agree_on_field(lat_file *file, const lat_stored_field *stored) {
  lat_arguments arguments = {0};
  list_arguments(stored, &arguments);
  return lat_file_begin_access(file, LAT_OK, &arguments, LAT_FROM_FILE, 0, 0);
}

lat_status lat_field_move(const lat_stored_field *stored, lat_file *file,
                          lat_file_direction direction, int64_t offset, lat_status status) {
  uint64_t bytes = status == LAT_OK ? (uint64_t)whole_bytes(stored) : 0;
  lat_arguments arguments = {0};
  list_arguments(stored, &arguments);
  status = lat_file_begin_access(file, status, &arguments, direction, offset, bytes);
  if (status == LAT_OK && bytes) {
    job io = {file, direction, stored, lat_file_chunks_of(stored, file, offset),
              .crew = MPI_COMM_NULL};
    status = run_job(&io, stored->field->domain->grid);
  }
  return lat_file_end_access(file, status, direction, offset, bytes);
}

static lat_status move_field(const lat_field *field, lat_file_array array, lat_file *file,
                             lat_file_direction direction, int64_t offset,
                             const lat_file_part *part) {
  LAT_REQUIRE_SET(file);
  lat_stored_field stored = {0};
  lat_status status = lat_file_check_plain(file, direction);
  if (status == LAT_OK) status = lat_file_take_field(file, field, array, part, &stored);
  return lat_field_move(&stored, file, direction, offset, status);
}

lat_status lat_field_read(lat_field *field, lat_file *file, int64_t offset, lat_byte_order order) {
  LAT_CALL_ON(file, file->grid);
  return move_field(field, LAT_OWN_ARRAY, file, LAT_FROM_FILE, offset,
                    &(lat_file_part){.order = order});
}

lat_status lat_field_write(const lat_field *field, lat_file *file, int64_t offset,
                           lat_byte_order order) {
  LAT_CALL_ON(file, file->grid);
  return move_field(field, LAT_OWN_ARRAY, file, LAT_TO_FILE, offset,
                    &(lat_file_part){.order = order});
}

lat_status lat_field_read_part(lat_field *field, lat_file *file, int64_t offset,
                               const lat_file_part *part) {
  LAT_CALL_ON(file, file->grid);
  return move_field(field, LAT_OWN_ARRAY, file, LAT_FROM_FILE, offset, part);
}

lat_status lat_field_write_part(const lat_field *field, lat_file *file, int64_t offset,
                                const lat_file_part *part) {
  LAT_CALL_ON(file, file->grid);
  return move_field(field, LAT_OWN_ARRAY, file, LAT_TO_FILE, offset, part);
}

lat_status lat_field_read_on(const lat_field *field, void *data, lat_file *file, int64_t offset,
                             const lat_file_part *part) {
  LAT_CALL_ON(file, file->grid);
  return move_field(field, LAT_BARE_ARRAY(data), file, LAT_FROM_FILE, offset, part);
}

lat_status lat_field_write_on(const lat_field *field, const void *data, lat_file *file,
                              int64_t offset, const lat_file_part *part) {
  LAT_CALL_ON(file, file->grid);
  return move_field(field, LAT_BARE_ARRAY(data), file, LAT_TO_FILE, offset, part);
}
