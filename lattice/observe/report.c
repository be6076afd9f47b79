/* The table of statistics, summed up over the ranks. */
#include "lattice/context/context.h"
#include "lattice/core/c_locale.h"
#include "lattice/observe/observe.h"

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

static bool is_listed(const lat_peer_stats *peer) {
  return peer->route != LAT_ROUTE_NONE && peer->rounds;
}

enum { ROUNDS, ON_NODE, OFF_NODE, DIRECT, PACK, WAIT, UNPACK, RANKS, FIGURES };

typedef struct {
  double least[FIGURES], total[FIGURES], most[FIGURES];
} spread;

static lat_status sum_up(const lat_grid *grid, const lat_statistics *statistics, int row,
                         spread *s) {
  double mine[FIGURES] = {0};
  for (const lat_peer_stats *peer = statistics->peers; peer < statistics->peers + statistics->count;
       peer++) {
    if (!is_listed(peer) || row_of(peer) != row) continue;
    mine[ROUNDS] = (double)peer->rounds;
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
  static const char *const routes[] = {"", "self", "shared", "MPI"};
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

static lat_status report_statistics(const lat_grid *grid, const lat_statistics *statistics,
                                    FILE *stream) {
  for (int row = -1, rows = 0;; rows++) {
    int next = INT_MAX;
    for (const lat_peer_stats *peer = statistics->peers;
         peer < statistics->peers + statistics->count; peer++)
      if (is_listed(peer) && row_of(peer) > row && row_of(peer) < next) next = row_of(peer);
    LAT_TRY(LAT_MPI(MPI_Allreduce(&next, &row, 1, MPI_INT, MPI_MIN, lat_control(grid))));
    if (row == INT_MAX) return LAT_OK;
    spread s;
    LAT_TRY(sum_up(grid, statistics, row, &s));
    if (stream && !rows) fprintf(stream, "%s\n", statistics->name);
    if (stream) LAT_IN_C_LOCALE(print_row(stream, grid->desc.ndims, row, &s));
  }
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
  if (stream)
    fprintf(stream,
            "latcomm: totals of each rank, on a grid of %d ranks and %d nodes\n"
            "  %-9s %-6s %6s %5s %12s %12s %12s %12s %10s %10s %10s\n",
            grid->size, grid->node_count, "direction", "route", "ranks", "", "rounds", "B on node",
            "B off node", "B direct", "pack s", "wait s", "unpack s");
  lat_statistics *oldest = reversed(grid->observer.statistics);
  lat_status status = LAT_OK;
  for (const lat_statistics *statistics = oldest; statistics && status == LAT_OK;
       statistics = statistics->next)
    status = report_statistics(grid, statistics, stream);
  grid->observer.statistics = reversed(oldest);
  if (stream && (fflush(stream) != 0 || ferror(stream)) && status == LAT_OK)
    status = LAT_FAIL(LAT_ERR_IO, "cannot write the report: its stream has failed");
  return lat_grid_agree(grid, status, NULL);
}
