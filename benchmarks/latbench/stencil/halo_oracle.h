/* What every site must hold after a halo exchange, worked out from its global index alone. */
#ifndef LATBENCH_HALO_ORACLE_H
#define LATBENCH_HALO_ORACLE_H

#include "stencil/halo_case.h"

/** Sets the sites that an exchange reads or writes, and those around them. */
void halo_oracle_fill(const halo_case *shape, const array *block, int salt);

/** With `strict`, ghosts that nobody asked for must be as they were. */
bool halo_oracle_check(const halo_case *shape, const array *block, int salt, bool strict);

#endif
