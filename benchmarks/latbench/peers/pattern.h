/* What one rank sends, receives and copies in a hand-written exchange. */
#ifndef LATBENCH_PATTERN_H
#define LATBENCH_PATTERN_H

#include "core/workload.h"
#include "peers/move.h"

/** Both ends list the pieces that pass between them in the same order, with the same tags. */
typedef struct {
  region box;
  int peer, tag;
  move_op op;    /* between the array and the wire */
  bool in_pairs; /* two floats travel as one double */
} piece;

typedef struct {
  piece *items;
  int count;
} piece_list;

typedef struct {
  piece_list sends, recvs;
  move_list local;            /* done while the messages travel */
  move_list reads, rewrites;  /* the touching of all that the pattern fills and sends */
  size_t bytes, remote_bytes; /* filled in all, and from other ranks */
} pattern;

/** An empty pattern that lasts as long as the row. */
pattern *pattern_create(workload *work);

/* Empty boxes and MPI_PROC_NULL are passed over. MOVE_ROUND puts floats on the wire; the receiver
 * applies any other operator. MOVE_NARROW fills a box each of whose doubles holds two floats. */
void pattern_send(pattern *plan, const region *box, int peer, int tag, move_op op);
void pattern_recv(pattern *plan, const region *box, int peer, int tag, move_op op);
void pattern_copy(pattern *plan, const region *to, const region *from, move_op op);

#endif
