/* Stands between the library and what it calls, to count the calls and to make one fail.
 *
 * A local call that is made to fail does nothing. A collective one takes part, so that the other
 * ranks succeed, and then spoils its result and reports failure. Only the calls by which ranks
 * agree on a failure are spared: no protocol can tell the others that its last message was lost. */
#ifndef TEST_SHIM_H
#define TEST_SHIM_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/** Made and not yet freed. */
typedef struct {
  long blocks, communicators, windows, datatypes, groups;
} holdings;

typedef struct {
  holdings held;
  long allocations, windows_made, sends, commits, reductions;
  int greatest_tag;
  long sendrecvs;
  const void *last_sent; /* its address, if it was sent as plain bytes */
  MPI_Win newest_window; /* of MPI_Win_create */

  long countdown;      /* the call that brings this to 0 fails */
  const char *failed;  /* its name */
  bool fails_files;    /* the C library's calls on files count too */
  bool spares_posting; /* a send or receive that is never posted would leave its peer waiting */

  bool halting_disk; /* every other call is interrupted, and the rest move half of their bytes */
  long unflushed_writes;
  long block_bytes; /* if set, what fstat reports as a file's block size */
  void (*on_write)(long offset, size_t bytes);

  bool no_libnuma, forbid_mbind;
  long mbinds;
} shim_state;

extern shim_state shim;

/** Whether lat_last_error gives the cause of a failure that the shim can plant. */
bool blames_a_planted_failure(void);

#endif
