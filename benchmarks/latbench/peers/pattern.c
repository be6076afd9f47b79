#include "peers/pattern.h"

#include <stdlib.h>

static void release_pattern(void *object) {
  pattern *plan = object;
  free(plan->sends.items);
  free(plan->recvs.items);
  free(plan->local.items);
  free(plan->reads.items);
  free(plan->rewrites.items);
}

pattern *pattern_create(workload *work) {
  pattern *plan = workload_malloc(work, sizeof *plan);
  workload_defer(work, release_pattern, plan);
  return plan;
}

static void add_piece(piece_list *list, piece added) {
  list->items = reallocate(list->items, (size_t)list->count + 1, sizeof added);
  list->items[list->count++] = added;
}

static size_t bytes_of(const region *box) { return (size_t)region_elements(box) * sizeof(double); }

static void note_sent(pattern *plan, const region *box) {
  moves_add(&plan->rewrites, move_between(box, box, MOVE_REWRITE));
}

static void note_filled(pattern *plan, const region *box) {
  moves_add(&plan->reads, move_between(box, box, MOVE_READ));
  plan->bytes += bytes_of(box);
}

void pattern_send(pattern *plan, const region *box, int peer, int tag, move_op op) {
  if (peer == MPI_PROC_NULL || !bytes_of(box)) return;
  add_piece(&plan->sends, (piece){*box, peer, tag,
                                  op == MOVE_ROUND || op == MOVE_NARROW ? MOVE_NARROW : MOVE_COPY,
                                  op == MOVE_NARROW});
  note_sent(plan, box);
}

void pattern_recv(pattern *plan, const region *box, int peer, int tag, move_op op) {
  if (peer == MPI_PROC_NULL || !bytes_of(box)) return;
  add_piece(&plan->recvs, (piece){*box, peer, tag, op == MOVE_ROUND ? MOVE_WIDEN : op, false});
  note_filled(plan, box);
  plan->remote_bytes += bytes_of(box);
}

void pattern_copy(pattern *plan, const region *to, const region *from, move_op op) {
  if (!bytes_of(to)) return;
  region target = *to;
  if (op == MOVE_NARROW) {
    target.count[0] *= 2;
    target.step[0] /= 2;
  }
  moves_add(&plan->local, move_between(&target, from, op));
  if (op != MOVE_ZERO) note_sent(plan, from);
  note_filled(plan, to);
}
