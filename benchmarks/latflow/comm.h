/* All that a time step communicates, so that the same kernels run on latcomm and on plain MPI. */
#ifndef LATFLOW_COMM_H
#define LATFLOW_COMM_H

#include "latflow/flow.h"

typedef enum {
  VELOCITY_GHOSTS,     /* all of them, walls included */
  HIGH_FACES,          /* of each component along its own axis: for the divergence */
  LOW_PRESSURE_GHOSTS, /* for the gradient */
  HALO_COUNT
} halo_kind;

typedef enum { FORWARD, BACKWARD, DIRECTION_COUNT } fft_direction;

struct comm_method {
  const char *name;
  bool shares_memory;
  void *(*create)(const flow_state *flow);
  void (*destroy)(void *plans);
  void (*exchange)(void *plans, halo_kind halo);
  /* Forward is from the pencils along `axis - 1` to those along `axis`. */
  void (*transpose)(void *plans, int axis, fft_direction direction);
  double (*sum)(void *plans, double term);
};

extern const comm_method comm_latcomm, comm_mpi;

/** Runs the statement, and counts its time as communication. */
#define COMMUNICATE(flow, statement)                                                               \
  do {                                                                                             \
    double began_ = MPI_Wtime();                                                                   \
    statement;                                                                                     \
    (flow)->seconds_communicating += MPI_Wtime() - began_;                                         \
  } while (0)

static inline void flow_exchange(flow_state *flow, halo_kind halo) {
  COMMUNICATE(flow, flow->desc.comm->exchange(flow->plans, halo));
}

/** Of the wall at the high or the low end of `axis`, along `component`. */
static inline double wall_speed(const flow_state *flow, int component, int axis, bool high) {
  return component == 0 && axis == 1 && high ? flow->desc.problem->lid_speed : 0;
}

#endif
