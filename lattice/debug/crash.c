/* The crash handler. All that allocates or formats is done when it is installed. */
#include "lattice/context/context.h"

#include <errno.h>
#include <execinfo.h>
#include <latcomm/debug.h>
#include <latcomm/world.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FRAMES = 64, STACK_BYTES = 1 << 17 };

static struct {
  int number;
  char heading[96];
  struct sigaction previous;
} signals[] = {{.number = SIGSEGV},
               {.number = SIGBUS},
               {.number = SIGFPE},
               {.number = SIGILL},
               {.number = SIGABRT}};
enum { SIGNAL_COUNT = sizeof signals / sizeof *signals };

static void report(int number, siginfo_t *info, void *context) {
  (void)context;
  int i = 0;
  while (signals[i].number != number) i++;
  sigaction(number, &signals[i].previous, NULL);
  void *frames[MOST_FRAMES];
  if (write(STDERR_FILENO, signals[i].heading, strlen(signals[i].heading)) > 0)
    backtrace_symbols_fd(frames, backtrace(frames, MOST_FRAMES), STDERR_FILENO);
  /* A fault comes again on return, with its address. A signal that was sent does not. */
  if (info->si_code <= 0) raise(number);
}

/* The handler needs a stack of its own to report that the program's is full. */
static int provide_stack(void) {
  static char room[STACK_BYTES];
  stack_t stack;
  if (sigaltstack(NULL, &stack)) return -1;
  if (!(stack.ss_flags & SS_DISABLE)) return 0;
  return sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
}

lat_status lat_install_crash_handler(void) {
  static bool installed;
  LAT_TRY(lat_check_mpi_running());
  if (installed) return LAT_OK;
  if (provide_stack())
    return LAT_FAIL(LAT_ERR_STATE, "cannot set a stack for signals: %s", strerror(errno));
  void *frame = NULL;
  backtrace(&frame, 1); /* the first call loads the unwinder */

  struct sigaction action = {.sa_sigaction = report, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  for (int i = 0; i < SIGNAL_COUNT; i++) {
    snprintf(signals[i].heading, sizeof signals[i].heading, "latcomm: rank %d crashed: %s\n",
             lat_world_rank(), strsignal(signals[i].number));
    sigaction(signals[i].number, &action, &signals[i].previous);
  }
  installed = true;
  return LAT_OK;
}
