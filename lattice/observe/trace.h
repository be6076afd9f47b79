/* Traces in OTF2: an archive for each grid, with calls and with messages by every route. */
#ifndef LAT_TRACE_H
#define LAT_TRACE_H

#include "lattice/observe/observe.h"

/** Collective, and fails together; always, in a build without OTF2. */
lat_status lat_trace_open(lat_grid *grid);

/** Collective. Does nothing without a trace. */
lat_status lat_trace_close(lat_grid *grid);

/** `name` must be a string constant. */
void lat_trace_call(lat_trace *trace, const char *name, bool enters);

typedef enum {
  LAT_TRACE_SEND,
  LAT_TRACE_SENT,
  LAT_TRACE_EXPECT,
  LAT_TRACE_RECEIVED
} lat_trace_event;

/** Each has tags of its own, and is a communicator in the trace. */
typedef enum {
  LAT_TRACE_EXCHANGES,
  LAT_TRACE_LINKS,
  LAT_TRACE_MESSAGES,
  LAT_TRACE_COMMS
} lat_trace_comm;

/** `owner` is any address that is this message's alone while it is in flight. */
void lat_trace_message(lat_trace *trace, lat_trace_event event, lat_trace_comm use,
                       const void *owner, int peer, int tag, size_t bytes);

#endif
