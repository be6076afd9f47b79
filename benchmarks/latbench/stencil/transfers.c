/* Shifts, pencil transposes, gathers and scatters of a periodic 3-D field. */
#include "groups.h"
#include "peers/exchange.h"
#include "stencil/transfer_data.h"

#include <math.h>

enum { COMPONENTS = 2 };

static const double large_bytes = 32e6; /* of a rank: past its caches */

typedef struct {
  int ranks[AXES];
  bool gathered; /* rank 0 owns everything; the ranks lie along the last axis */
} layout;

typedef struct {
  const char *name;
  layout from, to;
  int64_t shift[AXES]; /* less than the edge, and not negative */
  bool also_large;
} transfer_case;

static lat_domain *domain_of(workload *work, const layout *spread, int64_t edge) {
  lat_grid_desc grid = {.ndims = AXES};
  lat_domain_desc desc = {0};
  for (int a = 0; a < AXES; a++) {
    grid.ranks[a] = spread->ranks[a];
    grid.periodic[a] = true;
    desc.extent[a] = edge;
  }
  if (spread->gathered) {
    int64_t *counts = workload_malloc(work, (size_t)world_size() * sizeof *counts);
    counts[0] = edge;
    desc.counts[AXES - 1] = counts;
  }
  return make_domain(work, workload_grid(work, &grid), &desc);
}

static void run_library(void *plan) { LAT_CHECK(lat_transfer_run(plan)); }

static void transfer_row(bench *run, const transfer_case *job, int64_t edge, bool user_arrays) {
  workload work = {0};
  append(work.name, "%s %d^3 c%d%s", job->name, (int)edge, COMPONENTS,
         user_arrays ? " malloc" : "");
  if (!bench_wants(run, &work)) return;
  const lat_field_desc field = {.type = LAT_F64, .components = COMPONENTS};
  lat_domain *from = domain_of(&work, &job->from, edge), *to = domain_of(&work, &job->to, edge);
  transfer_data peers = {.shift = job->shift,
                         .from = malloc_array(&work, from, &field),
                         .to = malloc_array(&work, to, &field)};
  transfer_data ours = peers;
  lat_transfer_desc desc = {.shift = {job->shift[0], job->shift[1], job->shift[2]}};
  desc.from = make_field(&work, from, &field, &ours.from, user_arrays);
  desc.to = make_field(&work, to, &field, &ours.to, user_arrays);
  transfer_data_finish(&work, &ours);
  transfer_data_finish(&work, &peers);

  workload_add(&work, "latcomm", ROLE_LIBRARY, &ours.data, run_library,
               make_transfer(&work, &desc));
  exchange_add_peers(&work, peers.plan, lat_grid_comm(lat_domain_grid(from)), &peers.data);
  work.bytes = peers.plan->bytes;
  bench_measure(run, &work);
}

void transfer_rows(bench *run) {
  int all = world_size(), sides[2] = {0, 0};
  MPI_Dims_create(all, 2, sides);
  int p = sides[0], q = sides[1];
  const layout slabs = {.ranks = {1, 1, all}}, columns = {.ranks = {all, 1, 1}};
  const layout gathered = {.ranks = {1, 1, all}, .gathered = true};
  const transfer_case jobs[] = {
      {.name = "shift by 1 cut0", .from = columns, .to = columns, .shift = {1, 0, 0}},
      {.name = "shift by 1 cut2",
       .from = slabs,
       .to = slabs,
       .shift = {0, 0, 1},
       .also_large = true},
      {.name = "shift by 1,2,3 cut2", .from = slabs, .to = slabs, .shift = {1, 2, 3}},
      {.name = "transpose x to y",
       .from.ranks = {1, p, q},
       .to.ranks = {p, 1, q},
       .also_large = true},
      {.name = "transpose y to z", .from.ranks = {q, 1, p}, .to.ranks = {q, p, 1}},
      {.name = "gather cut0", .from = columns, .to = gathered},
      {.name = "gather cut2", .from = slabs, .to = gathered},
      {.name = "scatter cut0", .from = gathered, .to = columns},
      {.name = "scatter cut2", .from = gathered, .to = slabs}};
  static const int64_t edges[] = {8, 65}; /* the second makes uneven blocks */
  int64_t large_edge = lround(cbrt(large_bytes * all / (COMPONENTS * sizeof(double))));
  for (int user_arrays = 0; user_arrays < 2; user_arrays++)
    for (int j = 0; j < COUNT_OF(jobs); j++) {
      for (int e = 0; e < COUNT_OF(edges); e++) transfer_row(run, &jobs[j], edges[e], user_arrays);
      if (jobs[j].also_large) transfer_row(run, &jobs[j], large_edge, user_arrays);
    }
}
