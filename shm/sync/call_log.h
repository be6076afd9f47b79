/* A rank's record of the collective calls that it has begun, in shared memory. Only that rank
 * writes it. Others read it once a wait has lasted long, to learn whether the awaited data can
 * still come, and after a mismatch, to name the calls. So it normally stays in its owner's cache.
 */
#ifndef LAT_SHM_CALL_LOG_H
#define LAT_SHM_CALL_LOG_H

#include "shm/sync/signal.h"

#include <stddef.h>

#define LAT_CALL_LOG_DEPTH 32

/** Calls are numbered from 1. Ranks that make the same call have the same signature, whose lowest
 *  byte is zero. */
typedef struct {
  uint64_t number, signature;
} lat_call_id;

/** A call's arguments, packed by the caller. */
typedef struct {
  uint64_t count, others;
} lat_call_words;

/** Start it zeroed. */
typedef struct {
  lat_signal number, signature; /* of the latest call */
  lat_signal stopped;
  struct {
    lat_signal count, others;
  } recent[LAT_CALL_LOG_DEPTH];
  char reason[512]; /* for stopping: written once, before `stopped` is set */
} lat_call_log;

static inline void lat_call_log_add(lat_call_log *log, lat_call_id id, lat_call_words words) {
  lat_signal_set(&log->recent[id.number % LAT_CALL_LOG_DEPTH].count, words.count);
  lat_signal_set(&log->recent[id.number % LAT_CALL_LOG_DEPTH].others, words.others);
  lat_signal_set(&log->signature, id.signature);
  lat_signal_set(&log->number, id.number);
}

/** Whether the owner will publish nothing more for that call: it has stopped, has begun a later
 *  call, or has begun a different call under that number. */
static inline bool lat_call_log_rules_out(lat_call_log *log, lat_call_id id) {
  uint64_t latest = lat_signal_get(&log->number);
  return lat_signal_get(&log->stopped) || latest > id.number ||
         (latest == id.number && lat_signal_get(&log->signature) != id.signature);
}

/** False if that call has not begun, or is too old. */
static inline bool lat_call_log_read(lat_call_log *log, uint64_t number, lat_call_words *words) {
  if (lat_signal_get(&log->number) < number) return false;
  words->count = lat_signal_get(&log->recent[number % LAT_CALL_LOG_DEPTH].count);
  words->others = lat_signal_get(&log->recent[number % LAT_CALL_LOG_DEPTH].others);
  /* The owner may already be writing the entry after its latest. */
  return lat_signal_get(&log->number) + 1 < number + LAT_CALL_LOG_DEPTH;
}

#endif
