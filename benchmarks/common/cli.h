/* Command lines of MPI programs, on argp: every rank parses, and only world rank 0 speaks. */
#ifndef BENCHMARKS_CLI_H
#define BENCHMARKS_CLI_H

#include "common/job.h"

#include <argp.h>

typedef struct {
  const char *name, *summary;
  int (*run)(int argc, char **argv); /* gives the exit status */
} cli_command;

/** Starts MPI, which ends at exit, and runs the command that argv[1] names. The list ends with an
 *  empty entry. `--mpi-version` in the place of a command names the MPI, and needs no launch. */
int cli_main(int argc, char **argv, const char *summary, const cli_command *commands);

/** The threads that this rank may use: OMP_NUM_THREADS, or 1 if it is unset or MPI allows none. */
int cli_threads(void);

/** argp_parse, with --output FILE added. Exits, on every rank, after --help or a mistake. */
void cli_parse(const struct argp *parser, int argc, char **argv, void *options);

/* For option parsers. Each refuses a bad `text` with a message that names the option. */

int64_t cli_integer(struct argp_state *state, const char *option, const char *text, int64_t least,
                    int64_t most);
double cli_real(struct argp_state *state, const char *option, const char *text); /* finite */

/** "8x8x16", with 1 to LAT_MAX_DIMS numbers. Gives how many. */
int cli_shape(struct argp_state *state, const char *option, const char *text, int64_t least,
              int64_t most, int64_t values[LAT_MAX_DIMS]);

/** The position of `text` in a list that ends with NULL. */
int cli_choice(struct argp_state *state, const char *option, const char *text,
               const char *const *choices);

/** printf on world rank 0, flushed. If that fails, the program goes on, and exits with status 1. */
__attribute__((format(printf, 1, 2))) void cli_print(const char *format, ...);

/** For a failure that all ranks know of: one message, and every rank exits with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void cli_fail(const char *format, ...);

/** cli_fail with latcomm's message, for a collective call that failed. */
static inline void cli_check(lat_status status) {
  if (status != LAT_OK) cli_fail("%s", lat_last_error());
}

#endif
