#include "lattice/debug/files.h"
#include "tests/support/folder.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void check_contents(const char *path, const char *expected) {
  char text[32] = "";
  FILE *file = fopen(path, "r");
  CHECK(file, "%s is missing", path);
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  cr_assert_str_eq(text, expected);
}

MPI_TEST_ONCE(debug, each_rank_gets_a_fresh_file, "2") {
  enter_new_folder();
  char own[16];
  snprintf(own, sizeof own, "a %%s/b/%d.txt", world_rank);
  lat_grid *grid = ring_grid();
  FILE *file = NULL;
  for (int run = 0; run < 2; run++) {
    OK(lat_debug_open(grid, "a %s/b", &file));
    fputs("a line\n", file);
    check_contents(own, "a line\n");
    fclose(file);
  }
  FAILS(lat_debug_open(grid, world_rank ? own : "a %s/b", &file), LAT_ERR_IO, "Not a directory");
  check_contents(own, "a line\n");
  FAILS(lat_debug_open(grid, "", &file), LAT_ERR_ARGUMENT, "folder");

  OK(lat_open_rank_file("large", 123456, 200000, &file));
  fclose(file);
  check_contents("large/123/123456.txt", "");
  OK(lat_grid_destroy(&grid));
  remove_folder();
}

Test(debug, the_timer_counts_seconds) {
  double start = lat_time();
  usleep(20000);
  double taken = lat_time() - start;
  cr_assert(taken >= 0.02 && taken < 19, "%g", taken);
}

static int overflow_stack(const volatile char *outer, long depth) {
  volatile char inner[1024] = {*outer};
  return depth ? overflow_stack(inner, depth - 1) + inner[0] : 0;
}

static void check_crash(int number, const char *words) {
  int ends[2], status = 0;
  cr_assert_eq(pipe(ends), 0);
  pid_t child = fork();
  if (!child) {
    dup2(ends[1], STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    _exit(number == SIGSEGV ? overflow_stack("", 1L << 20) : raise(number));
  }
  close(ends[1]);
  static char text[1 << 16];
  FILE *output = fdopen(ends[0], "r");
  text[fread(text, 1, sizeof text - 1, output)] = '\0';
  fclose(output);
  waitpid(child, &status, 0);
  char heading[64];
  snprintf(heading, sizeof heading, "rank %d crashed: %s", world_rank, words);
  cr_assert(strstr(text, heading) && strstr(text, ")[0x"), "%s", text);
  cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == number);
}

MPI_TEST_ONCE(debug, a_crash_names_the_rank_and_still_kills, "2") {
  signal(SIGSEGV, SIG_DFL);
  signal(SIGABRT, SIG_DFL);
  OK(lat_install_crash_handler());
  OK(lat_install_crash_handler());
  check_crash(SIGSEGV, "Segmentation fault");
  check_crash(SIGABRT, "Aborted");
}
