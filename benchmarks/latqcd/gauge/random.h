/* Random numbers and matrices that depend on a key alone, so any rank can make any site's. */
#ifndef LATQCD_RANDOM_H
#define LATQCD_RANDOM_H

#include "latqcd/gauge/su3.h"

/** Both parts are uniform in [-1, 1). */
double complex random_complex(uint64_t key, int draw);

su3 random_su3(uint64_t key);

#endif
