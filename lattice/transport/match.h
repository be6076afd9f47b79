/* Where a tagged send and its receive meet on a node.
 *
 * Each direction of a pair of ranks has a table of cells. Both ends count their operations with
 * each tag, and so compute the same cell for a message. The end that comes first claims the cell.
 * If another message still occupies it, the end "overflows": it posts to MPI instead, and adds to a
 * count in the cell. While that count is above 0, every new message for the cell overflows too, so
 * the other end makes the same choice. There are thus no queues to search, and no bound on the
 * messages in flight. */
#ifndef LAT_MATCH_H
#define LAT_MATCH_H

#include "lattice/core/cache.h"
#include "lattice/transport/tagged.h"

#define LAT_CELLS 32
#define LAT_INLINE_BYTES (5 * LAT_LINE_PAIR - 2 * sizeof(lat_signal) - sizeof(size_t))

/** Where a receive that came first wants its payload. */
typedef enum { LAT_TO_SLOT, LAT_TO_BUFFER, LAT_TO_MPI } lat_destination;

struct lat_cell {
  _Alignas(LAT_LINE_PAIR) lat_signal claim;
  lat_signal state;
  size_t bytes; /* the size of the message, set by the sender */
  union {
    char data[LAT_INLINE_BYTES]; /* a payload that fits here needs no slot */
    struct {
      lat_ref source; /* set by the sender: a slot, or its buffer */
      lat_ref target; /* this and the members below are set by the receiver */
      uint64_t capacity;
      lat_destination destination;
    };
  };
};

enum { LAT_TAGS_A_PAGE = 256 };

/** One end's view of a table. */
struct lat_table {
  lat_cell *cells;             /* LAT_CELLS of them, in shared memory */
  uint64_t serials[LAT_CELLS]; /* of the last message in each cell that this end took part in */
  uint8_t *sequences[LAT_MAX_TAG / LAT_TAGS_A_PAGE + 1]; /* a count for each tag, made on demand */
};

/** The index of the cell for the next message with the operation's tag. Consecutive tags start five
 *  cells apart, so that a sender can be a few steps ahead without a collision. */
static inline unsigned lat_next_index(const lat_operation *operation) {
  return ((unsigned)operation->tag * 5 + *operation->sequence) % LAT_CELLS;
}

/** Prefetches all the cache lines of that cell that the message will fill, so that they arrive
 *  together. */
static inline void lat_prefetch_next_cell(const lat_operation *operation, bool to_write) {
  const lat_cell *cell = &operation->table->cells[lat_next_index(operation)];
  size_t bytes = operation->buffer.capacity <= LAT_INLINE_BYTES ? operation->buffer.capacity : 0;
  for (const char *line = (const char *)cell; line < cell->data + bytes; line += LAT_LINE)
    if (to_write)
      lat_prefetch_to_write(line);
    else
      __builtin_prefetch(line);
}

typedef enum { LAT_FIRST, LAT_SECOND, LAT_OVERFLOWED, LAT_NOT_YET } lat_arrival;

/** Finds the operation's cell, and sets its `cell` and `message`. Without `claims` it leaves a free
 *  cell alone, and without `overflows` it does not overflow from an occupied one. It then gives
 *  LAT_NOT_YET, and must be called again. After LAT_SECOND, the first end's state has been set. */
lat_arrival lat_match(lat_operation *operation, bool claims, bool overflows);

/** Whether so many messages have overflowed from this send's cell that it should be synchronous, to
 *  bound MPI's unexpected queue. */
bool lat_finds_long_queue(const lat_operation *send);

/** The receiver calls this once a message that overflowed has arrived. */
void lat_end_overflow(lat_cell *cell);

#endif
