#include "latqcd/gauge/stored.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Well above the rounding of single precision, and of the digits that headers print. */
static const double unitarity_tolerance = 1e-3, header_tolerance = 1e-5;
/* openQCD states a double, and has no other check. Above the rounding of its sum. */
static const double openqcd_tolerance = 1e-10;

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

/* What all ranks know of the links. */
typedef struct {
  uint32_t checksum[2];
  int64_t not_unitary;
} findings;

static bool is_unitary(su3 link) {
  su3 error = su3_add(su3_times(link, su3_dagger(link)), -1, su3_identity());
  return sqrt(su3_dot(error, error)) <= unitarity_tolerance; /* false for NaN */
}

/* The only guard of a file without a checksum, and of a precision that was inferred. */
static int64_t count_faulty_links(gauge_file *gauge) {
  const lattice *space = &gauge->space;
  struct {
    int64_t not_unitary, zero_at_boundary;
  } links = {0};
  for (int64_t site = 0; site < space->sites; site++) {
    point at = lattice_point(space, site);
    const su3 *here = matrices_at(&gauge->links, at);
    for (int axis = 0; axis < AXES; axis++) links.not_unitary += !is_unitary(here[axis]);
    links.zero_at_boundary += space->start[TIME] + at.x[TIME] == space->extent[TIME] - 1 &&
                              su3_dot(here[TIME], here[TIME]) == 0;
  }
  cli_check(lat_allreduce(space->grid, &links, 2, LAT_I64, LAT_SUM));
  int64_t slice = lat_domain_global_sites(space->domain) / space->extent[TIME];
  gauge->is_open = links.zero_at_boundary == slice;
  return links.not_unitary - (gauge->is_open ? slice : 0);
}

static findings decode_sites(gauge_file *gauge, const lat_field *stored) {
  const lattice *space = &gauge->space;
  const gauge_header *header = &gauge->header;
  findings found = {0};
  for (int64_t site = 0; site < space->sites; site++) {
    point at = lattice_point(space, site);
    const unsigned char *bytes = field_at(stored, 1, at);
    site_checksum(header, bytes, lattice_global_site(space, at), found.checksum);
    for (int axis = 0; axis < AXES; axis++)
      matrices_at(&gauge->links, at)[axis] = link_decode(header, bytes, axis);
  }
  lat_op op = header->format == FORMAT_NERSC ? LAT_SUM : LAT_XOR;
  cli_check(lat_allreduce(space->grid, found.checksum, 2, LAT_U32, op));
  found.not_unitary = count_faulty_links(gauge);
  return found;
}

static bool checksum_fits(const gauge_header *header, const findings *found) {
  return !header->has_checksum ||
         !memcmp(found->checksum, header->checksum, sizeof found->checksum);
}

static bool all_fits(const gauge_header *header, const findings *found) {
  return checksum_fits(header, found) && !found->not_unitary;
}

static findings load_links(gauge_file *gauge, const char *path) {
  gauge_header *header = &gauge->header;
  if (header->format == FORMAT_OPENQCD) {
    gauge_read_odd_sites(gauge, path);
    return (findings){.not_unitary = count_faulty_links(gauge)};
  }
  /* Checksums are of the bytes as they lie in the file. */
  lat_field_desc desc = {.type = LAT_BYTE, .components = site_bytes(header)};
  lat_field *stored = gauge_read_stored(gauge->space.domain, &desc, path, header->data_offset);
  findings found = decode_sites(gauge, stored);
  if (header->order_is_guessed && !all_fits(header, &found)) {
    header->big_endian = !header->big_endian;
    findings other = decode_sites(gauge, stored);
    /* If neither order fits, the nearer one words the refusal. */
    if (all_fits(header, &other) || other.not_unitary < found.not_unitary) found = other;
  }
  cli_check(lat_field_destroy(&stored));
  return found;
}

static void verify_links(const gauge_header *header, const char *path, const findings *found) {
  if (!checksum_fits(header, found))
    cli_fail("%s: wrong checksum: the file states %s, but its links give %s", path,
             checksum_spell(header, header->checksum).text,
             checksum_spell(header, found->checksum).text);
  if (found->not_unitary)
    cli_fail("%s: %" PRId64 " of the links are not unitary: the file is damaged, or does not "
             "hold " SHAPE_FORMAT " sites of %d-bit numbers",
             path, found->not_unitary, SHAPE(header->extent), 8 * header->real_bytes);
}

static void verify_stated(const gauge_header *header, const char *path, const char *name,
                          double stated, double measured) {
  double tolerance = header->format == FORMAT_OPENQCD ? openqcd_tolerance : header_tolerance;
  if (!isnan(stated) && fabs(stated - measured) > tolerance)
    cli_fail("%s: wrong %s: the header states %.12g, but the links give %.12g", path, name, stated,
             measured);
}

gauge_file gauge_load(const gauge_request *request, size_t later_bytes) {
  const char *path = request->path;
  gauge_file gauge = {.header = load_header(request)};
  size_t beside_links = MAX((size_t)site_bytes(&gauge.header), later_bytes);
  gauge.space =
      lattice_create(gauge.header.extent, request->ranks, AXES * sizeof(su3) + beside_links);
  gauge.links = matrix_field_create(&gauge.space, AXES);

  const gauge_header *header = &gauge.header;
  findings found = load_links(&gauge, path);
  verify_links(header, path, &found);
  cli_check(lat_halo_exchange(gauge.links.halo));
  gauge.means = gauge_measure(&gauge.space, &gauge.links);
  verify_stated(header, path, "plaquette", header->plaquette, gauge.means.plaquette);
  verify_stated(header, path, "link trace", header->link_trace, gauge.means.link_trace);
  return gauge;
}

void gauge_unload(gauge_file *gauge) {
  matrix_field_destroy(&gauge->links);
  lattice_destroy(&gauge->space);
}
