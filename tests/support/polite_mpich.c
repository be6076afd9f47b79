/* Preloaded under MPICH, which never yields while it waits: with more ranks than cores, each
 * message would cost a time slice. Its ch4:ucx device calls this function in every poll. */
#include <dlfcn.h>
#include <sched.h>

typedef unsigned progress_function(void *worker);
progress_function ucp_worker_progress;

unsigned ucp_worker_progress(void *worker) {
  static _Thread_local progress_function *real;
  static _Thread_local unsigned idle_polls;
  if (!real) real = (progress_function *)dlsym(RTLD_NEXT, "ucp_worker_progress");
  unsigned events = real(worker);
  if (!events && ++idle_polls % 2 == 0) sched_yield();
  return events;
}
