/* The module that writes traces with OTF2. Its functions are those of trace.h. */
#ifndef LAT_OTF2_H
#define LAT_OTF2_H

#include "lattice/core/module.h"
#include "lattice/observe/trace.h"

typedef struct {
  lat_status (*open)(lat_grid *grid);
  lat_status (*close)(lat_grid *grid);
  void (*call)(lat_trace *trace, const char *name, bool enters);
  void (*message)(lat_trace *trace, lat_trace_event event, lat_trace_comm use, const void *owner,
                  int peer, int tag, size_t bytes);
} lat_trace_writer;

LAT_MODULE_TABLE const lat_trace_writer lat_otf2_module;

/** The start of what the module keeps of a trace. */
typedef struct {
  const lat_trace_writer *writer;
} lat_trace_head;

#endif
