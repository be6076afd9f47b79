/* A queue of fixed-size cells from one writer to one reader. Neither ever waits here. */
#ifndef LAT_SHM_RING_H
#define LAT_SHM_RING_H

#include "shm/memory/copy.h"
#include "shm/sync/signal.h"

#define LAT_RING_CELLS 32
#define LAT_RING_CELL_BYTES (640 - sizeof(lat_signal))

typedef struct {
  _Alignas(LAT_LINE_PAIR) lat_signal consumed;
  _Alignas(LAT_LINE_PAIR) lat_signal diverted; /* counts what the writer sent another way */
  struct {
    _Alignas(LAT_LINE_PAIR) lat_signal stamp; /* cells written up to and including this one */
    char content[LAT_RING_CELL_BYTES];
  } cells[LAT_RING_CELLS];
} lat_ring;

/** The writer's or the reader's private view. */
typedef struct {
  lat_ring *ring;
  uint64_t position;
  uint64_t consumed; /* as the writer last saw it: looking costs a cache miss */
} lat_ring_end;

/** The content of the next cell to fill, or NULL if the ring is full. */
static inline void *lat_ring_vacancy(lat_ring_end *writer) {
  if (writer->position - writer->consumed == LAT_RING_CELLS) {
    writer->consumed = lat_signal_get(&writer->ring->consumed);
    if (writer->position - writer->consumed == LAT_RING_CELLS) return NULL;
  }
  return writer->ring->cells[writer->position % LAT_RING_CELLS].content;
}

/** Whether the reader has popped every cell that was pushed. */
static inline bool lat_ring_is_read(const lat_ring_end *writer) {
  return lat_signal_get(&writer->ring->consumed) == writer->position;
}

/** For a writer that goes on without an answer: wins back early a cell that it will fill soon. */
static inline void lat_ring_write_ahead(const lat_ring_end *writer) {
  const char *cell =
      (const char *)&writer->ring->cells[(writer->position + LAT_RING_CELLS / 8) % LAT_RING_CELLS];
  for (size_t at = 0; at < LAT_LINE_PAIR; at += LAT_LINE) lat_prefetch_to_write(cell + at);
}

static inline void lat_ring_push(lat_ring_end *writer) {
  uint64_t position = writer->position++;
  lat_signal_set(&writer->ring->cells[position % LAT_RING_CELLS].stamp, position + 1);
}

/** The content of the oldest cell, or NULL if the ring is empty. */
static inline const void *lat_ring_front(const lat_ring_end *reader) {
  size_t cell = reader->position % LAT_RING_CELLS;
  bool written = lat_signal_get(&reader->ring->cells[cell].stamp) == reader->position + 1;
  return written ? reader->ring->cells[cell].content : NULL;
}

static inline void lat_ring_pop(lat_ring_end *reader) {
  lat_signal_set(&reader->ring->consumed, ++reader->position);
}

#endif
