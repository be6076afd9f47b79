/* Shared memory that a process allocates alone. It lies in one sparse, nameless file. Local, and
 * safe from any thread.
 *
 * The file is mapped in chunks. Chunk k is its bytes from 2^k up to 2^(k+1), so an offset alone
 * tells a peer what to map. */
#ifndef LAT_SHM_LOCAL_H
#define LAT_SHM_LOCAL_H

#include "shm/memory/allocator.h"
#include "shm/memory/nameless.h"

enum { LAT_FIRST_CHUNK = 22, LAT_LOCAL_OFFSET_BITS = 44 };

/** The start of the file. */
typedef struct {
  /* How often each chunk has been emptied and its pages dropped. A peer must map a chunk anew
   * before it uses a later generation: see allocator.h. */
  _Atomic uint64_t generations[LAT_LOCAL_OFFSET_BITS];
} lat_local_header;

/** Safe to touch, not zeroed, and aligned to a pair of cache lines. NULL if it cannot be shared. */
lat_block *lat_local_alloc(size_t bytes);
void lat_local_free(lat_block *block);

/** Unmaps the chunks that hold no block, whose pages are otherwise kept for the next allocation. */
void lat_local_trim(void);

/** The offset in the file, or 0 unless the whole range lies in one chunk. Takes no lock. */
uint64_t lat_local_offset(const void *start, size_t bytes);

/** The address in this process of an offset in its own file. NULL if no chunk has it. */
char *lat_local_at(uint64_t offset);

/** Makes the file if there is none yet. */
lat_nameless_file lat_local_file(void);

static inline int lat_chunk_of(uint64_t offset) { return 63 - __builtin_clzll(offset | 1); }
static inline size_t lat_chunk_bytes(int chunk) { return (size_t)1 << chunk; }

/** NULL if the file does not reach so far, or address space is short. */
char *lat_chunk_map(const lat_nameless_file *file, int chunk);
void lat_chunk_unmap(char *base, int chunk);
lat_local_header *lat_local_header_map(const lat_nameless_file *file);
void lat_local_header_unmap(lat_local_header *mapping); /* may be NULL */

#endif
