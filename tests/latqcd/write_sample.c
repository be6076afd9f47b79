/* Writes a gauge file, and prints the means that it must give. */
#include "sample.h"

#include <stdlib.h>

int main(int argc, char **argv) {
  FILE *file = argc == 4 + AXES ? fopen(argv[1], "we") : NULL;
  if (!file) {
    fprintf(stderr, "Usage: %s WRITABLE_PATH KIND FLUX LX LY LZ LT\n", argv[0]);
    return EXIT_FAILURE;
  }
  int flux = (int)strtol(argv[3], NULL, 10);
  int64_t extent[AXES];
  for (int axis = 0; axis < AXES; axis++) extent[axis] = strtol(argv[4 + axis], NULL, 10);
  sample_write(file, sample_kind_named(argv[2]), extent, flux);
  sample_print_means(extent, flux);
  return fclose(file) ? EXIT_FAILURE : EXIT_SUCCESS;
}
