/* Criterion runs a test by starting its own program again. Under qemu-user this machine's kernel
 * could not run that program, so this starts the emulator on it. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int execve(const char *path, char *const argv[], char *const envp[]) {
  enum { MOST_ARGUMENTS = 32 };
  const char *command[MOST_ARGUMENTS] = {getenv("LATCOMM_TEST_EMULATOR"), "-0", argv[0], path};
  for (int i = 1; argv[i] && i + 4 < MOST_ARGUMENTS; i++) command[i + 3] = argv[i];
  return (int)syscall(SYS_execve, command[0], command, envp);
}
