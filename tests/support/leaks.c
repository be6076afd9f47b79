/* Criterion ignores how a test's process ends, so the check at exit would fail nothing. */
#include "tests/support/harness.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

/* With stacks of two frames, a suppression sees only who called malloc: never latcomm behind MPI.
 * The interceptor's guess at the thread-local storage of MPI's plug-ins can crash the check. */
const char *__asan_default_options(void) {
  return "malloc_context_size=2:leak_check_at_exit=0:print_suppressions=0:"
         "allocator_may_return_null=1:intercept_tls_get_addr=0";
}

/* HDF5 1.10 loses a block when the disk fails to read the continuation of an object's header. */
const char *__lsan_default_suppressions(void) {
  return "leak:libmpi.so\nleak:libopen-pal.so\nleak:libopen-rte.so\nleak:libpmix.so\n"
         "leak:libhwloc.so\nleak:libevent\nleak:/mca_\nleak:libhdf5\n";
}

bool finds_leaks(void) { return __lsan_do_recoverable_leak_check(); }
void ignore_leaks(bool ignore) { (ignore ? __lsan_disable : __lsan_enable)(); }
#else
void ignore_leaks(bool ignore) { (void)ignore; }
bool finds_leaks(void) { return false; }
#endif
