#include "lattice/core/cache.h"

#include <stdlib.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

bool lat_copies_by_string;

/* The ERMS flag is the maker's word that `rep movsb` is the fast copy. On a Zen 2, which lacks it,
 * that takes up to four times as long as memcpy. LATCOMM_COPY is for tests and measurements. */
__attribute__((constructor)) void lat_choose_copy_method(void) {
#if defined(__x86_64__) && !defined(LAT_NO_CLONES) /* sanitizers cannot see into a string copy */
  enum { FEATURES_LEAF = 7, ERMS = 1 << 9 };
  const char *forced = getenv("LATCOMM_COPY");
  unsigned features = 0, unused = 0;
  __get_cpuid_count(FEATURES_LEAF, 0, &unused, &features, &unused, &unused);
  lat_copies_by_string = forced && *forced ? !strcmp(forced, "string") : features & ERMS;
#endif
}
