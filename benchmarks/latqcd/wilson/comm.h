/* All communication of the solver, by latcomm or by plain MPI. An exchange of faces is
 *
 *     comm_begin
 *     for each face: fill comm_outbox, then comm_post
 *     for each face: read comm_wait
 *     comm_complete */
#ifndef LATQCD_COMM_H
#define LATQCD_COMM_H

#include "latqcd/gauge/lattice.h"

/** COMM_NONE sends nothing and leaves ghosts stale: it shows what the arithmetic alone costs. */
typedef enum { COMM_LATCOMM, COMM_MPI, COMM_NONE, COMM_METHODS } comm_method;

enum { MAX_FACES = 2 * AXES };

typedef struct {
  comm_method method; /* all ranks may change it together, between exchanges */
  lat_grid *grid;
  int face_count;
  size_t bytes[MAX_FACES];
  lat_links *links;
  char *buffers, *outbox[MAX_FACES], *inbox[MAX_FACES]; /* the rest is for plain MPI */
  MPI_Request sends[MAX_FACES], receives[MAX_FACES];
} wilson_comm;

/** Collective. Each face sends as many bytes as it receives. */
wilson_comm comm_create(const lattice *space, const lat_link *faces, int face_count);
void comm_destroy(wilson_comm *comm);

void comm_begin(wilson_comm *comm);
void *comm_outbox(const wilson_comm *comm, int face);
void comm_post(wilson_comm *comm, int face);
const void *comm_wait(wilson_comm *comm, int face);
void comm_complete(wilson_comm *comm);

/** Collective, in place. */
void comm_sum(const wilson_comm *comm, double *values, int count);

#endif
