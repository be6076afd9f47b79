/* The copy under every large message. */
#include "lattice/core/cache.h"
#include "tests/support/harness.h"

Test(cache, a_copy_is_exact_at_any_distance_within_a_page) {
  enum { PAGE = 4096, GUARD = 0x5a };
  static char pages[4 * PAGE];
  char *from = pages + 3;
  for (int distance = -2; distance <= 34; distance++)
    for (size_t bytes = LAT_LEAST_STRING_COPY - 1; bytes <= LAT_LEAST_STRING_COPY + LAT_LINE;
         bytes += 13) {
      char *to = from + (ptrdiff_t)2 * PAGE + distance;
      memset(pages, GUARD, sizeof pages);
      fill_pattern(from, bytes, bytes);
      lat_copy_over(to, from, bytes);
      CHECK(has_pattern(to, bytes, bytes) && to[-1] == GUARD && to[bytes] == GUARD,
            "%zu bytes, %d ahead", bytes, distance);
    }
  cr_assert(lat_seem_to_overlap(pages + PAGE + 16, pages));
  cr_assert_not(lat_seem_to_overlap(pages + PAGE, pages));
}
