/* Making windows, and what is known of their parts. The memory is the library's own or the user's,
 * never MPI's: Open MPI hangs, rather than fails, on a window that it has no room to allocate. */
#include "lattice/window/window.h"

#include "lattice/core/large_count.h"
#include "lattice/memory/memory.h"

#include <latcomm/collective.h>
#include <stdlib.h>

static lat_status start(lat_grid *grid, const lat_window_desc *desc, lat_window **window,
                        lat_window **made) {
  LAT_REQUIRE(desc && window, "desc or window is NULL");
  if (desc->type || !desc->element_size) LAT_TRY(lat_check_type(desc->type));
  size_t size = desc->type ? lat_type_size(desc->type) : desc->element_size, bytes = 0;
  LAT_REQUIRE(!desc->element_size || desc->element_size == size,
              "element_size is %zu, but the type has %zu bytes", desc->element_size, size);
  LAT_REQUIRE(!desc->shared || !desc->data,
              "a shared window allocates its data, which must be NULL");
  LAT_TRY(lat_multiply_sizes(desc->count, size, "count", &bytes));

  lat_window *w = *made = calloc(1, sizeof *w);
  if (!w) return LAT_OUT_OF_MEMORY("a window");
  *w = (lat_window){grid, .desc = *desc, .owns_data = !desc->data, .elements = MPI_WIN_NULL,
                    .directory = MPI_WIN_NULL};
  w->desc.element_size = size;
  for (int i = 0; i < LAT_KNOWN_COUNTS; i++) w->known_counts[i].rank = -1;
  w->node_parts = calloc((size_t)grid->node.size, sizeof *w->node_parts);
  return w->node_parts ? LAT_OK : LAT_OUT_OF_MEMORY("a window");
}

static lat_status compare(const lat_window *window) {
  lat_arguments arguments = {0};
  lat_add_argument(&arguments, "type", -1, window->desc.type);
  lat_add_argument(&arguments, "element_size", -1, (int64_t)window->desc.element_size);
  lat_add_argument(&arguments, "shared", -1, window->desc.shared);
  return lat_agree(lat_control(window->grid), LAT_OK, &arguments);
}

static bool is_on_one_node(const lat_grid *grid) { return grid->node.size == grid->size; }

/* Memory is shared if that was asked for, or if it lets the window be direct. */
static lat_status allocate(lat_window *window, size_t bytes) {
  lat_grid *grid = window->grid;
  int all_own = window->owns_data;
  LAT_TRY(lat_agree(
      lat_control(grid),
      LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, &all_own, 1, MPI_INT, MPI_MIN, lat_control(grid))),
      NULL));
  if (is_on_one_node(grid)) {
    void *locks = NULL;
    LAT_TRY(lat_storage_alloc(grid, sizeof *window->locks, &locks));
    window->locks = locks;
  }
  if (window->desc.shared || (all_own && grid->size > 1 && is_on_one_node(grid)))
    return lat_storage_alloc(grid, bytes, &window->desc.data);
  if (window->owns_data) window->desc.data = lat_private_alloc(bytes);
  return lat_grid_agree(grid, window->desc.data ? LAT_OK : LAT_OUT_OF_MEMORY("a window"), NULL);
}

static bool all_parts_are_shared(const lat_window *window) {
  for (int i = 0; i < window->grid->node.size; i++) {
    const lat_window_part *part = &window->node_parts[i];
    if (!part->locks || (part->count && !part->ref)) return false;
  }
  return true;
}

static lat_status share_parts(lat_window *window, size_t bytes) {
  lat_grid *grid = window->grid;
  window->own = (lat_window_part){
      window->desc.count, lat_arena_segment_ref(&grid->arena, window->desc.data, bytes ? bytes : 1),
      lat_arena_ref(&grid->arena, window->locks, 1)};
  window->is_shared = window->desc.shared && (window->own.ref || grid->node.size == 1);
  int64_t most[2] = {(int64_t)window->own.count, -(int64_t)window->own.count};
  LAT_TRY(lat_agree(
      lat_control(grid),
      LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_INT64_T, MPI_MAX, lat_control(grid))),
      NULL));
  window->greatest_count = (uint64_t)most[0];
  window->least_count = (uint64_t)-most[1];
  return LAT_MPI(MPI_Allgather(&window->own, 3, MPI_UINT64_T, window->node_parts, 3, MPI_UINT64_T,
                               grid->node.comm));
}

static lat_status open_window(lat_window *window) {
  lat_grid *grid = window->grid;
  size_t bytes = window->desc.count * window->desc.element_size;
  LAT_TRY(compare(window));
  LAT_TRY(allocate(window, bytes));
  LAT_TRY(lat_grid_agree(grid, share_parts(window, bytes), NULL));
  window->is_direct = grid->size == 1 || all_parts_are_shared(window);
  return window->is_direct ? LAT_OK : lat_window_expose(window);
}

static void release(lat_window *window) {
  if (window->directory != MPI_WIN_NULL) MPI_Win_free(&window->directory);
  if (window->elements != MPI_WIN_NULL) MPI_Win_free(&window->elements);
  if (window->owns_data) lat_storage_free(window->grid, window->desc.data);
  lat_storage_free(window->grid, window->locks);
  free(window->locked.items);
  free(window->node_parts);
  free(window->leads);
  free(window);
}

static void count_as_live(lat_window *window) {
  size_t bytes = window->desc.count * window->desc.element_size;
  window->grid->children++;
  window->viewed = lat_view_begin(window->desc.data, window->owns_data ? 0 : bytes);
  lat_viewable_list(&window->owned, window->desc.data, window->owns_data ? bytes : 0);
}

lat_status lat_window_create(lat_grid *grid, const lat_window_desc *desc, lat_window **window) {
  if (window) *window = NULL;
  LAT_REQUIRE_SET(grid);
  lat_window *made = NULL;
  lat_status status = lat_grid_agree(grid, start(grid, desc, window, &made), NULL);
  if (status == LAT_OK) status = open_window(made);
  if (status != LAT_OK) {
    if (made) release(made);
    return status;
  }
  made->serial = ++grid->objects_made;
  count_as_live(made);
  *window = made;
  return LAT_OK;
}

static lat_status check_unused(const lat_window *window) {
  if (lat_holds_any_lock(window)) return LAT_FAIL(LAT_ERR_STATE, "the window is still locked");
  return lat_viewable_check_unused(&window->owned, window->grid, "the window's memory");
}

lat_status lat_window_destroy(lat_window **window) {
  if (!window || !*window) return LAT_OK;
  LAT_TRY(lat_grid_agree((*window)->grid, check_unused(*window),
                         LAT_OBJECT("window", (*window)->serial)));
  (*window)->grid->children--;
  lat_view_end((*window)->viewed);
  lat_viewable_delist(&(*window)->owned);
  release(*window);
  *window = NULL;
  return LAT_OK;
}

int lat_window_size(const lat_window *window) { return window->grid->size; }
bool lat_window_is_shared(const lat_window *window) { return window->is_shared; }

static const lat_window_part *part_on_my_node(const lat_window *window, int rank) {
  int peer = lat_find_rank(window->grid->node.members, window->grid->node.size, rank);
  return peer < 0 ? NULL : &window->node_parts[peer];
}

lat_status lat_window_view(const lat_window *window, int rank, size_t element_size, void **base,
                           size_t *count) {
  LAT_REQUIRE(window && base && count, "window, base or count is NULL");
  LAT_TRY(lat_check_rank(window->grid, "rank", rank));
  const lat_window_part *part = part_on_my_node(window, rank);
  LAT_REQUIRE(part, "rank %d is on another node", rank);
  if (element_size != window->desc.element_size)
    return LAT_FAIL(LAT_ERR_MISMATCH, "element_size is %zu, but the window's is %zu", element_size,
                    window->desc.element_size);
  *count = part->count;
  if (rank == window->grid->rank)
    *base = window->desc.data;
  else
    *base = window->is_shared ? lat_arena_at(&window->grid->arena, part->ref) : NULL;
  return LAT_OK;
}

lat_status lat_directory_lock(lat_window *window, int rank, int mpi_lock, uint64_t *count) {
  MPI_Win directory = window->directory;
  LAT_TRY(LAT_MPI(MPI_Win_lock(mpi_lock, rank, 0, directory)));
  lat_status status = LAT_MPI(MPI_Get(count, 1, MPI_UINT64_T, rank, 0, 1, MPI_UINT64_T, directory));
  if (status == LAT_OK) status = LAT_MPI(MPI_Win_flush(rank, directory));
  if (status != LAT_OK) MPI_Win_unlock(rank, directory);
  return status;
}

lat_status lat_window_count_of(lat_window *window, int rank, uint64_t *count) {
  const lat_window_part *part = part_on_my_node(window, rank);
  *count = part ? part->count : window->least_count;
  if (part || window->least_count == window->greatest_count) return LAT_OK;
  int entry = rank % LAT_KNOWN_COUNTS;
  if (window->known_counts[entry].rank != rank) {
    LAT_TRY(lat_directory_lock(window, rank, MPI_LOCK_SHARED, count));
    LAT_TRY(LAT_MPI(MPI_Win_unlock(rank, window->directory)));
    window->known_counts[entry].rank = rank;
    window->known_counts[entry].count = *count;
  }
  *count = window->known_counts[entry].count;
  return LAT_OK;
}
