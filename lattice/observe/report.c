/* The tables of statistics: summed up over the ranks, and for exchanges and channels by peer. */
#include "lattice/context/context.h"
#include "lattice/core/c_locale.h"
#include "lattice/observe/observe.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A row of the table is a direction and a route, coded as a number that sorts them. */
static const char signs[] = "0-+*";
enum { SIGNS = sizeof signs - 1, ROUTES = LAT_ROUTE_MPI + 1 };

static int row_of(const lat_peer_stats *peer) {
  int row = 0;
  for (int axis = LAT_MAX_DIMS - 1; axis >= 0; axis--) {
    char sign = peer->direction[axis];
    row = SIGNS * row + (sign ? (int)(strchr(signs, sign) - signs) : 0);
  }
  return ROUTES * row + (int)peer->route;
}

static const char *const routes[] = {"", "self", "shared", "MPI"};

/* One part of the table. All ranks have the same parts, but some may have no peers in one. */
typedef struct {
  const char *name;
  const lat_peer_stats *peers;
  int count;
  bool counts_messages; /* which add up over peers, as a plan's rounds do not */
} part;

/* A peer that an exchange only receives from has no rounds. */
static bool is_listed(const lat_peer_stats *peer) {
  return peer->route != LAT_ROUTE_NONE && (peer->rounds || peer->wait_seconds > 0);
}

enum { ROUNDS, ON_NODE, OFF_NODE, DIRECT, PACK, WAIT, UNPACK, RANKS, FIGURES };

typedef struct {
  double least[FIGURES], total[FIGURES], most[FIGURES];
} spread;

static lat_status sum_up(const lat_grid *grid, const part *p, int row, spread *s) {
  double mine[FIGURES] = {0};
  for (int i = 0; i < p->count; i++) {
    const lat_peer_stats *peer = &p->peers[i];
    if (!is_listed(peer) || row_of(peer) != row) continue;
    mine[ROUNDS] = (p->counts_messages ? mine[ROUNDS] : 0) + (double)peer->rounds;
    mine[peer->on_node ? ON_NODE : OFF_NODE] += (double)peer->sent_bytes;
    mine[DIRECT] += (double)peer->direct_bytes;
    mine[PACK] += peer->pack_seconds;
    mine[WAIT] += peer->wait_seconds;
    mine[UNPACK] += peer->unpack_seconds;
    mine[RANKS] = 1;
  }
  MPI_Comm comm = lat_control(grid);
  LAT_TRY(LAT_MPI(MPI_Reduce(mine, s->total, FIGURES, MPI_DOUBLE, MPI_SUM, LAT_BOSS, comm)));
  LAT_TRY(LAT_MPI(MPI_Reduce(mine, s->most, FIGURES, MPI_DOUBLE, MPI_MAX, LAT_BOSS, comm)));
  for (int i = 0; i < RANKS && mine[RANKS] == 0; i++) mine[i] = INFINITY;
  return LAT_MPI(MPI_Reduce(mine, s->least, FIGURES, MPI_DOUBLE, MPI_MIN, LAT_BOSS, comm));
}

static void print_row(FILE *stream, int ndims, int row, const spread *s) {
  static const char *const lines[] = {"least", "mean", "most"};
  char direction[LAT_MAX_DIMS + 1] = "";
  for (int axis = 0, rest = row / ROUTES; axis < ndims; axis++, rest /= SIGNS)
    direction[axis] = signs[rest % SIGNS];
  for (int line = 0; line < 3; line++) {
    if (line == 0)
      fprintf(stream, "  %-9s %-6s %6.0f", direction, routes[row % ROUTES], s->total[RANKS]);
    else
      fprintf(stream, "%25s", "");
    fprintf(stream, " %-5s", lines[line]);
    for (int i = 0; i < RANKS; i++) {
      double value = line == 0   ? s->least[i]
                     : line == 1 ? s->total[i] / s->total[RANKS]
                                 : s->most[i];
      fprintf(stream, i < PACK ? " %12.0f" : " %10.6f", value);
    }
    fputc('\n', stream);
  }
}

static void print_title(const lat_grid *grid, FILE *stream, const char *ending) {
  fprintf(stream, "latcomm: totals of each rank, on a grid of %d ranks and %d nodes%s\n",
          grid->size, grid->node_count, ending);
}

static void print_heading(const lat_grid *grid, FILE *stream) {
  print_title(grid, stream, "");
  fprintf(stream, "  %-9s %-6s %6s %5s %12s %12s %12s %12s %10s %10s %10s\n", "direction", "route",
          "ranks", "", "rounds", "B on node", "B off node", "B direct", "pack s", "wait s",
          "unpack s");
}

/* `*rows` counts those of the whole table. */
static lat_status report_part(const lat_grid *grid, const part *p, FILE *stream, int *rows) {
  for (int row = -1, first = *rows;; ++*rows) {
    int next = INT_MAX;
    for (int i = 0; i < p->count; i++) {
      const lat_peer_stats *peer = &p->peers[i];
      if (is_listed(peer) && row_of(peer) > row && row_of(peer) < next) next = row_of(peer);
    }
    LAT_TRY(LAT_MPI(MPI_Allreduce(&next, &row, 1, MPI_INT, MPI_MIN, lat_control(grid))));
    if (row == INT_MAX) return LAT_OK;
    spread s;
    LAT_TRY(sum_up(grid, p, row, &s));
    if (!stream) continue;
    if (*rows == 0) print_heading(grid, stream);
    if (*rows == first) fprintf(stream, "%s\n", p->name);
    LAT_IN_C_LOCALE(print_row(stream, grid->desc.ndims, row, &s));
  }
}

enum { FIRST_RANKS_LISTED = 16, PEERS_AT_ONCE = 64 };

static void print_peer(FILE *stream, int rank, const lat_peer_stats *peer) {
  fprintf(stream, "  %7d %7d %-6s %12" PRIu64 " %14" PRIu64 " %10.6f\n", rank, peer->peer,
          routes[peer->route], peer->rounds, peer->sent_bytes, peer->wait_seconds);
}

/* In batches, so that the boss needs no memory for another rank's peers. */
static lat_status list_peers_of(const lat_grid *grid, const part *p, int rank, FILE *stream) {
  struct {
    int count;
    lat_peer_stats peers[PEERS_AT_ONCE];
  } batch = {.count = PEERS_AT_ONCE};
  for (int done = 0; batch.count == PEERS_AT_ONCE; done += batch.count) {
    for (batch.count = 0; batch.count < PEERS_AT_ONCE && done + batch.count < p->count;
         batch.count++)
      batch.peers[batch.count] = p->peers[done + batch.count];
    LAT_TRY(LAT_MPI(MPI_Bcast(&batch, sizeof batch, MPI_BYTE, rank, lat_control(grid))));
    for (int i = 0; stream && i < batch.count; i++)
      LAT_IN_C_LOCALE(print_peer(stream, rank, &batch.peers[i]));
  }
  return LAT_OK;
}

/* All ranks would flood a large job's log. The one that waits least is often the cause. */
static lat_status list_peers(const lat_grid *grid, const part *p, FILE *stream) {
  double waited = 0;
  for (int i = 0; i < p->count; i++) waited += p->peers[i].wait_seconds;
  struct {
    double seconds;
    int rank;
  } extremes[] = {{p->count ? waited : INFINITY, grid->rank}, {-waited, grid->rank}};
  LAT_TRY(LAT_MPI(
      MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_DOUBLE_INT, MPI_MINLOC, lat_control(grid))));
  int least = extremes[0].rank, most = extremes[1].rank;
  if (stream)
    fprintf(stream,
            "%s by peer; rank %d waited least, and rank %d most\n  %7s %7s %-6s %12s %14s %10s\n",
            p->name, least, most, "rank", "peer", "route", "messages", "B sent", "wait s");
  for (int rank = 0; rank < grid->size; rank++)
    if (rank < FIRST_RANKS_LISTED || rank == least || rank == most)
      LAT_TRY(list_peers_of(grid, p, rank, stream));
  return LAT_OK;
}

static lat_status report_all(const lat_grid *grid, const lat_statistics *plans, FILE *stream) {
  int rows = 0;
  for (; plans; plans = plans->next)
    LAT_TRY(
        report_part(grid, &(part){plans->name, plans->peers, plans->count, false}, stream, &rows));
  const lat_statistics *mine = grid->observer.exchanges;
  part exchanges = {"exchanges and channels", mine ? mine->peers : NULL, mine ? mine->count : 0,
                    true};
  int rows_of_plans = rows;
  LAT_TRY(report_part(grid, &exchanges, stream, &rows));
  if (stream && !rows) print_title(grid, stream, ": none");
  return rows > rows_of_plans ? list_peers(grid, &exchanges, stream) : LAT_OK;
}

static lat_statistics *reversed(lat_statistics *list) {
  lat_statistics *result = NULL;
  while (list) {
    lat_statistics *first = list;
    list = first->next;
    first->next = result;
    result = first;
  }
  return result;
}

lat_status lat_grid_report(lat_grid *grid, FILE *stream) {
  LAT_REQUIRE_SET(grid);
  if (grid->rank != LAT_BOSS) stream = NULL;
  LAT_TRY(lat_grid_agree(
      grid,
      grid->rank == LAT_BOSS && !stream ? LAT_FAIL(LAT_ERR_ARGUMENT, "stream is NULL") : LAT_OK,
      NULL));
  lat_statistics *oldest = reversed(grid->observer.statistics);
  lat_status status = report_all(grid, oldest, stream);
  grid->observer.statistics = reversed(oldest);
  if (stream && (fflush(stream) != 0 || ferror(stream)) && status == LAT_OK)
    status = LAT_FAIL(LAT_ERR_IO, "cannot write the report: its stream has failed");
  return lat_grid_agree(grid, status, NULL);
}
