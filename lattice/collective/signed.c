#include "lattice/collective/signed.h"

#include "lattice/core/large_count.h"
#include "lattice/transport/mpi.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { TAG_DATA = 1, TAG_ALARM = 2, POLLS_PER_LOOK = 256 };

#define MESSAGE_BYTES (sizeof(lat_signed_message) + LAT_MOST_SIGNED_BYTES)
#define BOX_BYTES (MESSAGE_BYTES + 2 * sizeof(lat_signed_message) * LAT_MOST_SIGNED_SENDS)

typedef struct {
  lat_numbered_call call;
  int axis, leader; /* the asker's line, and its rank among that line's leaders */
} question;

lat_status lat_signed_open(lat_grid *grid) {
  grid->collectives->inbox = malloc(BOX_BYTES);
  grid->collectives->outbox = malloc(BOX_BYTES);
  if (grid->collectives->inbox && grid->collectives->outbox) return LAT_OK;
  return LAT_OUT_OF_MEMORY("the messages of collectives");
}

static int grid_rank_in(const lat_mpi_group *group, int rank) {
  MPI_Group own = MPI_GROUP_NULL, all = MPI_GROUP_NULL;
  int found = MPI_PROC_NULL;
  if (!MPI_Comm_group(group->comm, &own) && !MPI_Comm_group(lat_control(group->team->grid), &all))
    MPI_Group_translate_ranks(own, 1, &rank, all, &found);
  if (own != MPI_GROUP_NULL) MPI_Group_free(&own);
  if (all != MPI_GROUP_NULL) MPI_Group_free(&all);
  return found;
}

static void send_alarm(const lat_mpi_group *group, const lat_alarm *alarm, int dest) {
  if (dest < 0 || dest >= group->size) return;
  group->team->grid->collectives->unreceived +=
      !MPI_Send(alarm, sizeof *alarm, MPI_BYTE, dest, TAG_ALARM, group->comm);
}

/* Alarms every rank that a reduction, a broadcast or a scan could make wait for this one. */
static void raise_alarm(const lat_mpi_group *group, lat_alarm news) {
  if (group->size < 2) return;
  const lat_alarm *alarm = &news;
  /* While this rank was in other teams' calls, the rest of this group may have begun one of its
   * own. So the alarm covers every call after the last that this rank made with the group. */
  if (group->team->call.number < news.first_missed)
    news.first_missed = group->team->call.number + 1;
  lat_hypercube cube = lat_hypercube_of(group);
  send_alarm(group, alarm, cube.partner);
  for (int bit = 1; bit <= cube.size; bit *= 2) {
    if (cube.position >= 0 && bit < cube.size)
      send_alarm(group, alarm, lat_hypercube_neighbour(cube, bit));
    send_alarm(group, alarm, group->rank - bit);
    send_alarm(group, alarm, group->rank + bit);
  }
}

void lat_stop_collectives(lat_grid *grid, uint64_t first_missed) {
  lat_collectives *all = grid->collectives;
  lat_call_order *order = &all->calls;
  if (order->stopped) return;
  order->stopped = true;
  lat_alarm alarm = {first_missed, ""};
  snprintf(alarm.reason, sizeof alarm.reason, "%s", lat_last_error());
  memcpy(order->reason, alarm.reason, sizeof order->reason);
  if (order->log) {
    memcpy(order->log->reason, alarm.reason, sizeof order->log->reason);
    lat_signal_set(&order->log->stopped, true);
  }
  raise_alarm(&all->everyone.ranks, alarm);
  raise_alarm(&all->everyone.leaders, alarm);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) raise_alarm(&all->lines[axis].leaders, alarm);
}

static bool take_message(lat_grid *grid, void *data, int bytes, int tag, MPI_Comm comm,
                         int *source) {
  int found = 0;
  MPI_Status status;
  if (MPI_Iprobe(MPI_ANY_SOURCE, tag, comm, &found, &status) || !found) return false;
  grid->collectives->unreceived--;
  *source = status.MPI_SOURCE;
  return !MPI_Recv(data, bytes, MPI_BYTE, *source, tag, comm, MPI_STATUS_IGNORE);
}

void lat_answer_questions(lat_grid *grid) {
  question asked;
  int asker = 0;
  while (take_message(grid, &asked, sizeof asked, LAT_TAG_QUESTION, lat_control(grid), &asker)) {
    const lat_team *line = &grid->collectives->lines[asked.axis];
    uint64_t number = asked.call.number;
    if (lat_number_between_nodes(&grid->collectives->calls) < number || line->call.number >= number)
      continue;
    char call[192];
    lat_alarm alarm = {number, ""};
    lat_describe_call(asked.call.words, call, sizeof call);
    snprintf(alarm.reason, sizeof alarm.reason,
             "ranks made different collective calls: rank %d made %s, but rank %d made no call "
             "along that axis",
             asker, call, grid->rank);
    send_alarm(&line->leaders, &alarm, asked.leader);
  }
}

static void ask_after(const lat_mpi_group *group, int awaited) {
  const lat_team *team = group->team;
  question asked = {team->call, team->axis, group->rank};
  int rank = grid_rank_in(group, awaited);
  if (rank != MPI_PROC_NULL &&
      !MPI_Send(&asked, sizeof asked, MPI_BYTE, rank, LAT_TAG_QUESTION, lat_control(team->grid)))
    team->grid->collectives->unreceived++;
}

/* An alarm about a later call leaves this one to end as usual. */
static bool is_alarmed(lat_mpi_group *group) {
  lat_alarm alarm;
  while (take_message(group->team->grid, &alarm, sizeof alarm, TAG_ALARM, group->comm, &(int){0}))
    if (!group->alarm.first_missed || alarm.first_missed < group->alarm.first_missed)
      group->alarm = alarm;
  return group->alarm.first_missed && group->alarm.first_missed <= group->team->call.number;
}

static void stop(lat_signed_steps *steps) {
  lat_stop_collectives(steps->group->team->grid, steps->group->team->call.number);
  steps->status = LAT_ERR_MISMATCH;
}

static void describe(const lat_waiter *waiter, char *text, size_t size) {
  snprintf(text, size, "rank %d", grid_rank_in(waiter->subject, waiter->member));
}

__attribute__((noinline)) static void wait_for(lat_signed_steps *steps, MPI_Request *request,
                                               int awaited) {
  lat_mpi_group *group = steps->group;
  lat_grid *grid = group->team->grid;
  lat_waiter waiter = {&grid->pace, .describe = describe, group, awaited};
  double start = 0, patience = 1; /* in seconds */
  while (!lat_mpi_is_done(request, &steps->status)) {
    lat_relax_after_progress(&waiter);
    if (waiter.polls % POLLS_PER_LOOK) continue;
    lat_answer_questions(grid);
    if (is_alarmed(group)) {
      lat_set_error("%s", group->alarm.reason);
      stop(steps);
      return;
    }
    if (group->team->axis == LAT_ALL_AXES) continue;
    if (start == 0) start = lat_now();
    if (lat_now() - start < patience) continue;
    ask_after(group, awaited);
    patience *= 2;
  }
}

void lat_signed_send(lat_signed_steps *steps, const lat_signed_message *message, size_t bytes,
                     int dest) {
  if (steps->status == LAT_ERR_MISMATCH) return;
  const lat_team *team = steps->group->team;
  lat_signed_send_state *send = &steps->sends[steps->send_count];
  send->dest = dest;
  lat_status status = LAT_MPI(MPI_Isend(message, (int)(sizeof *message + bytes), MPI_BYTE, dest,
                                        TAG_DATA, steps->group->comm, &send->request));
  steps->send_count += status == LAT_OK;
  team->grid->collectives->unreceived += status == LAT_OK;
  lat_keep_failure(&steps->status, status);
}

void lat_signed_end_sends(lat_signed_steps *steps) {
  for (; steps->send_count; steps->send_count--) {
    lat_signed_send_state *send = &steps->sends[steps->send_count - 1];
    if (steps->status != LAT_ERR_MISMATCH) wait_for(steps, &send->request, send->dest);
    /* It is safe to abandon the send. Nothing writes to the outbox after a mismatch, and the
     * receiver drops the message when the grid is destroyed. */
    if (steps->status == LAT_ERR_MISMATCH && send->request != MPI_REQUEST_NULL)
      MPI_Request_free(&send->request);
  }
}

static bool cancel(MPI_Request *receive) {
  MPI_Status status = {0};
  int cancelled = 0;
  MPI_Cancel(receive);
  MPI_Wait(receive, &status);
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled;
}

/* A blocking send is faster, and cannot deadlock if it is eager. */
static void send_outbox(lat_signed_steps *steps, size_t bytes, int dest) {
  lat_collectives *all = steps->group->team->grid->collectives;
  if (sizeof *all->outbox + bytes > LAT_SURELY_EAGER_BYTES) {
    lat_signed_send(steps, all->outbox, bytes, dest);
    return;
  }
  all->unreceived++;
  lat_keep_failure(&steps->status, LAT_MPI(MPI_Send(all->outbox, (int)(sizeof *all->outbox + bytes),
                                                    MPI_BYTE, dest, TAG_DATA, steps->group->comm)));
}

static bool is_of_this_call(const lat_signed_steps *steps, const lat_signed_message *message) {
  lat_signed_message own;
  lat_sign(steps, &own, 0);
  return message->count == own.count && message->number == own.number &&
         message->others == own.others;
}

static void stop_at_other_call(lat_signed_steps *steps, const lat_signed_message *message,
                               int source) {
  const lat_team *team = steps->group->team;
  int16_t ahead = (int16_t)(message->number - team->call.number);
  lat_numbered_call theirs = {team->call.number + (uint64_t)ahead,
                              {message->count, message->others}};
  lat_name_different_calls(team->grid->rank, team->call, grid_rank_in(steps->group, source),
                           theirs);
  stop(steps);
}

static bool end_receive(lat_signed_steps *steps, MPI_Request *request, int source) {
  lat_collectives *all = steps->group->team->grid->collectives;
  lat_status before = steps->status;
  wait_for(steps, request, source);
  if (steps->status == LAT_ERR_MISMATCH) {
    all->unreceived -= !cancel(request);
    return false;
  }
  all->unreceived--;
  steps->is_spoilt |= steps->status != before;
  if (!is_of_this_call(steps, all->inbox)) {
    if (!steps->is_spoilt) stop_at_other_call(steps, all->inbox, source);
    return false;
  }
  steps->is_spoilt |= all->inbox->is_spoilt;
  if (steps->is_spoilt && steps->status == LAT_OK)
    steps->status = LAT_FAIL(LAT_ERR_MPI, "a receive failed on rank %d, or on the way there",
                             grid_rank_in(steps->group, source));
  return true;
}

bool lat_signed_trade(lat_signed_steps *steps, size_t bytes, int dest, int source) {
  if (steps->status == LAT_ERR_MISMATCH) return false;
  MPI_Request request = MPI_REQUEST_NULL;
  lat_status posted = LAT_OK;
  if (source >= 0)
    posted = LAT_MPI(MPI_Irecv(steps->group->team->grid->collectives->inbox, MESSAGE_BYTES,
                               MPI_BYTE, source, TAG_DATA, steps->group->comm, &request));
  lat_keep_failure(&steps->status, posted);
  steps->is_spoilt |= posted != LAT_OK;
  if (dest >= 0) send_outbox(steps, bytes, dest);
  return source >= 0 && posted == LAT_OK && end_receive(steps, &request, source);
}

static lat_status drop_from(const lat_mpi_group *group) {
  if (group->size < 2) return LAT_OK;
  lat_grid *grid = group->team->grid;
  return lat_drop_messages(group->comm, &grid->pace, &grid->collectives->unreceived);
}

lat_status lat_drop_signed_messages(lat_grid *grid) {
  lat_answer_questions(grid);
  LAT_TRY(drop_from(&grid->collectives->everyone.ranks));
  LAT_TRY(drop_from(&grid->collectives->everyone.leaders));
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    LAT_TRY(drop_from(&grid->collectives->lines[axis].leaders));
  return LAT_OK;
}
