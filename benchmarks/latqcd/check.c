/* latqcd check: verifies a gauge file and prints what it holds. */
#include "latqcd/commands.h"

#include <stdlib.h>

int run_check(int argc, char **argv) {
  struct argp parser = gauge_request_parser;
  parser.doc = "Verify a MILC, NERSC, ILDG, SciDAC or openQCD file and print its plaquette.";
  gauge_request request = {0};
  cli_parse(&parser, argc, argv, &request);

  gauge_file gauge = gauge_load(&request, 0);
  const gauge_header *header = &gauge.header;
  cli_print("format %s, %d-bit, %s-endian, %d rows\n", format_name(header->format),
            8 * header->real_bytes, header->big_endian ? "big" : "little", header->rows);
  cli_print("lattice " SHAPE_FORMAT "\n", SHAPE(gauge.space.extent));
  cli_print("ranks " SHAPE_FORMAT "\n", SHAPE(gauge.space.ranks));
  if (header->has_checksum)
    cli_print("checksum ok %s\n", checksum_spell(header, header->checksum).text);
  else
    cli_print("checksum none\n");
  cli_print("boundary %s\n", gauge.is_open ? "open" : "periodic");
  cli_print("plaquette %#.15g\n", gauge.means.plaquette);
  cli_print("link_trace %#.15g\n", gauge.means.link_trace);
  for (int mu = 0; mu < AXES; mu++)
    for (int nu = mu + 1; nu < AXES; nu++)
      cli_print("plane %c%c %#.15g\n", AXIS_NAMES[mu], AXIS_NAMES[nu], gauge.means.plane[mu][nu]);
  gauge_unload(&gauge);
  return EXIT_SUCCESS;
}
