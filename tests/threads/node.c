#include "tests/threads/node.h"

#include <pthread.h>
#include <stdlib.h>

enum { ARENA_BYTES = 32 << 20, MOST_IN_MPI = 1024 };

static _Alignas(4096) char arena[ARENA_BYTES];
static size_t used;
static lat_grid grids[2];

char *take_shared(size_t bytes) {
  char *memory = arena + used;
  used += lat_round_up(bytes, 4096);
  REQUIRE(used <= ARENA_BYTES);
  return memory;
}

void open_node(void) {
  static int members[] = {0, 1};
  static lat_ref regions[2];
  for (int rank = 0; rank < 2; rank++) {
    lat_grid *grid = &grids[rank];
    *grid = (lat_grid){
        .rank = rank,
        .size = 2,
        .node = {.rank = rank, .size = 2, .members = members},
        .arena = {.segment_count = 1, .segments[0] = {.base = arena, .bytes = ARENA_BYTES}}};
    grid->endpoints = calloc(1, sizeof(lat_endpoints) + 2 * sizeof(lat_endpoint *));
    REQUIRE(grid->endpoints);
    grid->protocols = &grid->endpoints->protocols;
    grid->guards = &grid->endpoints->guards;
    grid->endpoints->regions = regions;
    char *region = take_shared(lat_region_bytes(2));
    regions[rank] = lat_arena_ref(&grid->arena, region, 1);
    lat_pool_init_in_region(&grid->endpoints->pool, region, 2);
  }
}

lat_grid *grid_of(const actor *a) {
  grids[a->me].pace = *a->waiter.pace;
  return &grids[a->me];
}

uint64_t sent_by(lat_protocol protocol) { return grids[0].protocols->sent[protocol]; }

/* In place of tagged_mpi.c: rank 0's messages to rank 1, matched by tag and in order. Each needs
 * both its ends, which is the least that MPI promises. */

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER; /* of the list */
static struct {
  lat_operation *operation;
  bool sends, done;
  size_t bytes;
} posted[MOST_IN_MPI];
static int posted_count;

static void post(lat_operation *operation, bool sends, size_t bytes) {
  operation->stage = LAT_WITH_MPI;
  pthread_mutex_lock(&guard);
  int mine = posted_count++, theirs = 0;
  REQUIRE(mine < MOST_IN_MPI);
  posted[mine] = (__typeof__(*posted)){operation, sends, false, bytes};
  while (theirs < mine && (posted[theirs].done || posted[theirs].sends == sends ||
                           posted[theirs].operation->tag != operation->tag))
    theirs++;
  if (theirs < mine) {
    int send = sends ? mine : theirs, receive = sends ? theirs : mine;
    memcpy(posted[receive].operation->buffer.data, posted[send].operation->buffer.data,
           posted[receive].bytes = posted[send].bytes);
    posted[mine].done = posted[theirs].done = true;
  }
  pthread_mutex_unlock(&guard);
}

static bool end(lat_operation *operation) {
  pthread_mutex_lock(&guard);
  int mine = 0;
  while (posted[mine].operation != operation) mine++;
  bool done = posted[mine].done;
  if (done) {
    operation->sent_bytes = posted[mine].bytes;
    memmove(&posted[mine], &posted[mine + 1], (size_t)(--posted_count - mine) * sizeof *posted);
  }
  pthread_mutex_unlock(&guard);
  return done;
}

void lat_send_by_mpi(lat_operation *send, size_t bytes, bool fits) {
  (void)fits;
  lat_count_sent(send->buffer.grid, LAT_BY_MPI, bytes);
  post(send, true, bytes);
}

void lat_receive_by_mpi(lat_operation *receive) { post(receive, false, 0); }
bool lat_test_mpi_send(lat_operation *send) { return end(send); }
bool lat_test_mpi_receive(lat_operation *receive) { return end(receive); }
