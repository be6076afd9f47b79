#include "lattice/observe/otf2.h"

#include "lattice/context/context.h"

#include <errno.h>
#include <latcomm/debug.h>
#include <otf2/otf2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define OTF2_MPI_UINT64_T MPI_UINT64_T
#define OTF2_MPI_INT64_T MPI_INT64_T
#include <otf2/OTF2_MPI_Collectives.h>

enum { MOST_CALLS = 128, CALL_NAME_BYTES = 64 };

struct lat_trace {
  lat_trace_head head;
  OTF2_Archive *archive;
  OTF2_EvtWriter *events;
  double epoch;
  bool failed;
  const char *calls[MOST_CALLS]; /* numbered as this rank first made them */
  uint32_t call_count;
};

static OTF2_TimeStamp now(const lat_trace *trace) {
  return (OTF2_TimeStamp)((lat_time() - trace->epoch) * 1e9);
}

static void note(lat_trace *trace, OTF2_ErrorCode code) { trace->failed |= code != OTF2_SUCCESS; }

static lat_status outcome(const lat_grid *grid, const lat_trace *trace) {
  if (!trace->failed) return LAT_OK;
  return LAT_FAIL(LAT_ERR_IO, "the trace cannot be written in %s", grid->desc.trace_folder);
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final) {
  (void)data, (void)type, (void)location, (void)caller, (void) final;
  return OTF2_FLUSH;
}

/* The first free name, so that no grid and no run overwrites another's trace. */
static lat_status claim_folder(const char *parent, char path[PATH_MAX]) {
  mkdir(parent, 0777);
  for (int number = 1;; number++) {
    LAT_REQUIRE(snprintf(path, PATH_MAX, "%s/grid%d", parent, number) < PATH_MAX,
                "trace_folder is too long");
    if (mkdir(path, 0777) == 0) return LAT_OK;
    if (errno != EEXIST)
      return LAT_FAIL(LAT_ERR_IO, "the trace folder %s cannot be made: %m", path);
  }
}

static lat_status open_archive(const lat_grid *grid, lat_trace *trace) {
  static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
  char path[PATH_MAX] = "";
  LAT_TRY(lat_agree(lat_control(grid),
                    grid->rank == LAT_BOSS ? claim_folder(grid->desc.trace_folder, path) : LAT_OK,
                    NULL));
  LAT_TRY(lat_agree(lat_control(grid),
                    LAT_MPI(MPI_Bcast(path, sizeof path, MPI_CHAR, LAT_BOSS, lat_control(grid))),
                    NULL));
  trace->archive = OTF2_Archive_Open(
      path, "trace", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
      OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  trace->failed = !trace->archive;
  LAT_TRY(lat_agree(lat_control(grid), outcome(grid, trace), NULL));
  note(trace, OTF2_Archive_SetFlushCallbacks(trace->archive, &flushing, NULL));
  note(trace,
       OTF2_MPI_Archive_SetCollectiveCallbacks(trace->archive, lat_control(grid), MPI_COMM_NULL));
  note(trace, OTF2_Archive_OpenEvtFiles(trace->archive));
  trace->events = OTF2_Archive_GetEvtWriter(trace->archive, (OTF2_LocationRef)grid->rank);
  trace->failed |= !trace->events;
  LAT_TRY(lat_agree(lat_control(grid), outcome(grid, trace), NULL));
  /* A node's ranks share a clock, and all nodes start theirs as they leave that agreement. */
  trace->epoch = lat_time();
  return lat_agree(
      lat_control(grid),
      LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, &trace->epoch, 1, MPI_DOUBLE, MPI_MIN, grid->node.comm)),
      NULL);
}

static lat_status open_trace(lat_grid *grid) {
  lat_trace *trace = calloc(1, sizeof *trace);
  lat_status status =
      lat_agree(lat_control(grid), trace ? LAT_OK : LAT_OUT_OF_MEMORY("a trace"), NULL);
  if (status == LAT_OK) status = open_archive(grid, trace);
  if (status == LAT_OK) {
    trace->head.writer = &lat_otf2_module;
    grid->observer.trace = trace;
    return LAT_OK;
  }
  if (trace && trace->archive) OTF2_Archive_Close(trace->archive);
  free(trace);
  return status;
}

static void write_call(lat_trace *trace, const char *name, bool enters) {
  uint32_t call = 0;
  while (call < trace->call_count && trace->calls[call] != name) call++;
  if (call == MOST_CALLS) return;
  if (call == trace->call_count) trace->calls[trace->call_count++] = name;
  note(trace, (enters ? OTF2_EvtWriter_Enter : OTF2_EvtWriter_Leave)(trace->events, NULL,
                                                                     now(trace), call));
}

static void write_message(lat_trace *trace, lat_trace_event event, lat_trace_comm use,
                          const void *owner, int peer, int tag, size_t bytes) {
  if (peer == MPI_PROC_NULL) return;
  /* One owner may have both a send and a receive in flight. */
  uint64_t request = (uintptr_t)owner + (event >= LAT_TRACE_EXPECT);
  if (event == LAT_TRACE_SEND || event == LAT_TRACE_RECEIVED)
    note(trace,
         (event == LAT_TRACE_SEND ? OTF2_EvtWriter_MpiIsend : OTF2_EvtWriter_MpiIrecv)(
             trace->events, NULL, now(trace), (uint32_t)peer, use, (uint32_t)tag, bytes, request));
  else
    note(trace, (event == LAT_TRACE_SENT
                     ? OTF2_EvtWriter_MpiIsendComplete
                     : OTF2_EvtWriter_MpiIrecvRequest)(trace->events, NULL, now(trace), request));
}

/* The global definitions, which the boss alone writes: on other ranks `writer` is NULL. */
typedef struct {
  lat_trace *trace;
  OTF2_GlobalDefWriter *writer;
  OTF2_StringRef strings;
} definitions;

static OTF2_StringRef define_string(definitions *d, const char *text) {
  note(d->trace, OTF2_GlobalDefWriter_WriteString(d->writer, d->strings, text));
  return d->strings++;
}

/* The lowest rank with a call that has no global number yet names it, until none is left. */
static lat_status number_calls(const lat_grid *grid, definitions *d, uint32_t numbers[]) {
  const lat_trace *trace = d->trace;
  memset(numbers, 0xff, MOST_CALLS * sizeof *numbers);
  for (uint32_t region = 0;; region++) {
    uint32_t mine = 0;
    while (mine < trace->call_count && numbers[mine] != UINT32_MAX) mine++;
    int speaker = mine < trace->call_count ? grid->rank : INT_MAX;
    LAT_TRY(LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, lat_control(grid))));
    if (speaker == INT_MAX) return LAT_OK;
    char name[CALL_NAME_BYTES] = "";
    if (speaker == grid->rank) snprintf(name, sizeof name, "%s", trace->calls[mine]);
    LAT_TRY(LAT_MPI(MPI_Bcast(name, sizeof name, MPI_CHAR, speaker, lat_control(grid))));
    for (uint32_t call = 0; call < trace->call_count; call++)
      if (strcmp(trace->calls[call], name) == 0) numbers[call] = region;
    if (!d->writer) continue;
    OTF2_StringRef text = define_string(d, name);
    note(d->trace, OTF2_GlobalDefWriter_WriteRegion(
                       d->writer, region, text, text, text, OTF2_REGION_ROLE_FUNCTION,
                       OTF2_PARADIGM_MPI, OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0));
  }
}

static void write_call_numbers(const lat_grid *grid, lat_trace *trace, const uint32_t numbers[]) {
  note(trace, OTF2_Archive_OpenDefFiles(trace->archive));
  OTF2_DefWriter *writer = OTF2_Archive_GetDefWriter(trace->archive, (OTF2_LocationRef)grid->rank);
  OTF2_IdMap *map = trace->call_count
                        ? OTF2_IdMap_CreateFromUint32Array(trace->call_count, numbers, false)
                        : NULL;
  if (map) note(trace, OTF2_DefWriter_WriteMappingTable(writer, OTF2_MAPPING_REGION, map));
  OTF2_IdMap_Free(map);
  note(trace, OTF2_Archive_CloseDefWriter(trace->archive, writer));
  note(trace, OTF2_Archive_CloseDefFiles(trace->archive));
}

/* `numbers` comes with each rank's count of events, and is reused for the list of ranks. */
static void define_ranks(definitions *d, uint32_t ranks, uint64_t numbers[]) {
  static const char *const names[LAT_TRACE_COMMS] = {"exchanges", "plans and links", "messages"};
  OTF2_StringRef job = define_string(d, "grid");
  note(d->trace, OTF2_GlobalDefWriter_WriteSystemTreeNode(d->writer, 0, job, job,
                                                          OTF2_UNDEFINED_SYSTEM_TREE_NODE));
  for (uint32_t rank = 0; rank < ranks; rank++) {
    char text[32];
    snprintf(text, sizeof text, "rank %u", rank);
    OTF2_StringRef name = define_string(d, text);
    note(d->trace, OTF2_GlobalDefWriter_WriteLocationGroup(d->writer, rank, name,
                                                           OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                           OTF2_UNDEFINED_LOCATION_GROUP));
    note(d->trace, OTF2_GlobalDefWriter_WriteLocation(
                       d->writer, rank, name, OTF2_LOCATION_TYPE_CPU_THREAD, numbers[rank], rank));
    numbers[rank] = rank;
  }
  for (OTF2_GroupRef group = 0; group < 2; group++)
    note(d->trace, OTF2_GlobalDefWriter_WriteGroup(
                       d->writer, group, job,
                       group ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_LOCATIONS,
                       OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, ranks, numbers));
  for (OTF2_CommRef use = 0; use < LAT_TRACE_COMMS; use++)
    note(d->trace, OTF2_GlobalDefWriter_WriteComm(d->writer, use, define_string(d, names[use]), 1,
                                                  OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE));
}

static lat_status finish(const lat_grid *grid, lat_trace *trace, uint64_t event_counts[]) {
  MPI_Comm comm = lat_control(grid);
  uint64_t events = 0, length = now(trace);
  note(trace, OTF2_EvtWriter_GetNumberOfEvents(trace->events, &events));
  note(trace, OTF2_Archive_CloseEvtWriter(trace->archive, trace->events));
  note(trace, OTF2_Archive_CloseEvtFiles(trace->archive));
  LAT_TRY(
      LAT_MPI(MPI_Gather(&events, 1, MPI_UINT64_T, event_counts, 1, MPI_UINT64_T, LAT_BOSS, comm)));
  LAT_TRY(LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, &length, 1, MPI_INT64_T, MPI_MAX, comm)));

  definitions d = {
      trace, grid->rank == LAT_BOSS ? OTF2_Archive_GetGlobalDefWriter(trace->archive) : NULL, 0};
  if (d.writer) {
    note(trace, OTF2_GlobalDefWriter_WriteClockProperties(d.writer, 1000000000, 0, length + 1,
                                                          OTF2_UNDEFINED_TIMESTAMP));
    define_ranks(&d, (uint32_t)grid->size, event_counts);
  }
  uint32_t numbers[MOST_CALLS];
  LAT_TRY(number_calls(grid, &d, numbers));
  write_call_numbers(grid, trace, numbers);
  return LAT_OK;
}

static lat_status close_trace(lat_grid *grid) {
  lat_trace *trace = grid->observer.trace;
  grid->observer.trace = NULL;
  uint64_t *event_counts =
      calloc(grid->rank == LAT_BOSS ? (size_t)grid->size : 1, sizeof *event_counts);
  lat_status status =
      lat_agree(lat_control(grid), event_counts ? LAT_OK : LAT_OUT_OF_MEMORY("a trace"), NULL);
  if (status == LAT_OK) status = finish(grid, trace, event_counts);
  note(trace, OTF2_Archive_Close(trace->archive));
  status = lat_agree(lat_control(grid), lat_first_failure(status, outcome(grid, trace)), NULL);
  free(event_counts);
  free(trace);
  return status;
}

const lat_trace_writer lat_otf2_module = {open_trace, close_trace, write_call, write_message};
