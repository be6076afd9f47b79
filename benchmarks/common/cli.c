#include "common/cli.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { OPTION_OUTPUT = 0x7000 };

static bool mpi_runs;

/* Says so at once, since a long run may be worth stopping. */
static bool output_is_lost(bool fails_now) {
  static bool lost;
  if (fails_now && !lost)
    fprintf(stderr, "%s: cannot write the output: %s\n", program_invocation_short_name,
            strerror(errno));
  return lost |= fails_now;
}

static bool flush_fails(void) { return fflush(stdout) != 0 || ferror(stdout); }

/* An exit handler, since argp exits by itself. NFS may report a full disk only at a close. */
static void check_output(void) {
  if (output_is_lost(flush_fails() || close(dup(STDOUT_FILENO)) != 0)) _exit(EXIT_FAILURE);
}

static void end_mpi(void) {
  output_is_lost(flush_fails());
  if (mpi_runs) MPI_Finalize();
  mpi_runs = false;
}

/* MPI ends last of the exit handlers, but those come too late for SimGrid. */
static int leave_with(int status) {
#ifdef LAT_SIMULATED
  end_mpi();
#endif
  return status;
}

static void list_commands(FILE *stream, const char *summary, const cli_command *commands) {
  const char *program = program_invocation_short_name;
  if (world_rank() != 0) return;
  fprintf(stream, "Usage: mpirun -n RANKS %s COMMAND [OPTION...]\n%s\n\n", program, summary);
  for (; commands->name; commands++)
    fprintf(stream, "  %-14s%s\n", commands->name, commands->summary);
  fprintf(stream, "\n'%s COMMAND --help' lists a command's options.\n", program);
}

static int threads_asked(void) {
  const char *text = getenv("OMP_NUM_THREADS");
  long threads = text ? strtol(text, NULL, 10) : 1;
  return threads > 1 && threads <= INT_MAX ? (int)threads : 1;
}

int cli_threads(void) {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level >= MPI_THREAD_FUNNELED ? threads_asked() : 1;
}

static int run_command(int argc, char **argv, const char *summary, const cli_command *commands) {
  if (argc < 2 || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
    list_commands(argc < 2 ? stderr : stdout, summary, commands);
    return argc < 2 ? EXIT_FAILURE : EXIT_SUCCESS;
  }
  for (const cli_command *command = commands; command->name; command++) {
    if (strcmp(command->name, argv[1]) != 0) continue;
    static char name[64]; /* argp shows argv[0] in its messages */
    snprintf(name, sizeof name, "%s %s", program_invocation_short_name, command->name);
    argv[1] = name;
    return command->run(argc - 1, argv + 1);
  }
  cli_fail("there is no command \"%s\"; --help lists them", argv[1]);
}

int cli_main(int argc, char **argv, const char *summary, const cli_command *commands) {
  atexit(check_output);
  if (argc == 2 && !strcmp(argv[1], "--mpi-version")) {
    puts(mpi_name());
    return EXIT_SUCCESS;
  }
  /* Only on request: any level above the lowest slows Open MPI's short messages by half. */
  int provided = MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, threads_asked() > 1 ? MPI_THREAD_FUNNELED : MPI_THREAD_SINGLE,
                  &provided);
  mpi_runs = true;
  atexit(end_mpi);
  return leave_with(run_command(argc, argv, summary, commands));
}

typedef struct {
  void *options;
  const char *output;
} command_line;

static error_t parse_output(int key, char *text, struct argp_state *state) {
  command_line *line = state->input;
  switch (key) {
  case ARGP_KEY_INIT: state->child_inputs[0] = line->options; break;
  case OPTION_OUTPUT: line->output = text; break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

/* With `mpirun ... >FILE` it is the launcher that writes, and Open MPI's ignores a failure. */
static void redirect_output(const char *path) {
  int failure = 0;
  if (world_rank() == 0) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0 || dup2(descriptor, STDOUT_FILENO) < 0) failure = errno;
    if (descriptor >= 0) close(descriptor);
  }
  MPI_Bcast(&failure, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (failure) cli_fail("cannot write \"%s\": %s", path, strerror(failure));
}

void cli_parse(const struct argp *parser, int argc, char **argv, void *options) {
  FILE *out = stdout, *err = stderr, *nowhere = world_rank() ? fopen("/dev/null", "we") : NULL;
  if (nowhere) stdout = stderr = nowhere;
  static const struct argp_option common[] = {
      {"output", OPTION_OUTPUT, "FILE", 0, "Print to FILE, and fail if it cannot be written", 0},
      {0}};
  const struct argp_child children[] = {{.argp = parser}, {0}};
  command_line line = {.options = options};
  argp_parse(&(struct argp){common, parse_output, .children = children}, argc, argv, 0, NULL,
             &line);
  stdout = out;
  stderr = err;
  if (nowhere) fclose(nowhere);
  if (line.output) redirect_output(line.output);
}

static bool read_integer(const char *text, char **end, int64_t least, int64_t most,
                         int64_t *value) {
  errno = 0;
  *value = strtoll(text, end, 10);
  return !errno && *end != text && *value >= least && *value <= most;
}

int64_t cli_integer(struct argp_state *state, const char *option, const char *text, int64_t least,
                    int64_t most) {
  char *end = NULL;
  int64_t value = 0;
  if (!read_integer(text, &end, least, most, &value) || *end)
    argp_error(state, "%s is \"%s\", but must be a whole number from %" PRId64 " to %" PRId64,
               option, text, least, most);
  return value;
}

double cli_real(struct argp_state *state, const char *option, const char *text) {
  char *end = NULL;
  double value = strtod(text, &end);
  if (end == text || *end || !isfinite(value))
    argp_error(state, "%s is \"%s\", but must be a number such as 0.5", option, text);
  return value;
}

int cli_shape(struct argp_state *state, const char *option, const char *text, int64_t least,
              int64_t most, int64_t values[LAT_MAX_DIMS]) {
  char *end = NULL;
  const char *at = text;
  for (int count = 0; count < LAT_MAX_DIMS; at = end + 1) {
    if (!read_integer(at, &end, least, most, &values[count++])) break;
    if (!*end) return count;
    if (tolower((unsigned char)*end) != 'x') break;
  }
  argp_error(state,
             "%s is \"%s\", but must be like 2x2x4: up to %d numbers from %" PRId64 " to %" PRId64,
             option, text, LAT_MAX_DIMS, least, most);
  return 0;
}

int cli_choice(struct argp_state *state, const char *option, const char *text,
               const char *const *choices) {
  char listed[256] = "";
  for (int i = 0; choices[i]; i++) {
    if (strcasecmp(text, choices[i]) == 0) return i;
    size_t used = strlen(listed);
    snprintf(listed + used, sizeof listed - used, "%s%s", i ? ", " : "", choices[i]);
  }
  argp_error(state, "%s is \"%s\", but must be one of: %s", option, text, listed);
  return 0;
}

void cli_print(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (world_rank() == 0) vprintf(format, arguments);
  va_end(arguments);
  output_is_lost(flush_fails());
}

void cli_fail(const char *format, ...) {
  char text[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  if (world_rank() == 0) fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
  exit(leave_with(EXIT_FAILURE));
}
