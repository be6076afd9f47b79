/* Making the MPI windows behind a window that is not direct. */
#include "lattice/window/window.h"

#include <stdlib.h>

/* A window that only some ranks have made is abandoned, since freeing it would wait for all. */
static lat_status create(lat_grid *grid, void *data, size_t bytes, MPI_Win *exposed) {
  MPI_Win made = MPI_WIN_NULL;
  lat_status status =
      LAT_MPI(MPI_Win_create(data, (MPI_Aint)bytes, 1, MPI_INFO_NULL, lat_control(grid), &made));
  if (status != LAT_OK)
    lat_set_error("%s. This MPI has no one-sided transport between these ranks; Debian's Open MPI "
                  "leaves one out unless it is run with --mca osc sm,pt2pt",
                  lat_last_error());
  LAT_TRY(lat_grid_agree(grid, status, NULL));
  MPI_Win_set_errhandler(made, MPI_ERRORS_RETURN);
  *exposed = made;
  return LAT_OK;
}

#ifdef OPEN_MPI
#include "lattice/core/list.h"

/* Open MPI gives a window the lowest number that is free in its process, which is its Fortran
 * handle. MPI_Finalize frees leftover windows collectively in the order of those numbers, and hangs
 * if ranks differ. So a window is made again until it has the same number on all its ranks. Freeing
 * it from a hook would not do: the user's own hooks may still need it. */
typedef struct {
  MPI_Comm self;
  struct {
    MPI_Win *items;
    size_t count;
  } windows;
} placeholders;

enum { MOST_ATTEMPTS = 64 };

static bool occupy_numbers_below(int number, placeholders *held) {
  for (;;) {
    MPI_Win window = MPI_WIN_NULL;
    void *base = NULL;
    if (MPI_Win_allocate(1, 1, MPI_INFO_NULL, held->self, &base, &window)) return false;
    bool is_below = MPI_Win_c2f(window) < number;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): Open MPI's handles are pointers
    if (is_below && LAT_APPEND(&held->windows, &window) == LAT_OK) continue;
    MPI_Win_free(&window);
    return !is_below;
  }
}

/* If the numbers still differ after all attempts, the window is kept. It works, and only
 * MPI_Finalize can hang, if the window has not been destroyed by then. */
static lat_status create_until_alike(lat_grid *grid, void *data, size_t bytes, placeholders *held,
                                     MPI_Win *exposed) {
  MPI_Comm control = lat_control(grid);
  for (int attempt = 1; attempt < MOST_ATTEMPTS; attempt++) {
    LAT_TRY(create(grid, data, bytes, exposed));
    int number = MPI_Win_c2f(*exposed), most[2] = {number, -number};
    LAT_TRY(lat_agree(
        control, LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_INT, MPI_MAX, control)), NULL));
    if (most[0] == -most[1]) return LAT_OK;
    MPI_Win_free(exposed);
    if (held->self == MPI_COMM_NULL)
      LAT_TRY(
          lat_agree(control, LAT_MPI(MPI_Comm_split(control, grid->rank, 0, &held->self)), NULL));
    if (!lat_all(control, occupy_numbers_below(most[0], held))) break;
  }
  return create(grid, data, bytes, exposed);
}

static lat_status expose(lat_grid *grid, void *data, size_t bytes, MPI_Win *exposed) {
  placeholders held = {.self = MPI_COMM_NULL};
  lat_status status = create_until_alike(grid, data, bytes, &held, exposed);
  for (size_t i = 0; i < held.windows.count; i++) MPI_Win_free(&held.windows.items[i]);
  free(held.windows.items);
  if (held.self != MPI_COMM_NULL) MPI_Comm_free(&held.self);
  return status;
}
#else
static lat_status expose(lat_grid *grid, void *data, size_t bytes, MPI_Win *exposed) {
  return create(grid, data, bytes, exposed);
}
#endif

/* MPICH 4.0 on UCX rounds a window's base down to 16 bytes, and counts displacements from there. */
static lat_status find_leads(lat_window *window) {
  lat_grid *grid = window->grid;
  void *base = NULL;
  int known = 0;
  MPI_Win_get_attr(window->elements, MPI_WIN_BASE, &base, &known);
  uintptr_t moved =
      known && window->desc.count ? (uintptr_t)window->desc.data - (uintptr_t)base : 0;
  int any = moved != 0;
  LAT_TRY(lat_agree(
      lat_control(grid),
      LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, lat_control(grid))), NULL));
  if (!any) return LAT_OK;
  unsigned char lead = (unsigned char)moved;
  window->leads = malloc((size_t)grid->size);
  lat_status status = window->leads ? LAT_OK : LAT_OUT_OF_MEMORY("a window");
  if (lead != moved) status = LAT_FAIL(LAT_ERR_MPI, "MPI put a window far from its data");
  LAT_TRY(lat_grid_agree(grid, status, NULL));
  return lat_agree(
      lat_control(grid),
      LAT_MPI(MPI_Allgather(&lead, 1, MPI_BYTE, window->leads, 1, MPI_BYTE, lat_control(grid))),
      NULL);
}

lat_status lat_window_expose(lat_window *window) {
  lat_grid *grid = window->grid;
  size_t bytes = window->desc.count * window->desc.element_size;
  int lock = -1;
  lat_status status = lat_window_lock_creation(grid, &lock);
  if (status == LAT_OK) status = expose(grid, window->desc.data, bytes, &window->elements);
  if (status == LAT_OK)
    status = expose(grid, &window->own.count, sizeof window->own.count, &window->directory);
  lat_window_unlock_creation(lock);
  return status == LAT_OK ? find_leads(window) : status;
}
