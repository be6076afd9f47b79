/* What a public function says about itself, on its first lines. */
#ifndef LAT_CALL_H
#define LAT_CALL_H

#include "lattice/context/context.h"
#include "lattice/observe/trace.h"

static inline lat_grid *lat_enter(lat_grid *grid, const char *name) {
  if (grid->observer.call) return NULL;
  grid->observer.call = name;
  if (__builtin_expect(grid->observer.watching, 0)) lat_watch_call(grid, true);
  return grid;
}

static inline void lat_leave(lat_grid **entered) {
  if (!*entered) return;
  lat_observer *observer = &(*entered)->observer;
  if (__builtin_expect(observer->watching, 0)) lat_watch_call(*entered, false);
  observer->call = NULL;
}

/** Names the calling function in stall reports and traces until it returns, unless another public
 *  function called it, or `object` is NULL. */
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration
#define LAT_CALL_ON(object, its_grid)                                                              \
  __attribute__((cleanup(lat_leave), unused)) lat_grid *entered_ =                                 \
      (object) ? lat_enter(its_grid, __func__) : NULL
// NOLINTEND(bugprone-macro-parentheses)
#define LAT_CALL(grid) LAT_CALL_ON(grid, grid)

#endif
