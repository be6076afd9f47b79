/* A halo exchange to time, in terms that the library, the peers and the oracle each read alone. */
#ifndef LATBENCH_HALO_CASE_H
#define LATBENCH_HALO_CASE_H

#include "core/bench.h"
#include "peers/exchange.h"
#include "stencil/array.h"

typedef enum {
  HALO_PLAIN,
  HALO_FIELDS,       /* several fields in one plan */
  HALO_PLANAR,       /* one array for each component */
  HALO_SWAPPED,      /* two arrays take turns */
  HALO_BARE,         /* the same, with no fields for them */
  HALO_UNEVEN,       /* every other rank has a larger block */
  HALO_DEPTHS,       /* all low layers, and one high layer */
  HALO_OFFSETS,      /* the same ghosts, asked for by a stencil's offsets */
  HALO_SUBSET,       /* some components go up, and others down */
  HALO_STAGGERED,    /* along the periodic axes */
  HALO_PARITY,       /* the even sites of a whole field; blocks must be even */
  HALO_HALF_STORED,  /* a field of even sites; likewise */
  HALO_ANTIPERIODIC, /* a sign at each wrap */
  HALO_WALLS,        /* reflections at the open edges */
  HALO_FLOATS,       /* on the wire */
  HALO_SPLIT,        /* begin, then complete at once */
  HALO_OVERLAP,      /* begin, work and test, complete */
  HALO_THREADS,
  HALO_REVERSE,
  /* Rules at the edges of RULED_AXIS, which is not cut. Joins are along the cut axis. */
  HALO_GRADIENT,
  HALO_VELOCITY, /* the normal of three components is odd */
  HALO_POLE,
  HALO_FOLD,
  HALO_ZERO_PHASE,
  HALO_SHEAR, /* by one more site at each exchange */
  HALO_FEATURES
} halo_feature;

enum { MAX_FIELDS = 4, MOST_COMPONENTS = 1 << 16, RULED_AXIS = 1 };

/** No width may exceed the block, and a feature needs a star. */
typedef struct {
  int ndims, width, components, threads;
  int64_t block[LAT_MAX_DIMS], ranks[LAT_MAX_DIMS];
  bool periodic[LAT_MAX_DIMS];
  bool star, user_arrays;
  halo_feature feature;
  int64_t shift;          /* at the high edge of a pole or a shear; at the low one, its negative */
  double work_seconds;    /* of HALO_SPLIT: between begin and complete, without a call to MPI */
  bool peers_in_pieces;   /* in place of the usual peers, those that stay under an eager limit */
  bool beside_one_thread; /* in place of the usual peers, the library without threads */
  bool fresh;             /* a new grid and plan for each turn; needs `user_arrays` */
} halo_case;

/** Sides are -1 and 1; 0 stands for the owned sites between them. */
int halo_depth(const halo_case *shape, int axis, int side);
component_range halo_components(const halo_case *shape, int side);

static inline bool halo_even_only(const halo_case *shape) {
  return shape->feature == HALO_PARITY || shape->feature == HALO_HALF_STORED;
}

static inline bool halo_has_rule(const halo_case *shape, int axis) {
  return shape->feature >= HALO_GRADIENT && axis == RULED_AXIS;
}

/** The one that is periodic, beside RULED_AXIS. */
static inline int halo_joined_axis(const halo_case *shape) { return shape->periodic[0] ? 0 : 2; }

/** A cube. */
halo_case halo_cube(int ndims, int64_t edge, int components, int width);

/** Puts all ranks along one axis, and makes it periodic. */
void halo_cut(halo_case *shape, int axis);
void halo_wrap_all(halo_case *shape);

double halo_array_bytes(const halo_case *shape);

/** Exits, blaming the `options`, if the case is too large. */
void halo_check_memory(const halo_case *shape, double memory_per_rank, const char *options);

/** Gives the row its name and, for a plain halo, its command. */
void halo_name(const halo_case *shape, workload *work);

/* The case in the library's terms. */
lat_grid_desc halo_grid_desc(const halo_case *shape);
lat_domain *halo_domain(workload *work, const halo_case *shape);
lat_field_desc halo_field_desc(const halo_case *shape);
lat_part halo_part(workload *work, const halo_case *shape);

/** Adds the library and one peer, or with NULL all. Gives the bytes that come from other ranks. */
size_t halo_add_methods(workload *work, lat_domain *domain, const halo_case *shape,
                        const exchange_style *only_peer);

/** Sets up and measures a row that has its name, if it is wanted. */
void halo_named_row(bench *run, const halo_case *shape, workload *work);

/** The same, with the name that halo_name gives. */
void halo_row(bench *run, const halo_case *shape);

#endif
