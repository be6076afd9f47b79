/* A position counts the region's sites in the file's order, those of both parities. */
#include "stencil/io/chunks.h"

#include "stencil/geometry/sites.h"

/* A chunk of the least size stays in the cache between its copies. */
enum { LEAST_BYTES = 1 << 20, MOST_BYTES = 16 << 20 };

static int64_t round_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

void lat_file_set_block_bytes(lat_file *file, int64_t bytes) {
  file->block_bytes = lat_min(lat_max(bytes, 1), MOST_BYTES);
  file->chunk_bytes = round_up(LEAST_BYTES, file->block_bytes);
}

static void find_site(const lat_file_chunks *chunks, int64_t position, int64_t site[LAT_MAX_DIMS]) {
  memset(site, 0, LAT_MAX_DIMS * sizeof *site);
  for (int axis = chunks->field->ndims - 1; axis >= 0; axis--) {
    site[axis] = position / chunks->layer[axis];
    position %= chunks->layer[axis];
  }
}

static int64_t stored_before(const lat_file_chunks *chunks, int64_t position) {
  if (chunks->field->desc.parity == LAT_BOTH_PARITIES) return position;
  int64_t site[LAT_MAX_DIMS];
  find_site(chunks, position, site);
  return lat_stored_before(chunks->field, &chunks->field->whole, site);
}

typedef struct {
  int64_t first, end;
} range;

/* The first position in `run` that has `stored` sites of the file before it. */
static int64_t position_after(const lat_file_chunks *chunks, range run, int64_t stored) {
  if (chunks->field->desc.parity == LAT_BOTH_PARITIES) return stored;
  while (run.first < run.end) {
    int64_t middle = run.first + (run.end - run.first) / 2;
    if (stored_before(chunks, middle) < stored)
      run.first = middle + 1;
    else
      run.end = middle;
  }
  return run.first;
}

static range positions_of_run(const lat_file_chunks *chunks, int64_t run) {
  const lat_box *owned = &chunks->field->owned;
  int axis = chunks->run_axis;
  int64_t first = owned->start[axis] * chunks->layer[axis];
  int64_t sites = owned->count[axis] * chunks->layer[axis];
  for (axis++; axis < chunks->field->ndims; run /= owned->count[axis++])
    first += (owned->start[axis] + run % owned->count[axis]) * chunks->layer[axis];
  return (range){first, first + sites};
}

static range offsets_of(const lat_file_chunks *chunks, range positions) {
  int64_t site_bytes = (int64_t)chunks->field->site_bytes;
  return (range){chunks->offset + stored_before(chunks, positions.first) * site_bytes,
                 chunks->offset + stored_before(chunks, positions.end) * site_bytes};
}

/* A crew spans the layers that fit in a chunk, so that every member has a share of most chunks. It
 * spans a larger one too if each rank has no more than a block of it, since several crews would
 * otherwise write to every block. The more chunks such a layer has, the fewer ranks can write. */
static bool spans_layer(const lat_file_chunks *chunks, const lat_file *file, int axis) {
  enum { MOST_CHUNKS = 64 };
  const lat_grid *grid = lat_domain_grid(lat_field_domain(chunks->field->field));
  int64_t site_bytes = (int64_t)chunks->field->site_bytes, shared = file->block_bytes;
  for (int below = 0; below < axis; below++) shared *= lat_grid_ranks(grid, below);
  int64_t most = lat_max(file->chunk_bytes, lat_min(shared, MOST_CHUNKS * file->chunk_bytes));
  return site_bytes <= file->chunk_bytes && chunks->layer[axis] <= most / site_bytes;
}

static void choose_axes(lat_file_chunks *chunks, const lat_file *file) {
  const lat_stored_field *field = chunks->field;
  int axis = 0, last = field->ndims - 1;
  while (axis < last && spans_layer(chunks, file, axis + 1)) axis++;
  chunks->crew_axis = axis;
  while (axis < last && field->owned.count[axis] == field->whole.count[axis]) axis++;
  chunks->run_axis = axis;
}

lat_file_chunks lat_file_chunks_of(const lat_stored_field *field, const lat_file *file,
                                   int64_t offset) {
  int64_t site_bytes = (int64_t)field->site_bytes, runs = 1, longest = 0;
  lat_file_chunks chunks = {field, offset, round_up(site_bytes, file->chunk_bytes), .layer = {1}};
  for (int axis = 0; axis < field->ndims; axis++)
    chunks.layer[axis + 1] = chunks.layer[axis] * field->whole.count[axis];
  choose_axes(&chunks, file);
  if (!field->owned.count[chunks.run_axis]) return chunks;
  for (int axis = chunks.run_axis + 1; axis < field->ndims; axis++)
    runs *= field->owned.count[axis];
  for (int64_t run = 0; run < runs; run++) {
    range bytes = offsets_of(&chunks, positions_of_run(&chunks, run));
    int64_t cuts = (bytes.end - 1) / chunks.chunk_bytes - bytes.first / chunks.chunk_bytes;
    if (bytes.first < bytes.end) chunks.per_run = lat_max(chunks.per_run, cuts + 1);
    longest = lat_max(longest, bytes.end - bytes.first);
  }
  chunks.count = runs * chunks.per_run;
  chunks.most_bytes = (size_t)lat_min(longest, chunks.chunk_bytes + 2 * site_bytes);
  return chunks;
}

/* The rest of a row, the rest of a plane and so on, and then the same in reverse. */
static void list_boxes(const lat_file_chunks *chunks, range positions, lat_file_chunk *chunk) {
  const lat_box *whole = &chunks->field->whole;
  while (positions.first < positions.end) {
    int64_t left = positions.end - positions.first;
    lat_box *box = &chunk->boxes[chunk->box_count++];
    find_site(chunks, positions.first, box->start);
    int top = 0;
    while (top + 1 < chunks->field->ndims && !box->start[top] && chunks->layer[top + 1] <= left)
      top++;
    for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
      box->count[axis] = axis < top ? whole->count[axis] : 1;
    box->count[top] = lat_min(left / chunks->layer[top], whole->count[top] - box->start[top]);
    positions.first += box->count[top] * chunks->layer[top];
  }
}

void lat_file_chunk_at(const lat_file_chunks *chunks, int64_t index, lat_file_chunk *chunk) {
  chunk->offset = chunk->box_count = 0;
  chunk->bytes = chunk->skipped = chunk->touched = 0;
  if (index >= chunks->count) return;
  range run = positions_of_run(chunks, index / chunks->per_run), bytes = offsets_of(chunks, run);
  int64_t size = chunks->chunk_bytes, block = bytes.first / size + index % chunks->per_run;
  if (bytes.first == bytes.end || block > (bytes.end - 1) / size) return;
  bytes.end = block * size + lat_min(bytes.end - block * size, size);
  bytes.first = lat_max(bytes.first, block * size);

  int64_t site_bytes = (int64_t)chunks->field->site_bytes;
  int64_t first = (bytes.first - chunks->offset) / site_bytes;
  int64_t end = (bytes.end - 1 - chunks->offset) / site_bytes + 1;
  chunk->offset = bytes.first;
  chunk->bytes = (size_t)(bytes.end - bytes.first);
  chunk->skipped = (size_t)((bytes.first - chunks->offset) % site_bytes);
  chunk->touched = (size_t)((end - first) * site_bytes);
  list_boxes(chunks, (range){position_after(chunks, run, first), position_after(chunks, run, end)},
             chunk);
}
