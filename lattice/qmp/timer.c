#include "timer.h"

#include <latcomm/debug.h>
#include <pthread.h>
#include <qmp.h>

lat_signal lat_qmp_timer_is_on;

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER; /* of the three below */
static int running_calls; /* those that nest, or overlap in several threads, count once */
static double total, counted_until;

void lat_qmp_switch_timer_on(void) { lat_signal_set(&lat_qmp_timer_is_on, true); }

static double update(int more_calls, bool resets) {
  pthread_mutex_lock(&guard);
  double now = lat_time();
  if (running_calls) total += now - counted_until;
  if (resets) total = 0;
  counted_until = now;
  running_calls += more_calls;
  double seconds = total;
  pthread_mutex_unlock(&guard);
  return seconds;
}

void lat_qmp_count_call(bool enters) { update(enters ? 1 : -1, false); }

double QMP_get_total_qmp_time(void) {
  lat_qmp_switch_timer_on();
  return update(0, false);
}

void QMP_reset_total_qmp_time(void) {
  lat_qmp_switch_timer_on();
  update(0, true);
}
