#include "peers/petsc.h"

#ifdef LATBENCH_PETSC
#include <petscsf.h>
#include <stdlib.h>

#define PETSC_CHECK(call) PetscCallAbort(MPI_COMM_WORLD, call)

typedef struct {
  PetscSF forest;
  MPI_Datatype site;
  double *sites;
} scatter;

static void end_petsc(void) { PETSC_CHECK(PetscFinalize()); }

static void start_petsc(void) {
  if (PetscInitializeCalled) return;
  PETSC_CHECK(PetscOptionsSetValue(NULL, "-no_signal_handler", NULL));
  PETSC_CHECK(PetscInitializeNoArguments());
  atexit(end_petsc);
}

static PetscInt place_of(const array *block, const int64_t x[]) {
  return (PetscInt)((array_site(block, x) - block->data) / block->components);
}

/* False for a site that the halo does not fill. All ranks' blocks are alike. */
static bool find_owner(const halo_case *shape, const lat_grid *grid, const array *block,
                       const int64_t x[], PetscSFNode *owner) {
  int coords[LAT_MAX_DIMS], outside = 0, rank = MPI_PROC_NULL;
  int64_t there[LAT_MAX_DIMS] = {0};
  for (int a = 0; a < shape->ndims; a++) {
    int side = (x[a] >= block->count[a]) - (x[a] < 0);
    outside += side != 0;
    coords[a] = lat_grid_coord(grid, a) + side;
    there[a] = x[a] - side * block->count[a];
  }
  if (!outside || (shape->star && outside > 1)) return false;
  LAT_CHECK(lat_grid_rank_at(grid, coords, &rank));
  *owner = (PetscSFNode){rank, place_of(block, there)};
  return rank != MPI_PROC_NULL;
}

static void set_graph(PetscSF forest, const halo_case *shape, const lat_grid *grid,
                      const array *block) {
  int64_t x[LAT_MAX_DIMS] = {0}, stored = 1, owned = 1;
  for (int a = 0; a < shape->ndims; a++) {
    x[a] = block->stored.start[a];
    stored *= block->stored.count[a];
    owned *= block->count[a];
  }
  PetscInt count = 0, *ghosts = allocate((size_t)(stored - owned), sizeof *ghosts);
  PetscSFNode owner, *owners = allocate((size_t)(stored - owned), sizeof *owners);
  do {
    if (!find_owner(shape, grid, block, x, &owner)) continue;
    ghosts[count] = place_of(block, x);
    owners[count++] = owner;
  } while (next_site(&block->stored, shape->ndims, x));
  PETSC_CHECK(PetscSFSetGraph(forest, (PetscInt)stored, count, ghosts, PETSC_COPY_VALUES, owners,
                              PETSC_COPY_VALUES));
  free(ghosts);
  free(owners);
}

static void run_scatter(void *plan) {
  const scatter *s = plan;
  PETSC_CHECK(PetscSFBcastBegin(s->forest, s->site, s->sites, s->sites, MPI_REPLACE));
  PETSC_CHECK(PetscSFBcastEnd(s->forest, s->site, s->sites, s->sites, MPI_REPLACE));
}

static void release_scatter(void *object) {
  scatter *s = object;
  PETSC_CHECK(PetscSFDestroy(&s->forest));
  if (s->site != MPI_DOUBLE) MPI_Type_free(&s->site);
}

void petsc_add_peer(workload *work, const halo_case *shape, lat_grid *grid, const array *block,
                    const payload *data) {
  start_petsc();
  scatter *s = workload_malloc(work, sizeof *s);
  *s = (scatter){.site = MPI_DOUBLE, .sites = block->data};
  if (block->components > 1) {
    MPI_Type_contiguous(block->components, MPI_DOUBLE, &s->site);
    MPI_Type_commit(&s->site);
  }
  /* The halo rows do not reorder, so the world's ranks are the grid's. */
  PETSC_CHECK(PetscSFCreate(PETSC_COMM_WORLD, &s->forest));
  set_graph(s->forest, shape, grid, block);
  PETSC_CHECK(PetscSFSetUp(s->forest));
  workload_defer(work, release_scatter, s);
  workload_add(work, "petsc", ROLE_PEER, data, run_scatter, s);
}
#else
void petsc_add_peer(workload *work, const halo_case *shape, lat_grid *grid, const array *block,
                    const payload *data) {
  (void)work, (void)shape, (void)grid, (void)block, (void)data;
}
#endif
