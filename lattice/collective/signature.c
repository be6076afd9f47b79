/* Describes collective calls for error messages. */
#include "lattice/collective/signature.h"

#include "lattice/core/types.h"

#include <inttypes.h>
#include <stdio.h>

enum { COUNT, TYPE, OP, AXIS, ROOT };

#define REDUCES [COUNT] = "count", [TYPE] = "type", [OP] = "op"

static const lat_named_arguments kinds[LAT_CALL_KIND_COUNT] = {
    [LAT_CALL_AGREEMENT] = {.kind = "a create, a destroy or the like"},
    [LAT_CALL_COMPARISON] = {.kind = "a call that first compares its arguments"},
    [LAT_CALL_BARRIER] = {.kind = "a barrier"},
    [LAT_CALL_NODE_BARRIER] = {.kind = "a node barrier"},
    [LAT_CALL_REDUCTION] = {"a reduction", .names = {REDUCES, [AXIS] = "axis"}},
    [LAT_CALL_REDUCTION_BEGIN] = {"a non-blocking reduction", .names = {REDUCES}},
    [LAT_CALL_USER_REDUCTION] = {"a reduction by a function",
                                 .names = {"count", [ROOT] = "element_size"}},
    [LAT_CALL_LOCATED_REDUCTION] = {"a reduction with places", .names = {REDUCES}},
    [LAT_CALL_EXACT_SUM] = {"an exact sum", .names = {"count"}},
    [LAT_CALL_SCAN] = {"a scan", .names = {REDUCES}},
    [LAT_CALL_EXSCAN] = {"an exclusive scan", .names = {REDUCES}},
    [LAT_CALL_BROADCAST] = {"a broadcast", .names = {"bytes", [ROOT] = "root"}},
    [LAT_CALL_ALL_TO_ALL] = {"an all-to-all", .names = {"block_bytes", [AXIS] = "axis"}},
    [LAT_CALL_GATHER] = {.kind = "lat_gather"},
    [LAT_CALL_GATHERV] = {.kind = "lat_gatherv"},
    [LAT_CALL_ALLGATHER] = {.kind = "lat_allgather"},
    [LAT_CALL_ALLGATHERV] = {.kind = "lat_allgatherv"}};

lat_named_arguments lat_name_arguments(lat_signature call) {
  lat_named_arguments named = kinds[call.kind];
  named.values[COUNT] = (int64_t)call.count;
  named.values[TYPE] = call.type;
  named.values[OP] = call.op;
  named.values[AXIS] = call.axis;
  named.values[ROOT] = call.root;
  return named;
}

void lat_describe_call(lat_call_words words, char *text, size_t size) {
  lat_signature call = lat_unpack_signature(words);
  lat_named_arguments named = lat_name_arguments(call);
  if (lat_was_refused(words)) {
    snprintf(text, size, "%s that was refused", named.kind);
    return;
  }
  char list[160] = "";
  for (int i = 0; i < LAT_SIGNATURE_ARGUMENTS; i++) {
    if (!named.names[i] || (i == AXIS && call.axis == LAT_ALL_AXES)) continue;
    size_t used = strlen(list);
    if (i == TYPE || i == OP)
      snprintf(list + used, sizeof list - used, ", %s",
               i == TYPE ? lat_type_name((lat_type)call.type) : lat_op_name((lat_op)call.op));
    else
      snprintf(list + used, sizeof list - used, ", %s %" PRId64, named.names[i], named.values[i]);
  }
  if (list[0])
    snprintf(text, size, "%s (%s)", named.kind, list + strlen(", "));
  else
    snprintf(text, size, "%s", named.kind);
}

static void describe_caller(int rank, lat_numbered_call call, bool with_number, char *text,
                            size_t size) {
  char who[24] = "some", what[192], when[40] = "";
  if (rank >= 0) snprintf(who, sizeof who, "rank %d", rank);
  lat_describe_call(call.words, what, sizeof what);
  if (with_number) snprintf(when, sizeof when, " as call %" PRIu64, call.number);
  snprintf(text, size, "%s made %s%s", who, what, when);
}

void lat_name_different_calls(int rank, lat_numbered_call call, int other_rank,
                              lat_numbered_call other_call) {
  char first[288], second[288];
  describe_caller(rank, call, call.number != other_call.number, first, sizeof first);
  describe_caller(other_rank, other_call, call.number != other_call.number, second, sizeof second);
  lat_set_error("ranks made different collective calls: %s, but %s", first, second);
}
