/* One row of a table: a job, and the methods that do it. */
#ifndef LATBENCH_WORKLOAD_H
#define LATBENCH_WORKLOAD_H

#include "common/cli.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

enum { MAX_METHODS = 12, TEXT_SIZE = 256 };

/** The data that methods work on. One iteration is `touch`, then the method. */
typedef struct {
  void *state;
  void (*fill)(void *state, int salt);  /* sets known inputs, which differ with the salt */
  bool (*check)(void *state, int salt); /* is every result exact, after one run? */
  /* The time of these two is taken off. Either may be NULL. */
  void (*touch)(void *state);      /* reads what arrived, and rewrites what is sent */
  void (*inner_work)(void *state); /* what the methods themselves do besides communicating */
} payload;

typedef enum { ROLE_LIBRARY, ROLE_PEER, ROLE_LIMIT } method_role;

typedef struct {
  const char *name;
  method_role role;
  const payload *data;
  void (*run)(void *plan);
  void *plan;
} method;

typedef struct cleanup cleanup;

typedef struct {
  char name[TEXT_SIZE];
  char command[TEXT_SIZE]; /* the arguments that repeat the row; empty: by group and name */
  char note[TEXT_SIZE];
  size_t bytes; /* that a rank hands over in one iteration */
  method methods[MAX_METHODS];
  int method_count;
  double clocked_seconds; /* the part of every `inner_work` that lasts a set time */
  /* For rows whose iterations may be so long that a turn would hold only one. Both may be 0. */
  int settling;  /* untimed iterations of the library, before any turn */
  int least_lap; /* iterations */
  /* If set, this replaces the library's plan, untimed, before each of its turns. That turn has no
   * warm-up, and every turn is one lap of `least_lap`. */
  void (*renew)(void *plan);
  cleanup *cleanups;
} workload;

/** A row has one method of the library and at least one peer, alike on every rank. */
void workload_add(workload *work, const char *name, method_role role, const payload *data,
                  void (*run)(void *plan), void *plan);

/** Has workload_release call `release`, latest first. */
void workload_defer(workload *work, void (*release)(void *object), void *object);
void workload_release(workload *work);

/* What these give lasts until workload_release. Memory is zeroed. All but two are collective. */

void *workload_malloc(workload *work, size_t bytes);                  /* local */
const payload *workload_payload(workload *work, const payload *data); /* local: a copy */
void *workload_lat_alloc(workload *work, lat_grid *grid, size_t bytes);
lat_grid *workload_grid(workload *work, const lat_grid_desc *desc);

/** snprintf at the end of a text of TEXT_SIZE bytes. */
__attribute__((format(printf, 2, 3))) void append(char *text, const char *format, ...);

#endif
