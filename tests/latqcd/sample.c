#include "sample.h"

#include "latqcd/gauge/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

const sample_kind sample_kinds[] = {{"milc-big", FORMAT_MILC, 4, 3, true, false},
                                    {"milc-little", FORMAT_MILC, 4, 3, false, false},
                                    {"nersc-32-big", FORMAT_NERSC, 4, 2, true, false},
                                    {"nersc-32-little", FORMAT_NERSC, 4, 3, false, false},
                                    {"nersc-64-big", FORMAT_NERSC, 8, 3, true, false},
                                    {"nersc-64-little", FORMAT_NERSC, 8, 2, false, false},
                                    {"ildg-64", FORMAT_ILDG, 8, 3, true, false},
                                    {"ildg-bare", FORMAT_ILDG, 8, 3, true, true},
                                    {"scidac-32", FORMAT_SCIDAC, 4, 3, true, false},
                                    {0}};

const sample_kind *sample_kind_named(const char *name) {
  for (const sample_kind *kind = sample_kinds; kind->name; kind++)
    if (!strcmp(kind->name, name)) return kind;
  abort();
}

static int64_t volume(const int64_t extent[AXES]) {
  return extent[0] * extent[1] * extent[2] * extent[3];
}

static double plane_angle(const int64_t extent[AXES], sample_field field, int mu, int nu) {
  int plane = mu == 0 ? nu : mu + nu + 1;
  return 2 * M_PI * field.flux * plane / (double)extent[mu];
}

static su3 link_of(const int64_t extent[AXES], sample_field field, int64_t site, int nu) {
  double angle = 0;
  int64_t stride = 1;
  for (int mu = 0; mu < nu; stride *= extent[mu++]) {
    int64_t coordinate = site / stride % extent[mu];
    angle += plane_angle(extent, field, mu, nu) * (double)coordinate;
  }
  bool wraps = site / stride % extent[nu] == extent[nu] - 1;
  if (wraps && nu == TIME && field.is_open) return (su3){0};
  int64_t next = site + (wraps ? 1 - extent[nu] : 1) * stride;
  su3 abelian = {{{cexp(I * angle), 0, 0}, {0, cexp(-I * angle), 0}, {0, 0, 1}}};
  return su3_times(su3_times(random_su3(site), abelian), su3_dagger(random_su3(next)));
}

static double plane_mean(const int64_t extent[AXES], sample_field field, int mu, int nu) {
  double share = field.is_open && nu == TIME ? 1 - 1 / (double)extent[TIME] : 1;
  return share * (1 + 2 * cos(plane_angle(extent, field, mu, nu))) / 3;
}

static double plaquette(const int64_t extent[AXES], sample_field field) {
  double sum = 0;
  for (int mu = 0; mu < AXES; mu++)
    for (int nu = mu + 1; nu < AXES; nu++) sum += plane_mean(extent, field, mu, nu);
  return sum / 6;
}

static double link_trace(const int64_t extent[AXES], sample_field field) {
  double sum = 0;
  for (int64_t link = 0; link < AXES * volume(extent); link++) {
    su3 u = link_of(extent, field, link / AXES, (int)(link % AXES));
    sum += creal(u.at[0][0] + u.at[1][1] + u.at[2][2]);
  }
  return sum / 12 / (double)volume(extent);
}

void sample_print_means(const int64_t extent[AXES], sample_field field) {
  printf("plaquette %.17g\nlink_trace %.17g\n", plaquette(extent, field),
         link_trace(extent, field));
  for (int mu = 0; mu < AXES; mu++)
    for (int nu = mu + 1; nu < AXES; nu++)
      printf("plane %c%c %.17g\n", AXIS_NAMES[mu], AXIS_NAMES[nu],
             plane_mean(extent, field, mu, nu));
}

static void put(FILE *file, uint64_t value, int bytes, bool big_endian) {
  for (int i = 0; i < bytes; i++)
    fputc((int)(value >> 8 * (big_endian ? bytes - 1 - i : i) & 0xff), file);
}

static void fold(uint32_t sums[2], uint64_t word, int64_t position) {
  for (int i = 0; i < 2; i++) {
    uint64_t shifted = word << position % (i ? 31 : 29);
    sums[i] ^= (uint32_t)(shifted | shifted >> 32);
  }
}

typedef struct {
  char *data;
  size_t bytes;
  uint32_t nersc_sum, milc_sums[2], scidac_sums[2];
} payload;

static uint64_t bits_of(double real, int bytes) {
  union {
    float real;
    uint32_t bits;
  } single = {(float)real};
  union {
    double real;
    uint64_t bits;
  } full = {real};
  return bytes == 4 ? single.bits : full.bits;
}

static payload encode_links(const sample_kind *kind, const int64_t extent[AXES],
                            sample_field field) {
  payload links = {0};
  FILE *stream = open_memstream(&links.data, &links.bytes);
  for (int64_t link = 0, position = 0; link < AXES * volume(extent); link++) {
    su3 u = link_of(extent, field, link / AXES, (int)(link % AXES));
    for (int i = 0; i < 6 * kind->rows; i++) {
      double complex element = u.at[i / 6][i / 2 % 3];
      uint64_t bits = bits_of(i % 2 ? cimag(element) : creal(element), kind->real_bytes);
      put(stream, bits, kind->real_bytes, kind->big_endian);
      links.nersc_sum += (uint32_t)(bits + (bits >> 32));
      fold(links.milc_sums, (uint32_t)bits, position++);
    }
  }
  fclose(stream);
  size_t each = links.bytes / volume(extent);
  for (int64_t site = 0; site < volume(extent); site++)
    fold(links.scidac_sums, crc32(0, (Bytef *)links.data + site * each, each), site);
  return links;
}

static void write_milc_header(FILE *file, bool big_endian, const int64_t extent[AXES],
                              const payload *links) {
  put(file, 20103, 4, big_endian);
  for (int axis = 0; axis < AXES; axis++) put(file, extent[axis], 4, big_endian);
  fprintf(file, "%-64s", "Thu Jan  1 00:00:00 1970");
  put(file, 0, 4, big_endian);
  for (int i = 0; i < 2; i++) put(file, links->milc_sums[i], 4, big_endian);
}

static void write_nersc_header(FILE *file, const sample_kind *kind, const int64_t extent[AXES],
                               sample_field field, const payload *links) {
  fprintf(file, "BEGIN_HEADER\nDATATYPE = 4D_SU3_GAUGE%s\n", kind->rows == 3 ? "_3x3" : "");
  for (int axis = 0; axis < AXES; axis++)
    fprintf(file, "DIMENSION_%d = %" PRId64 "\n", axis + 1, extent[axis]);
  fprintf(file, "CHECKSUM = %x\nPLAQUETTE = %.6f\nLINK_TRACE = %.6f\n", links->nersc_sum,
          plaquette(extent, field), link_trace(extent, field));
  fprintf(file, "FLOATING_POINT = IEEE%d%s\nEND_HEADER\n", 8 * kind->real_bytes,
          kind->big_endian ? "BIG" : "LITTLE");
}

void sample_write_record(FILE *file, const char *type, const void *data, size_t bytes) {
  char padded_type[128] = "";
  snprintf(padded_type, sizeof padded_type, "%s", type);
  put(file, 0x456789ab00010000, 8, true);
  put(file, bytes, 8, true);
  fwrite(padded_type, 1, sizeof padded_type, file);
  fwrite(data, 1, bytes, file);
  put(file, 0, (int)(-bytes % 8), true);
}

static void write_lime(FILE *file, const sample_kind *kind, const int64_t extent[AXES],
                       const payload *links) {
  bool ildg = kind->format == FORMAT_ILDG;
  char xml[256];
  snprintf(xml, sizeof xml,
           ildg ? "<lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt>" : "<dims>%d %d %d %d </dims>",
           (int)extent[0], (int)extent[1], (int)extent[2], (int)extent[3]);
  if (!kind->bare)
    sample_write_record(file, ildg ? "ildg-format" : "scidac-private-file-xml", xml, strlen(xml));
  sample_write_record(file, ildg ? "ildg-binary-data" : "scidac-binary-data", links->data,
                      links->bytes);
  snprintf(xml, sizeof xml, "<suma>%x</suma><sumb>%x</sumb>", links->scidac_sums[0],
           links->scidac_sums[1]);
  if (!kind->bare) sample_write_record(file, "scidac-checksum", xml, strlen(xml) + 1);
}

void sample_write(FILE *file, const sample_kind *kind, const int64_t extent[AXES],
                  sample_field field) {
  payload links = encode_links(kind, extent, field);
  if (kind->format == FORMAT_MILC) write_milc_header(file, kind->big_endian, extent, &links);
  if (kind->format == FORMAT_NERSC) write_nersc_header(file, kind, extent, field, &links);
  if (kind->format == FORMAT_MILC || kind->format == FORMAT_NERSC)
    fwrite(links.data, 1, links.bytes, file);
  else
    write_lime(file, kind, extent, &links);
  free(links.data);
}

static void put_link(FILE *file, su3 link) {
  for (int i = 0; i < 9; i++) {
    put(file, bits_of(creal(link.at[i / 3][i % 3]), 8), 8, false);
    put(file, bits_of(cimag(link.at[i / 3][i % 3]), 8), 8, false);
  }
}

void sample_write_openqcd(FILE *file, const int64_t extent[AXES], sample_field field) {
  static const int axes[AXES] = {TIME, 0, 1, 2};
  const int64_t stride[AXES] = {1, extent[0], extent[0] * extent[1], volume(extent) / extent[TIME]};
  for (int i = 0; i < AXES; i++) put(file, extent[axes[i]], 4, false);
  put(file, bits_of(3 * plaquette(extent, field), 8), 8, false);
  for (int64_t index = 0; index < volume(extent); index++) {
    int64_t x[AXES], site = 0, left = index;
    for (int i = AXES - 1; i >= 0; left /= extent[axes[i--]]) {
      x[axes[i]] = left % extent[axes[i]];
      site += x[axes[i]] * stride[axes[i]];
    }
    for (int i = 0; i < AXES && (x[0] + x[1] + x[2] + x[3]) % 2; i++) {
      int mu = axes[i];
      put_link(file, link_of(extent, field, site, mu));
      put_link(file, link_of(extent, field, site + (x[mu] ? -1 : extent[mu] - 1) * stride[mu], mu));
    }
  }
}
