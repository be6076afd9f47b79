/* Stall reports in QMP's terms: its calls, nodes, axes and directions. */
#include "handle.h"

#include <latcomm/debug.h>

/* The direction in which the message's peer lies along the axis, or 0. QDP++ and MILC declare
 * messages by node number, so it is then found from the topology. On an axis of two nodes the peer
 * lies in both directions. */
static char direction_along(QMP_msghandle_t message, int axis) {
  if (message->dir) return (char)(axis != message->axis ? 0 : message->dir > 0 ? '+' : '-');
  if (message->node == message->comm->node) return 0;
  bool above = lat_qmp_neighbour(message->comm, axis, 1) == message->node;
  bool below = lat_qmp_neighbour(message->comm, axis, -1) == message->node;
  return (char)(above && below ? '*' : above ? '+' : below ? '-' : 0);
}

static void describe(QMP_msghandle_t message, char *text, size_t size) {
  char place[48] = "";
  for (int axis = 0; axis < message->comm->topology.ndim; axis++) {
    char direction = direction_along(message, axis);
    if (direction) snprintf(place, sizeof place, ", axis %d, direction %c", axis, direction);
  }
  snprintf(text, size, "node %d (%s of %zu bytes%s)", message->node,
           message->sends ? "send" : "receive", message->msgmem->bytes, place);
}

static void reword_collective(lat_stall *stall, void *comm) {
  stall->call = ((QMP_comm_t)comm)->collective_call;
}

/* The thread that polls the message grid holds the mutex, and so may walk the handles. */
static void reword_any(lat_stall *stall, void *context) {
  QMP_comm_t comm = context;
  QMP_msghandle_t message = LIST_FIRST(&comm->handles);
  while (message && message->channel != stall->subject) message = LIST_NEXT(message, link);
  stall->call = message ? comm->message_call : comm->collective_call;
  if (message) describe(message, stall->awaited, sizeof stall->awaited);
}

void lat_qmp_reword_stalls(QMP_comm_t comm) {
  lat_grid_reword_stalls(comm->collective_grid, reword_collective, comm);
  lat_grid_reword_stalls(comm->message_grid, reword_any, comm);
}
