#include "latflow/mpi_swap.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Blocks for one peer share a message while it stays below the usual eager limit of 4 KiB. */
enum { MERGED_VALUES = 500 };

static int64_t volume(const swap_block *block) {
  return block->count[0] * block->count[1] * block->count[2];
}

static swap_block dense_like(const swap_block *block, double *at) {
  const int64_t *count = block->count;
  return (swap_block){at, {count[0], count[1], count[2]}, {1, count[0], count[0] * count[1]}};
}

static bool is_dense(const swap_block *block) {
  swap_block dense = dense_like(block, NULL);
  for (int axis = 0; axis < 3; axis++)
    if (block->count[axis] > 1 && block->stride[axis] != dense.stride[axis]) return false;
  return true;
}

/* Makes the first axis as long as it can be: joins rows that touch, and drops a count of 1. */
static void lengthen_rows(swap_block *from, swap_block *to) {
  for (int pass = 0; pass < 2; pass++) {
    int64_t length = from->count[0];
    bool touching =
        from->stride[1] == length * from->stride[0] && to->stride[1] == length * to->stride[0];
    if (length > 1 && from->count[1] > 1 && !touching) return;
    for (int side = 0; side < 2; side++) {
      swap_block *b = side ? to : from;
      *b = (swap_block){
          b->at, {length * b->count[1], b->count[2], 1}, {b->stride[length == 1], b->stride[2], 0}};
    }
  }
}

static void run_copy(swap_copy copy) {
  lengthen_rows(&copy.from, &copy.to);
  int64_t length = copy.from.count[0], in_step = copy.from.stride[0], out_step = copy.to.stride[0];
  for (int64_t k = 0; k < copy.from.count[2]; k++)
    for (int64_t j = 0; j < copy.from.count[1]; j++) {
      const double *in = copy.from.at + j * copy.from.stride[1] + k * copy.from.stride[2];
      double *out = copy.to.at + j * copy.to.stride[1] + k * copy.to.stride[2];
      if (copy.mirrored)
        for (int64_t i = 0; i < length; i++) out[i * out_step] = 2 * copy.about - in[i * in_step];
      else if (in_step == 1 && out_step == 1)
        memcpy(out, in, (size_t)length * sizeof *in);
      else
        for (int64_t i = 0; i < length; i++) out[i * out_step] = in[i * in_step];
    }
}

mpi_swap swap_create(MPI_Comm comm, int capacity) {
  return (mpi_swap){.comm = comm,
                    .sends.items = allocate(capacity, sizeof(swap_item)),
                    .receives.items = allocate(capacity, sizeof(swap_item)),
                    .copies = allocate(capacity, sizeof(swap_copy)),
                    .requests = allocate(capacity, 2 * sizeof(MPI_Request))};
}

void swap_destroy(mpi_swap *swap) {
  free(swap->sends.items);
  free(swap->sends.buffer);
  free(swap->receives.items);
  free(swap->receives.buffer);
  free(swap->copies);
  free(swap->requests);
}

void swap_add(swap_list *list, swap_block block, int peer) {
  if (volume(&block) > INT_MAX) {
    fprintf(stderr, "latflow: a message is too long for plain MPI; use more ranks\n");
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  if (volume(&block) && peer != MPI_PROC_NULL)
    list->items[list->count++] = (swap_item){.block = block, .peer = peer};
}

void swap_add_copy(mpi_swap *swap, swap_copy copy) {
  if (volume(&copy.from)) swap->copies[swap->copy_count++] = copy;
}

static void form_messages(swap_list *list) {
  int64_t total = 0;
  for (int i = 0; i < list->count; i++) total += volume(&list->items[i].block);
  double *next = list->buffer = allocate(total, sizeof(double));
  for (swap_item *item = list->items, *head = item; item < list->items + list->count; item++) {
    int length = (int)volume(&item->block);
    if (head->peer != item->peer || length > MERGED_VALUES - head->message_length) head = item;
    head->message_length += length;
    item->packed = next;
    next += length;
  }
  for (swap_item *item = list->items; item < list->items + list->count; item++)
    if (item->message_length == volume(&item->block) && is_dense(&item->block))
      item->packed = item->block.at;
}

void swap_commit(mpi_swap *swap) {
  form_messages(&swap->sends);
  form_messages(&swap->receives);
}

void swap_run(mpi_swap *swap) {
  const swap_item *receives = swap->receives.items, *sends = swap->sends.items, *head = sends;
  int posted = 0;
  for (const swap_item *item = receives; item < receives + swap->receives.count; item++)
    if (item->message_length)
      MPI_Irecv(item->packed, item->message_length, MPI_DOUBLE, item->peer, 0, swap->comm,
                &swap->requests[posted++]);
  for (const swap_item *item = sends, *end = sends + swap->sends.count; item < end; item++) {
    if (item->packed != item->block.at)
      run_copy((swap_copy){item->block, .to = dense_like(&item->block, item->packed)});
    if (item + 1 < end && !item[1].message_length) continue;
    MPI_Isend(head->packed, head->message_length, MPI_DOUBLE, head->peer, 0, swap->comm,
              &swap->requests[posted++]);
    head = item + 1;
  }
  for (int i = 0; i < swap->copy_count; i++) run_copy(swap->copies[i]);
  if (posted) MPI_Waitall(posted, swap->requests, MPI_STATUSES_IGNORE);
  for (const swap_item *item = receives; item < receives + swap->receives.count; item++)
    if (item->packed != item->block.at)
      run_copy((swap_copy){dense_like(&item->block, item->packed), .to = item->block});
}
