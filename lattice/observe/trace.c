#include "lattice/observe/trace.h"

#include "lattice/context/context.h"
#include "lattice/observe/otf2.h"

static const lat_trace_writer *writer_of(const lat_trace *trace) {
  return ((const lat_trace_head *)trace)->writer;
}

lat_status lat_trace_open(lat_grid *grid) {
#ifdef LAT_HAVE_OTF2
  const void *writer = NULL;
  LAT_TRY(lat_agree(lat_control(grid), lat_module_find("otf2", &lat_otf2_module, &writer), NULL));
  return ((const lat_trace_writer *)writer)->open(grid);
#else
  return LAT_FAIL(LAT_ERR_ARGUMENT,
                  "trace_folder (LATCOMM_TRACE) is \"%s\", but latcomm was built without OTF2",
                  grid->desc.trace_folder);
#endif
}

lat_status lat_trace_close(lat_grid *grid) {
  return grid->observer.trace ? writer_of(grid->observer.trace)->close(grid) : LAT_OK;
}

void lat_trace_call(lat_trace *trace, const char *name, bool enters) {
  writer_of(trace)->call(trace, name, enters);
}

void lat_trace_message(lat_trace *trace, lat_trace_event event, lat_trace_comm use,
                       const void *owner, int peer, int tag, size_t bytes) {
  writer_of(trace)->message(trace, event, use, owner, peer, tag, bytes);
}
