#include "latqcd/gauge/gauge.h"

#include "common/cli.h"

#include <math.h>
#include <sys/param.h>

/* Well above the rounding of single precision, and of the digits that headers print. */
static const double unitarity_tolerance = 1e-3, header_tolerance = 1e-5;

checksum_text checksum_spell(const gauge_header *header, const uint32_t checksum[2]) {
  checksum_text spelt;
  snprintf(spelt.text, sizeof spelt.text, "%08x %08x", checksum[0], checksum[1]);
  if (header->format == FORMAT_NERSC) spelt.text[8] = '\0';
  return spelt;
}

static void read_bytes(void *file, int64_t offset, void *data, size_t bytes) {
  cli_check(lat_file_read_bytes(file, offset, data, bytes));
}

/* The extents decide the real grid, so the header is read on a provisional one. */
static gauge_header load_header(const gauge_request *request) {
  lat_grid *line = NULL;
  lat_file *file = NULL;
  cli_check(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1}, &line));
  cli_check(lat_file_open(line, request->path, LAT_FILE_READ, &file));
  gauge_header header;
  bool sound =
      header_read(&(byte_source){lat_file_size(file), read_bytes, file}, request->extent, &header);
  cli_check(lat_file_close(&file));
  cli_check(lat_grid_destroy(&line));
  if (!sound) cli_fail("%s: %s", request->path, header.error);
  return header;
}

/* Reads sites as plain bytes, which is what checksums are of. Gives this rank's part of those. */
static void load_links(gauge_file *gauge, const char *path, uint32_t checksum[2]) {
  const lattice *space = &gauge->space;
  const gauge_header *header = &gauge->header;
  lat_field *stored = NULL;
  lat_file *file = NULL;
  lat_field_desc bytes_of_sites = {.type = LAT_BYTE, .components = site_bytes(header)};
  cli_check(lat_field_create(space->domain, &bytes_of_sites, &stored));
  cli_check(lat_file_open(space->grid, path, LAT_FILE_READ, &file));
  cli_check(lat_field_read(stored, file, header->data_offset, LAT_NATIVE_ENDIAN));
  cli_check(lat_file_close(&file));

  for (int64_t site = 0; site < space->sites; site++) {
    point at = lattice_point(space, site);
    const unsigned char *bytes = field_at(stored, 1, at);
    site_checksum(header, bytes, lattice_global_site(space, at), checksum);
    site_decode(header, bytes, matrices_at(&gauge->links, at));
  }
  cli_check(lat_field_destroy(&stored));
  cli_check(lat_halo_exchange(gauge->links.halo));
}

static void verify_checksum(const gauge_file *gauge, const char *path, uint32_t checksum[2]) {
  const gauge_header *header = &gauge->header;
  lat_op op = header->format == FORMAT_NERSC ? LAT_SUM : LAT_XOR;
  cli_check(lat_allreduce(gauge->space.grid, checksum, 2, LAT_U32, op));
  if (checksum[0] != header->checksum[0] || checksum[1] != header->checksum[1])
    cli_fail("%s: wrong checksum: the file states %s, but its links give %s", path,
             checksum_spell(header, header->checksum).text, checksum_spell(header, checksum).text);
}

/* The only guard of a file without a checksum, and of a precision that was inferred. */
static void verify_unitarity(const gauge_file *gauge, const char *path) {
  int64_t faulty = 0;
  for (int64_t site = 0; site < gauge->space.sites; site++) {
    const su3 *links = matrices_at(&gauge->links, lattice_point(&gauge->space, site));
    for (int axis = 0; axis < AXES; axis++) {
      su3 error = su3_add(su3_times(links[axis], su3_dagger(links[axis])), -1, su3_identity());
      faulty += !(sqrt(su3_dot(error, error)) <= unitarity_tolerance); /* NaN counts too */
    }
  }
  cli_check(lat_sum_one(gauge->space.grid, &faulty));
  if (faulty)
    cli_fail("%s: %" PRId64 " of the links are not unitary: the file is damaged, or does not "
             "hold " SHAPE_FORMAT " sites of %d-bit numbers",
             path, faulty, SHAPE(gauge->header.extent), 8 * gauge->header.real_bytes);
}

static void verify_stated(const char *path, const char *name, double stated, double measured) {
  if (!isnan(stated) && fabs(stated - measured) > header_tolerance)
    cli_fail("%s: wrong %s: the header states %.10g, but the links give %.10g", path, name, stated,
             measured);
}

gauge_file gauge_load(const gauge_request *request, size_t later_bytes) {
  const char *path = request->path;
  gauge_file gauge = {.header = load_header(request)};
  size_t beside_links = MAX((size_t)site_bytes(&gauge.header), later_bytes);
  gauge.space =
      lattice_create(gauge.header.extent, request->ranks, AXES * sizeof(su3) + beside_links);
  gauge.links = matrix_field_create(&gauge.space, AXES);

  uint32_t checksum[2] = {0};
  load_links(&gauge, path, checksum);
  if (gauge.header.has_checksum) verify_checksum(&gauge, path, checksum);
  verify_unitarity(&gauge, path);
  gauge.means = gauge_measure(&gauge.space, &gauge.links);
  verify_stated(path, "plaquette", gauge.header.plaquette, gauge.means.plaquette);
  verify_stated(path, "link trace", gauge.header.link_trace, gauge.means.link_trace);
  return gauge;
}

void gauge_unload(gauge_file *gauge) {
  matrix_field_destroy(&gauge->links);
  lattice_destroy(&gauge->space);
}
