/* Levels, clocks and the version. */
#include <latcomm/debug.h>
#include <qmp.h>

static int replace(int *kept, int level) {
  int before = *kept;
  *kept = level;
  return before;
}

int QMP_verbose(int level) {
  static int kept;
  return replace(&kept, level);
}

int QMP_profcontrol(int level) {
  static int kept;
  return replace(&kept, level);
}

double QMP_time(void) { return lat_time(); }

const char *QMP_version_str(void) { return LAT_QMP_VERSION; }
int QMP_version_int(void) { return LAT_QMP_VERSION_NUMBER; }
