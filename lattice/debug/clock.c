#include "shm/sync/wait.h"

#include <latcomm/debug.h>

double lat_time(void) { return lat_now(); }
