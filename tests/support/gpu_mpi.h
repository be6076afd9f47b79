/* A stand-in for a GPU and a GPU-aware MPI. The processor faults on a device address. Linking
 * gpu_mpi.c replaces MPI's sends and receives with ones that find the bytes behind such an address.
 */
#ifndef TEST_GPU_MPI_H
#define TEST_GPU_MPI_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  GPU_RESERVED, /* as CUDA's: address space with no access rights */
  GPU_HIGH      /* as Level Zero's: an address that the process could never map */
} gpu_addresses;

/** Zeroed. At most 128 may be live. */
char *gpu_alloc(size_t bytes, gpu_addresses addresses);
void gpu_free(char *memory);

/** The same for memory that the test has mapped itself, and can reach at `contents`. */
void gpu_adopt(void *address, void *contents, size_t bytes);
void gpu_forget(const void *address);

/** Where a test can read and write what lies at the address; the same for a host's address. */
char *gpu_bytes(const void *address);

/** Counts the sends and receives that were given a device address, and had this rank as the peer.
 */
extern long gpu_local_copies;

/** While it is set, a send or a receive with a device address gives MPI_ERR_BUFFER. */
extern bool gpu_mpi_refuses;

#endif
