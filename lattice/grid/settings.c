/* A grid's description: its checks, and the settings that the environment may give. */
#include "lattice/core/c_locale.h"
#include "lattice/grid/grid.h"
#include "lattice/grid/layout.h"
#include "lattice/memory/memory.h"
#include "lattice/observe/observe.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* An empty variable counts as unset, as it does for shells. */
static const char *setting(const char *name) {
  const char *text = getenv(name);
  return text && *text ? text : NULL;
}

static lat_status resolve_switch(const char *member, const char *variable, lat_switch usual,
                                 lat_switch *value) {
  LAT_REQUIRE((unsigned)*value <= LAT_OFF, "%s is %d, which is no lat_switch", member, (int)*value);
  const char *text = setting(variable);
  if (*value != LAT_DEFAULT) return LAT_OK;
  *value = usual;
  if (!text) return LAT_OK;
  bool on = strcasecmp(text, "on") == 0 || strcmp(text, "1") == 0;
  LAT_REQUIRE(on || strcasecmp(text, "off") == 0 || strcmp(text, "0") == 0,
              "%s is \"%s\", but must be on or off", variable, text);
  *value = on ? LAT_ON : LAT_OFF;
  return LAT_OK;
}

bool lat_shm_is_on_by_default(void) {
  lat_switch shm = LAT_DEFAULT;
  return resolve_switch("shm", "LATCOMM_SHM", LAT_ON, &shm) == LAT_OK && shm == LAT_ON;
}

static lat_status resolve_stall(double *seconds) {
  LAT_REQUIRE(*seconds >= 0, "stall_seconds is %g, but must not be negative", *seconds);
  const char *text = setting("LATCOMM_STALL");
  if (*seconds > 0 || !text) return LAT_OK;
  char *end = "";
  LAT_IN_C_LOCALE(*seconds = strcasecmp(text, "off") == 0 ? INFINITY : strtod(text, &end));
  LAT_REQUIRE(
      !*end && *seconds > 0,
      "LATCOMM_STALL is \"%s\", but must be a number of seconds above 0, such as 0.5, or off",
      text);
  return LAT_OK;
}

static lat_status resolve_node_size(int *node_size) {
  LAT_REQUIRE(*node_size >= 0, "node_size is %d, but must not be negative", *node_size);
  const char *text = setting("LATCOMM_NODE_SIZE");
  if (*node_size || !text) return LAT_OK;
  char *end = NULL;
  errno = 0;
  long value = strtol(text, &end, 10);
  LAT_REQUIRE(!errno && !*end && value >= 1 && value <= INT_MAX,
              "LATCOMM_NODE_SIZE is \"%s\", but must be a whole number from 1", text);
  *node_size = (int)value;
  return LAT_OK;
}

lat_status lat_resolve_geometry(const lat_grid_desc *given, lat_grid_desc *desc) {
  LAT_REQUIRE(given, "desc is NULL");
  LAT_REQUIRE(given->ndims >= 1 && given->ndims <= LAT_MAX_DIMS, "ndims is %d, but must be 1 to %d",
              given->ndims, LAT_MAX_DIMS);
  *desc = *given;
  for (int axis = 0; axis < desc->ndims; axis++) {
    LAT_REQUIRE(desc->ranks[axis] >= 0, "ranks[%d] is %d, but must not be negative", axis,
                desc->ranks[axis]);
    LAT_REQUIRE(desc->extent[axis] >= 0, "extent[%d] is %" PRId64 ", but must not be negative",
                axis, desc->extent[axis]);
    LAT_REQUIRE(desc->multiple[axis] >= 0, "multiple[%d] is %d, but must not be negative", axis,
                desc->multiple[axis]);
    LAT_REQUIRE(!desc->multiple[axis] || desc->extent[axis],
                "multiple[%d] is given, but extent[%d] is not", axis, axis);
  }
  /* Axes that were counted from 1 show here. "Periodic on all eight" means no more than it says. */
  for (int axis = desc->ndims; axis < LAT_MAX_DIMS; axis++) {
    LAT_REQUIRE(!desc->periodic[axis] || desc->periodic[0],
                "periodic[%d] is set, but ndims is %d: axes count from 0", axis, desc->ndims);
    LAT_REQUIRE(desc->ranks[axis] == 0 || desc->ranks[axis] == 1,
                "ranks[%d] is %d, but ndims is %d", axis, desc->ranks[axis], desc->ndims);
    LAT_REQUIRE(desc->extent[axis] == 0 || desc->extent[axis] == 1,
                "extent[%d] is %" PRId64 ", but ndims is %d", axis, desc->extent[axis],
                desc->ndims);
    desc->ranks[axis] = 1;
    desc->periodic[axis] = false;
    desc->extent[axis] = desc->multiple[axis] = 0;
  }
  return LAT_OK;
}

lat_status lat_grid_desc_resolve(const lat_grid_desc *given, lat_grid_desc *desc) {
  LAT_TRY(lat_resolve_geometry(given, desc));
  LAT_TRY(resolve_switch("shm", "LATCOMM_SHM", LAT_ON, &desc->shm));
  LAT_TRY(resolve_switch("tune", "LATCOMM_TUNE", LAT_ON, &desc->tune));
  LAT_TRY(resolve_switch("check", "LATCOMM_CHECK", LAT_OFF, &desc->check));
  LAT_TRY(resolve_switch("report", "LATCOMM_REPORT", LAT_OFF, &desc->report));
  LAT_TRY(resolve_switch("stats", "LATCOMM_STATS", desc->report, &desc->stats));
  LAT_TRY(
      resolve_switch("gpu_aware_mpi", "LATCOMM_GPU_AWARE_MPI", LAT_DEFAULT, &desc->gpu_aware_mpi));
  LAT_TRY(resolve_stall(&desc->stall_seconds));
  if (!desc->trace_folder || !*desc->trace_folder) desc->trace_folder = setting("LATCOMM_TRACE");
  return resolve_node_size(&desc->node_size);
}

lat_status lat_grid_desc_compare(MPI_Comm comm, const lat_grid_desc *desc) {
  lat_arguments arguments = {0};
  lat_add_argument(&arguments, "ndims", -1, desc->ndims);
  lat_add_argument(&arguments, "reorder", -1, desc->reorder);
  lat_add_argument(&arguments, "shm (LATCOMM_SHM)", -1, desc->shm);
  lat_add_argument(&arguments, "node_size (LATCOMM_NODE_SIZE)", -1, desc->node_size);
  lat_add_argument(&arguments, "tune (LATCOMM_TUNE)", -1, desc->tune);
  lat_add_argument(&arguments, "check (LATCOMM_CHECK)", -1, desc->check);
  lat_add_argument(&arguments, "stats (LATCOMM_STATS)", -1, desc->stats);
  lat_add_argument(&arguments, "report (LATCOMM_REPORT)", -1, desc->report);
  lat_add_argument(&arguments, "gpu_aware_mpi (LATCOMM_GPU_AWARE_MPI)", -1, desc->gpu_aware_mpi);
  lat_add_argument(&arguments, "whether stall_seconds (LATCOMM_STALL) is set", -1,
                   lat_stall_is_set(desc));
  lat_add_argument(&arguments, "whether trace_folder (LATCOMM_TRACE) is set", -1,
                   desc->trace_folder != NULL);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    lat_add_argument(&arguments, "ranks", axis, desc->ranks[axis]);
    lat_add_argument(&arguments, "periodic", axis, desc->periodic[axis]);
    lat_add_argument(&arguments, "extent", axis, desc->extent[axis]);
    lat_add_argument(&arguments, "multiple", axis, desc->multiple[axis]);
  }
  return lat_agree(comm, LAT_OK, &arguments);
}
