/* PETSc as a peer of plain halos, where latbench is built with it. */
#ifndef LATBENCH_PETSC_H
#define LATBENCH_PETSC_H

#include "stencil/halo_case.h"

/** Collective. Adds a star forest whose leaves are the ghosts alone, filled in place: the scatter
 *  behind a DMDA, without its copy of the owned sites. Does nothing without PETSc. */
void petsc_add_peer(workload *work, const halo_case *shape, lat_grid *grid, const array *block,
                    const payload *data);

#endif
