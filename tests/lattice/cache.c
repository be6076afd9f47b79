/* The copy under every large message. */
#include "lattice/core/cache.h"
#include "tests/support/harness.h"

static void copy_at_each_distance(void) {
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
}

Test(cache, each_method_is_exact_at_any_distance_within_a_page) {
  enum { PAGE = 4096 };
  static char pages[2 * PAGE];
  for (int by_string = 0; by_string < 2; by_string++) {
    lat_copies_by_string = by_string;
    copy_at_each_distance();
  }
  cr_assert(lat_seem_to_overlap(pages + PAGE + 16, pages));
  cr_assert_not(lat_seem_to_overlap(pages + PAGE, pages));
}
