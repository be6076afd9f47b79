/* Says which copy method the library picks on the processor that it finds. */
#include "lattice/core/cache.h"

#include <stdio.h>

int main(void) { return puts(lat_copies_by_string ? "string" : "memcpy") < 0; }
