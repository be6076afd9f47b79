/* Blocks of doubles moved by hand-packed MPI_Isend and MPI_Irecv. */
#ifndef LATFLOW_MPI_SWAP_H
#define LATFLOW_MPI_SWAP_H

#include "latflow/flow.h"

typedef struct {
  double *at;
  int64_t count[3], stride[3];
} swap_block;

typedef struct {
  swap_block block;
  int peer;
  double *packed;     /* its place in a message; block.at if it goes unpacked */
  int message_length; /* of the message that it starts; 0 if it continues one */
} swap_item;

typedef struct {
  swap_item *items;
  int count;
  double *buffer;
} swap_list;

typedef struct {
  swap_block from, to;
  bool mirrored; /* to = 2 about - from */
  double about;
} swap_copy;

/** Blocks between two ranks are matched in the order in which they were added. */
typedef struct {
  MPI_Comm comm;
  swap_list sends, receives;
  swap_copy *copies;
  int copy_count;
  MPI_Request *requests;
} mpi_swap;

/** With room for `capacity` sends, and as many receives and copies. */
mpi_swap swap_create(MPI_Comm comm, int capacity);
void swap_destroy(mpi_swap *swap);

/** Empty blocks and MPI_PROC_NULL are passed over. */
void swap_add(swap_list *list, swap_block block, int peer);
void swap_add_copy(mpi_swap *swap, swap_copy copy);

/** After the last addition. */
void swap_commit(mpi_swap *swap);
void swap_run(mpi_swap *swap);

#endif
