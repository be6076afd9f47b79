#include "peers/all_to_all.h"

#include "peers/exchange.h"

#include <stdlib.h>

/* What a rank sends, or what it receives. The lists are by rank. */
typedef struct {
  char *base;
  int *counts, *offsets;
  MPI_Datatype *types;
  move_list packing; /* or unpacking */
} half;

typedef struct {
  MPI_Comm row;
  half out, in;
  const move_list *local; /* a rank's own block is copied directly, and not by MPI */
} all_to_all;

static int rank_in(MPI_Comm row, int world) {
  MPI_Group all, some;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  MPI_Comm_group(row, &some);
  int rank = 0;
  MPI_Group_translate_ranks(all, 1, &world, some, &rank);
  MPI_Group_free(&all);
  MPI_Group_free(&some);
  return rank;
}

static void release_type(void *type) { MPI_Type_free(type); }

/* For MPI_Alltoallw with `typed`. For MPI_Alltoallv, blocks are packed unless each is one run. */
static half describe(workload *work, const piece_list *list, MPI_Comm row, bool typed,
                     bool sending) {
  int size = 0;
  MPI_Comm_size(row, &size);
  half made = {.counts = workload_malloc(work, (size_t)size * sizeof(int)),
               .offsets = workload_malloc(work, (size_t)size * sizeof(int)),
               .types = workload_malloc(work, (size_t)size * sizeof(MPI_Datatype))};
  for (int rank = 0; rank < size; rank++) made.types[rank] = MPI_DOUBLE;
  bool packs = false;
  size_t total = 0;
  for (const piece *p = list->items; p < list->items + list->count; p++) {
    move loop = move_between(&p->box, &p->box, MOVE_COPY);
    packs |= !typed && !move_is_one_run(&loop);
    total += (size_t)region_elements(&p->box) * sizeof(double);
    if (!made.base || p->box.base < made.base) made.base = p->box.base;
  }
  if (packs || !made.base) made.base = workload_malloc(work, total);

  char *packed = made.base;
  for (const piece *p = list->items; p < list->items + list->count; p++) {
    int rank = rank_in(row, p->peer);
    ptrdiff_t offset = (packs ? packed : p->box.base) - made.base;
    made.offsets[rank] = (int)(typed ? offset : offset / (ptrdiff_t)sizeof(double));
    made.counts[rank] = typed ? 1 : (int)region_elements(&p->box);
    if (typed) {
      made.types[rank] = region_type(&p->box);
      MPI_Type_commit(&made.types[rank]);
      workload_defer(work, release_type, &made.types[rank]);
    } else if (packs) {
      region wire = region_packed(&p->box, packed, sizeof(double));
      moves_add(&made.packing,
                move_between(sending ? &wire : &p->box, sending ? &p->box : &wire, MOVE_COPY));
      packed += (size_t)made.counts[rank] * sizeof(double);
    }
  }
  workload_defer(work, free, made.packing.items);
  return made;
}

static void run_packed(void *plan) {
  const all_to_all *peer = plan;
  const half *out = &peer->out, *in = &peer->in;
  moves_run(&out->packing, 1);
  MPI_Alltoallv(out->base, out->counts, out->offsets, MPI_DOUBLE, in->base, in->counts, in->offsets,
                MPI_DOUBLE, peer->row);
  moves_run(peer->local, 1);
  moves_run(&in->packing, 1);
}

static void run_typed(void *plan) {
  const all_to_all *peer = plan;
  const half *out = &peer->out, *in = &peer->in;
  MPI_Alltoallw(out->base, out->counts, out->offsets, out->types, in->base, in->counts, in->offsets,
                in->types, peer->row);
  moves_run(peer->local, 1);
}

void all_to_all_add_peers(workload *work, const pattern *plan, MPI_Comm row, const payload *data) {
  for (int typed = 0; typed < 2; typed++) {
    all_to_all *peer = workload_malloc(work, sizeof *peer);
    *peer = (all_to_all){row, describe(work, &plan->sends, row, typed, true),
                         describe(work, &plan->recvs, row, typed, false), &plan->local};
    workload_add(work, typed ? "alltoallw" : "alltoallv", ROLE_PEER, data,
                 typed ? run_typed : run_packed, peer);
  }
}
