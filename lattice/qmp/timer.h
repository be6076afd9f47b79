/* The time behind QMP_get_total_qmp_time. Reading the clock twice costs as much as a short message,
 * so the timer is off until the program or LATCOMM_STATS asks for it. */
#ifndef LAT_QMP_TIMER_H
#define LAT_QMP_TIMER_H

#include "shm/sync/signal.h"

#include <stdbool.h>

extern __attribute__((visibility("hidden"))) lat_signal lat_qmp_timer_is_on;

void lat_qmp_switch_timer_on(void);
void lat_qmp_count_call(bool enters);

static inline bool lat_qmp_enter(void) {
  bool timed = lat_signal_get(&lat_qmp_timer_is_on);
  if (__builtin_expect(timed, 0)) lat_qmp_count_call(true);
  return timed;
}

static inline void lat_qmp_leave(const bool *timed) {
  if (__builtin_expect(*timed, 0)) lat_qmp_count_call(false);
}

/** Counts the time until the calling function returns. */
#define LAT_QMP_TIMED                                                                              \
  __attribute__((cleanup(lat_qmp_leave), unused)) const bool timed_ = lat_qmp_enter()

#endif
