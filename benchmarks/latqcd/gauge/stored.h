/* Reading links as files store them. All calls are collective. */
#ifndef LATQCD_STORED_H
#define LATQCD_STORED_H

#include "common/cli.h"
#include "latqcd/gauge/gauge.h"

/** A new field, with the plain bytes of the file's sites. */
static inline lat_field *gauge_read_stored(lat_domain *domain, const lat_field_desc *desc,
                                           const char *path, int64_t offset) {
  lat_field *stored = NULL;
  lat_file *file = NULL;
  cli_check(lat_field_create(domain, desc, &stored));
  cli_check(lat_file_open(lat_domain_grid(domain), path, LAT_FILE_READ, &file));
  cli_check(lat_field_read(stored, file, offset, LAT_NATIVE_ENDIAN));
  cli_check(lat_file_close(&file));
  return stored;
}

/** Sets the owned links from an openQCD file. */
void gauge_read_odd_sites(gauge_file *gauge, const char *path);

#endif
