#include "lattice/grid/grid.h"
