/* A pattern, carried out with plain MPI in each of the usual ways. */
#ifndef LATBENCH_EXCHANGE_H
#define LATBENCH_EXCHANGE_H

#include "peers/pattern.h"

/** In every style, a message that is one run goes from or to where it lies. */
typedef struct {
  const char *name;
  bool merged;     /* one message for each peer, not for each tag */
  bool datatypes;  /* in place of packing, wherever the data is only copied */
  bool persistent; /* MPI_Start in place of MPI_Irecv and MPI_Isend */
  bool collective; /* MPI_Neighbor_alltoallw */
  int most_bytes;  /* above 0: longer messages go as several of this length. Not with datatypes */
} exchange_style;

enum { EXCHANGE_STYLES = 5 };
extern const exchange_style exchange_styles[EXCHANGE_STYLES];

/** The nest of vectors that a subarray is, with adjacent axes fused. It is not committed. */
MPI_Datatype region_type(const region *box);

typedef struct exchange exchange;

/** Collective. The pattern must outlive the exchange, which lasts as long as the row. */
exchange *exchange_create(workload *work, const pattern *plan, MPI_Comm comm,
                          const exchange_style *style, int threads);

void exchange_begin(exchange *peer);
void exchange_test(exchange *peer);
void exchange_complete(exchange *peer);

/** The whole of an `exchange`, as a method. */
void exchange_run(void *plan);

/** Collective. Adds the pattern to a row in every style. */
void exchange_add_peers(workload *work, const pattern *plan, MPI_Comm comm, const payload *data);

#endif
