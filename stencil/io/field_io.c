/* Reads and writes fields in chunks that are contiguous in the file.
 *
 * A chunk spans the region on the axes below one, has a few layers along that axis, and one on
 * those above. The ranks whose blocks differ only on the lower axes are a crew: they share the same
 * chunks. In each round every member trades its shares of some chunks for the whole of one. */
#include "lattice/context/context.h"
#include "lattice/observe/call.h"
#include "stencil/io/order.h"

#include <stdlib.h>

/* A chunk stays in the cache between its copies. A rank's shares in a round are a few chunks. */
enum { CHUNK_BYTES = 1 << 20, ROUND_BYTES = 4 * CHUNK_BYTES };

/* Bytes for each member, as MPI_Alltoallv takes them. */
typedef struct {
  int *counts, *offsets;
  char *data;
} parcels;

typedef struct {
  lat_file *file;
  lat_file_direction direction;
  int64_t offset;
  lat_stored_field field;

  int axis;
  int64_t layers, chunks_along_axis, chunk_count;

  MPI_Comm crew;       /* null unless there are several members */
  int member, members; /* none in a crew without sites */
  int chunks_per_round;
  lat_box *blocks;  /* of the members */
  parcels shares;   /* this rank's shares of the round's chunks */
  parcels gathered; /* the members' shares of this rank's chunk */
  char *run;        /* that chunk, as in the file */
} job;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/* Counts both parities: a bound, where one is stored. */
static int64_t layer_bytes(const job *io, const lat_box *box) {
  int64_t bytes = (int64_t)io->field.site_bytes;
  for (int axis = 0; axis < io->axis; axis++) bytes *= box->count[axis];
  return bytes;
}

static void choose_chunks(job *io) {
  const lat_box *whole = &io->field.whole, *owned = &io->field.owned;
  while (io->axis + 1 < io->field.ndims &&
         whole->count[io->axis] <= CHUNK_BYTES / layer_bytes(io, whole))
    io->axis++;
  io->layers = least(CHUNK_BYTES / layer_bytes(io, whole), owned->count[io->axis]);
  if (io->layers == 0) io->layers = 1;
  io->chunks_along_axis = (owned->count[io->axis] + io->layers - 1) / io->layers;
  io->chunk_count = io->chunks_along_axis;
  for (int axis = io->axis + 1; axis < io->field.ndims; axis++)
    io->chunk_count *= owned->count[axis];
}

/* The part of one of the crew's chunks that lies in a member's block, or in the whole region. */
static lat_box chunk_within(const job *io, int64_t chunk, const lat_box *block) {
  const lat_box *owned = &io->field.owned;
  lat_box part = *block;
  int64_t skipped = chunk % io->chunks_along_axis * io->layers;
  part.start[io->axis] = owned->start[io->axis] + skipped;
  part.count[io->axis] = least(io->layers, owned->count[io->axis] - skipped);
  chunk /= io->chunks_along_axis;
  for (int axis = io->axis + 1; axis < io->field.ndims; chunk /= owned->count[axis++]) {
    part.start[axis] = owned->start[axis] + chunk % owned->count[axis];
    part.count[axis] = 1;
  }
  return part;
}

static size_t stored_bytes(const job *io, const lat_box *box) {
  return (size_t)lat_stored_sites(&io->field, box) * io->field.site_bytes;
}

static lat_status form_crew(job *io, const lat_grid *grid) {
  int colour = 0, crews = 1;
  for (int axis = io->axis; axis < io->field.ndims; axis++) {
    colour = colour * lat_grid_ranks(grid, axis) + lat_grid_coord(grid, axis);
    crews *= lat_grid_ranks(grid, axis);
  }
  io->members = io->chunk_count ? grid->size / crews : 0;
  if (crews == grid->size) return LAT_OK;
  MPI_Comm all = lat_control(io->file->grid);
  if (crews == 1)
    io->crew = all;
  else
    LAT_TRY(LAT_MPI(MPI_Comm_split(all, io->members ? colour : MPI_UNDEFINED, 0, &io->crew)));
  if (!io->members) return LAT_OK;
  MPI_Comm_rank(io->crew, &io->member);
  io->blocks = calloc((size_t)io->members, sizeof *io->blocks);
  return io->blocks ? LAT_OK : LAT_OUT_OF_MEMORY("a file's buffers");
}

static lat_status connect_crew(job *io) {
  LAT_TRY(LAT_MPI(MPI_Allgather(&io->field.owned, sizeof(lat_box), MPI_BYTE, io->blocks,
                                sizeof(lat_box), MPI_BYTE, io->crew)));
  io->chunks_per_round = io->members;
  for (int m = 0; m < io->members; m++) {
    int64_t share = layer_bytes(io, &io->blocks[m]) * io->layers;
    if (share) io->chunks_per_round = (int)least(io->chunks_per_round, ROUND_BYTES / share);
  }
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
  size_t chunk = (size_t)(layer_bytes(io, &io->field.whole) * io->layers);
  size_t share = (size_t)(layer_bytes(io, &io->field.owned) * io->layers);
  io->run = malloc(chunk);
  bool enough = io->run;
  if (enough && io->members > 1)
    enough = allocate_parcels(&io->shares, io->members, share * (size_t)io->chunks_per_round) &&
             allocate_parcels(&io->gathered, io->members, chunk);
  return enough ? LAT_OK : LAT_OUT_OF_MEMORY("a file's buffers");
}

static lat_status move_run(job *io, const lat_box *chunk) {
  size_t bytes = stored_bytes(io, chunk);
  int64_t before = lat_stored_before(&io->field, &io->field.whole, chunk->start);
  int64_t offset = io->offset + before * (int64_t)io->field.site_bytes;
  const lat_file_part *part = &io->field.part;
  if (io->direction == LAT_TO_FILE) lat_convert_bytes(part->type, part->order, io->run, bytes);
  LAT_TRY(lat_file_move(io->file, io->direction, offset, io->run, bytes));
  /* The disk then works while the next chunks are packed, and not only at the commit. */
  if (io->direction == LAT_TO_FILE && bytes >= CHUNK_BYTES / 2)
    lat_descriptor_start_flush(io->file->descriptor, offset, bytes);
  if (io->direction == LAT_FROM_FILE) lat_convert_bytes(part->type, part->order, io->run, bytes);
  return LAT_OK;
}

static lat_status work_alone(job *io) {
  for (int64_t index = 0; index < io->chunk_count; index++) {
    lat_box chunk = chunk_within(io, index, &io->field.whole);
    if (io->direction == LAT_TO_FILE) lat_copy_owned(&io->field, io->direction, &chunk, io->run);
    LAT_TRY(move_run(io, &chunk));
    if (io->direction == LAT_FROM_FILE) lat_copy_owned(&io->field, io->direction, &chunk, io->run);
  }
  return LAT_OK;
}

/* In a round, member m takes chunk `first + m`, if m is below `count`. */
typedef struct {
  int64_t first;
  int count;
} round_of_chunks;

static void size_parcels(job *io, round_of_chunks round) {
  for (int m = 0, shares = 0, gathered = 0; m < io->members; m++) {
    lat_box mine = chunk_within(io, round.first + m, &io->field.owned);
    lat_box theirs = chunk_within(io, round.first + io->member, &io->blocks[m]);
    io->shares.offsets[m] = shares;
    io->gathered.offsets[m] = gathered;
    shares += io->shares.counts[m] = m < round.count ? (int)stored_bytes(io, &mine) : 0;
    gathered += io->gathered.counts[m] =
        io->member < round.count ? (int)stored_bytes(io, &theirs) : 0;
  }
}

static void copy_shares(job *io, round_of_chunks round) {
  for (int m = 0; m < round.count; m++) {
    if (!io->shares.counts[m]) continue;
    lat_box share = chunk_within(io, round.first + m, &io->field.owned);
    lat_copy_owned(&io->field, io->direction, &share, io->shares.data + io->shares.offsets[m]);
  }
}

static lat_status move_gathered(job *io, int64_t index) {
  lat_box chunk = chunk_within(io, index, &io->field.whole);
  if (io->direction == LAT_FROM_FILE) LAT_TRY(move_run(io, &chunk));
  for (int m = 0; m < io->members; m++) {
    if (!io->gathered.counts[m]) continue;
    lat_box share = chunk_within(io, index, &io->blocks[m]);
    lat_copy_share(&io->field, io->direction, &share, io->gathered.data + io->gathered.offsets[m],
                   &chunk, io->run);
  }
  return io->direction == LAT_TO_FILE ? move_run(io, &chunk) : LAT_OK;
}

static lat_status trade(const job *io, const parcels *from, const parcels *to) {
  return LAT_MPI(MPI_Alltoallv(from->data, from->counts, from->offsets, MPI_BYTE, to->data,
                               to->counts, to->offsets, MPI_BYTE, io->crew));
}

/* A member that fails goes on trading, since the others wait for it. */
static lat_status work_in_crew(job *io) {
  lat_status status = LAT_OK;
  for (int64_t first = 0; first < io->chunk_count; first += io->chunks_per_round) {
    round_of_chunks round = {first, (int)least(io->chunks_per_round, io->chunk_count - first)};
    size_parcels(io, round);
    if (io->direction == LAT_TO_FILE) {
      copy_shares(io, round);
      lat_keep_failure(&status, trade(io, &io->shares, &io->gathered));
    }
    if (status == LAT_OK && io->member < round.count)
      status = move_gathered(io, first + io->member);
    if (io->direction == LAT_FROM_FILE) {
      lat_keep_failure(&status, trade(io, &io->gathered, &io->shares));
      copy_shares(io, round);
    }
  }
  return status;
}

static lat_status take_steps(job *io, const lat_grid *grid) {
  lat_grid *together = io->file->grid;
  choose_chunks(io);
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
  free(io->blocks);
  free(io->run);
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

/* Ranks that pass different fields could form crews that wait for each other. */
static void list_arguments(const lat_stored_field *stored, const lat_field *field,
                           const lat_grid *grid, lat_arguments *arguments) {
  const lat_file_part *part = &stored->part;
  lat_add_argument(arguments, "order", -1, part->order);
  lat_add_argument(arguments, "the field's type", -1, stored->desc.type);
  lat_add_argument(arguments, "the field's parity", -1, stored->desc.parity);
  lat_add_argument(arguments, "the type in the file", -1, part->type);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    lat_add_argument(arguments, "the field's extent", axis,
                     axis < stored->ndims ? lat_field_extent(field, axis) : 1);
    lat_add_argument(arguments, "the field's ranks", axis, lat_grid_ranks(grid, axis));
    lat_add_argument(arguments, "region.start", axis, part->region.start[axis]);
    lat_add_argument(arguments, "region.step", axis, part->region.step[axis]);
    lat_add_argument(arguments, "region.count", axis, part->region.count[axis]);
  }
}

lat_status lat_field_move(const lat_field *field, lat_file *file, lat_file_direction direction,
                          int64_t offset, const lat_file_part *part, lat_status status) {
  LAT_REQUIRE_SET(file);
  job io = {file, direction, offset, .crew = MPI_COMM_NULL};
  const lat_grid *grid = field ? lat_domain_grid(lat_field_domain(field)) : file->grid;
  if (status == LAT_OK) status = lat_stored_field_of(field, part, &io.field);
  if (status == LAT_OK && io.field.desc.layout_only)
    status = LAT_FAIL(LAT_ERR_ARGUMENT, "the field is layout_only, and has no array");
  if (status == LAT_OK) status = check_ranks(grid, file);
  uint64_t bytes = status == LAT_OK ? (uint64_t)whole_bytes(&io.field) : 0;
  lat_arguments arguments = {0};
  list_arguments(&io.field, field, grid, &arguments);
  status = lat_file_begin_access(file, status, &arguments, direction, offset, bytes);
  if (status == LAT_OK && bytes) status = run_job(&io, grid);
  return lat_file_end_access(file, status, direction, offset, bytes);
}

static lat_status move_field(const lat_field *field, lat_file *file, lat_file_direction direction,
                             int64_t offset, const lat_file_part *part) {
  return lat_field_move(field, file, direction, offset, part,
                        lat_file_check_plain(file, direction));
}

lat_status lat_field_read(lat_field *field, lat_file *file, int64_t offset, lat_byte_order order) {
  LAT_CALL_ON(file, file->grid);
  return move_field(field, file, LAT_FROM_FILE, offset, &(lat_file_part){.order = order});
}

lat_status lat_field_write(const lat_field *field, lat_file *file, int64_t offset,
                           lat_byte_order order) {
  LAT_CALL_ON(file, file->grid);
  return move_field(field, file, LAT_TO_FILE, offset, &(lat_file_part){.order = order});
}

lat_status lat_field_read_part(lat_field *field, lat_file *file, int64_t offset,
                               const lat_file_part *part) {
  LAT_CALL_ON(file, file->grid);
  return move_field(field, file, LAT_FROM_FILE, offset, part);
}

lat_status lat_field_write_part(const lat_field *field, lat_file *file, int64_t offset,
                                const lat_file_part *part) {
  LAT_CALL_ON(file, file->grid);
  return move_field(field, file, LAT_TO_FILE, offset, part);
}
