/* Writes a gauge file, and prints the means that it must give. */
#include "sample.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  FILE *file = argc >= 4 + AXES ? fopen(argv[1], "we") : NULL;
  if (!file) {
    fprintf(stderr, "Usage: %s WRITABLE_PATH KIND FLUX LX LY LZ LT [open]\n", argv[0]);
    return EXIT_FAILURE;
  }
  sample_field field = {(int)strtol(argv[3], NULL, 10), .is_open = argc > 4 + AXES};
  int64_t extent[AXES];
  for (int axis = 0; axis < AXES; axis++) extent[axis] = strtol(argv[4 + axis], NULL, 10);
  if (!strcmp(argv[2], "openqcd"))
    sample_write_openqcd(file, extent, field);
  else
    sample_write(file, sample_kind_named(argv[2]), extent, field);
  sample_print_means(extent, field);
  return fclose(file) ? EXIT_FAILURE : EXIT_SUCCESS;
}
