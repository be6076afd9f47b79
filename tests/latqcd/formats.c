/* The header readers, on files in memory. */
#include "any_bytes.h"
#include "sample.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const int64_t small[AXES] = {3, 1, 1, 2}, unstated[AXES] = {0};

/* The file that the running test works on. */
static char data[1 << 20];
static size_t size;

static FILE *append(void) { return fmemopen(data + size, sizeof data - size, "w"); }

static void end_append(FILE *stream) {
  size += ftell(stream);
  fclose(stream);
}

static void add_sample(const char *kind) {
  FILE *stream = append();
  sample_write(stream, sample_kind_named(kind), small, (sample_field){1, false});
  end_append(stream);
}

static void add_record(const char *type, const char *text) {
  FILE *stream = append();
  sample_write_record(stream, type, text, strlen(text));
  end_append(stream);
}

static void start(const char *kind) {
  size = 0;
  add_sample(kind);
}

static void replace(const char *old, const char *new) {
  size_t old_bytes = strlen(old), new_bytes = strlen(new);
  char *at = memmem(data, size, old, old_bytes);
  cr_assert_not_null(at, "no %s", old);
  memmove(at + new_bytes, at + old_bytes, data + size - at - old_bytes);
  for (size_t i = 0; i < new_bytes; i++) at[i] = new[i];
  size += new_bytes - old_bytes;
}

/* The header must describe the sample's links, as the checksum shows. */
static gauge_header accepted(const int64_t extent[AXES]) {
  gauge_header header;
  cr_assert(read_any_bytes(data, size, extent, &header), "%s", header.error);
  cr_assert_arr_eq(header.extent, small, sizeof small);
  uint32_t checksum[2] = {0};
  for (int64_t site = 0; site < 6; site++)
    site_checksum(&header, (unsigned char *)data + header.data_offset + site * site_bytes(&header),
                  site, checksum);
  if (header.has_checksum) cr_assert_arr_eq(checksum, header.checksum, sizeof checksum);
  return header;
}

static void refused(const int64_t extent[AXES], const char *reason) {
  gauge_header header;
  cr_assert_not(read_any_bytes(data, size, extent, &header), "accepted, despite: %s", reason);
  cr_assert_not_null(strstr(header.error, reason), "\"%s\" lacks \"%s\"", header.error, reason);
}

static void refused_with(const char *kind, const char *old, const char *new, const char *reason) {
  start(kind);
  replace(old, new);
  refused(unstated, reason);
}

Test(formats, each_is_known_by_its_content) {
  for (const sample_kind *kind = sample_kinds; kind->name; kind++) {
    start(kind->name);
    gauge_header header = accepted(kind->bare ? small : unstated);
    cr_assert(header.format == kind->format && header.real_bytes == kind->real_bytes &&
                  header.rows == kind->rows && header.big_endian == kind->big_endian &&
                  header.has_checksum == !kind->bare,
              "%s", kind->name);
  }
}

Test(formats, empty_and_foreign_files_are_refused) {
  refused(unstated, "empty");
  size = sprintf(data, "x,y\n1,2\n");
  refused(unstated, "not a MILC, NERSC, ILDG, SciDAC or openQCD");
}

Test(formats, a_cut_anywhere_before_the_last_link_is_refused) {
  for (const sample_kind *kind = sample_kinds; kind->name; kind++) {
    start(kind->name);
    gauge_header whole = accepted(small);
    for (size = whole.data_offset + whole.data_bytes - 1; size; size -= size > 400 ? 97 : 1)
      refused(small, size >= (size_t)whole.data_offset ? "truncated" : "");
  }
}

Test(formats, bytes_after_the_links_are_refused) {
  for (const sample_kind *kind = sample_kinds; kind->name; kind++) {
    start(kind->name);
    size++;
    refused(small, kind->format <= FORMAT_NERSC ? "extents or the precision" : "LIME record");
  }
}

Test(formats, given_extents_must_be_needed_or_agree) {
  start("ildg-bare");
  refused(unstated, "give them with --extent");
  refused((int64_t[]){3, 1, 1, 3}, "3x1x1x3 sites take 2592 bytes or twice that");
  start("milc-big");
  accepted(small);
  refused((int64_t[]){1, 3, 1, 2}, "--extent is 1x3x1x2, but the file says 3x1x1x2");
}

Test(formats, seeded_damage_breaks_no_promise) {
  enum { TRIALS = 300 };
  unsigned seed = 1;
  for (const sample_kind *kind = sample_kinds; kind->name; kind++) {
    int refusals = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
      start(kind->name);
      for (int hit = 0; hit <= trial % 4; hit++) data[rand_r(&seed) % 340] = (char)rand_r(&seed);
      gauge_header header;
      read_any_bytes(data, size, unstated, &header);
      refusals += !read_any_bytes(data, size, small, &header);
    }
    cr_assert(refusals > 0 && refusals < TRIALS, "%s: some must be refused, and some decoded",
              kind->name);
  }
}

Test(milc, impossible_headers_are_refused) {
  start("milc-little");
  data[84] = 1;
  refused(unstated, "site order is 1");
  data[84] = data[8] = 0;
  refused(unstated, "y extent is 0");
  memset(data + 4, 0xff, 16);
  refused(unstated, "4294967295x4294967295x4294967295x4294967295 sites");
}

Test(nersc, other_spellings_read_the_same) {
  static const char *const edits[][2] = {
      {"BEGIN_HEADER\n", "\xef\xbb\xbf\r\n begin_header \r\n\r\n"},
      {"END_HEADER\n", "\tEnd_Header \r\n"},
      {"PLAQUETTE =", "dimension_1=3\r\nchecksums = \"0 0\"\nID =\nCHECKSUM =\nPlaquette\t="},
      {"DIMENSION_4 = 2\n", "  DIMENSION_4   =   2  \nDIMENSION_4 = 2\nA = 1\nA = b = c\nwords\n"},
      {"DIMENSION_1 = 3\n", ""},
      {"dimension_1=3", "dimension_1=+03"},
      {"CHECKSUM = ", "CHECKSUM = 0x00"},
      {"4D_SU3_GAUGE", "4d_su3_gauge"},
      {"IEEE32BIG", "ieee32"},
      {"FLOATING_POINT = ieee32\n", ""}};
  start("nersc-32-big");
  gauge_header clean = accepted(unstated);
  for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
    replace(edits[i][0], edits[i][1]);
    gauge_header header = accepted(unstated);
    cr_assert(header.has_checksum && header.plaquette == clean.plaquette &&
              header.link_trace == clean.link_trace);
  }
  start("nersc-64-big");
  replace("3x3", "3X3");
  accepted(unstated);
}

Test(nersc, checksum_and_means_are_optional) {
  start("nersc-32-big");
  replace("CHECKSUM", "A");
  replace("PLAQUETTE", "B");
  replace("LINK_TRACE", "C");
  gauge_header header = accepted(unstated);
  cr_assert(!header.has_checksum && isnan(header.plaquette) && isnan(header.link_trace));
}

Test(nersc, bad_lines_are_named) {
  static const char *const cases[][3] = {
      {"DIMENSION_2 = 1\n", "", "lacks DIMENSION_2"},
      {"DATATYPE", "TYPE", "lacks DATATYPE"},
      {"DIMENSION_1 = 3", "DIMENSION_1 = -3", "DIMENSION_1 is \"-3\""},
      {"DIMENSION_1 = 3", "DIMENSION_1 = 0", "DIMENSION_1 is \"0\""},
      {"DIMENSION_1 = 3", "DIMENSION_1 = 4294967299", "DIMENSION_1 is \"4294967299\""},
      {"DIMENSION_1 = 3", "DIMENSION_1 = 3\x1b[2J", "DIMENSION_1 is \"3?[2J\""},
      {"DIMENSION_1 = 3", "DIMENSION_1 = 2", "2x1x1x2 sites take 768 bytes"},
      {"DIMENSION_1 = 3", "DIMENSION_1 = 3\nDIMENSION_1 = 6", "twice, as \"3\" and \"6\""},
      {"SU3", "SU2", "DATATYPE is \"4D_SU2_GAUGE\""},
      {"IEEE32BIG", "IEEE16", "FLOATING_POINT is \"IEEE16\""},
      {"CHECKSUM = ", "CHECKSUM = g", "CHECKSUM is \"g"},
      {"PLAQUETTE = 0.", "PLAQUETTE = 0,", "PLAQUETTE is \"0,"},
      {"LINK_TRACE = ", "LINK_TRACE = nan\nA = ", "LINK_TRACE is \"nan\""},
      {"END_HEADER\n", "END_HEADER\r", "no line END_HEADER"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    refused_with("nersc-32-big", cases[i][0], cases[i][1], cases[i][2]);
}

Test(openqcd, extents_come_time_first_and_must_be_even) {
  const int64_t extent[AXES] = {2, 4, 6, 8};
  FILE *stream = append();
  sample_write_openqcd(stream, extent, (sample_field){1, false});
  end_append(stream);
  gauge_header header;
  cr_assert(read_any_bytes(data, size, unstated, &header), "%s", header.error);
  cr_assert_arr_eq(header.extent, extent, sizeof extent);
  cr_assert(header.format == FORMAT_OPENQCD && data[0] == 8);
  size--;
  refused(unstated, "truncated");
  data[0] = 7;
  refused(unstated, "this is not");
  data[0] = 8;
  size = 23;
  refused(unstated, "this is not");
}

static void add_other_field(void) {
  add_record("scidac-private-record-xml", "<typesize>96</typesize><datacount>1</datacount>");
  add_record("scidac-binary-data", "a spinor");
  add_record("scidac-checksum", "<suma>1</suma><sumb>2</sumb>");
}

Test(lime, other_records_and_fields_are_passed_over) {
  add_record("unknown", "<lx>9</lx>");
  add_other_field();
  refused(small, "no gauge field");
  add_record("scidac-private-record-xml", "<typesize> 72 </typesize><datacount>4</datacount>");
  add_sample("scidac-32");
  add_other_field();
  cr_assert(accepted(unstated).has_checksum);
}

Test(lime, ildg_extents_come_before_scidac_ones) {
  add_record("scidac-private-file-xml", "<dims>1 1 2 3</dims>");
  add_sample("ildg-64");
  accepted(unstated);
}

Test(lime, bad_records_are_named) {
  refused_with("ildg-64", "<ly>1", "<ly>x", "ly is \"x\"");
  refused_with("ildg-64", "<lt>", "<lw>", "lt is \"\"");
  refused_with("ildg-64", "<lt>2", "<lt>5", "3x1x1x5 sites take");
  refused_with("scidac-32", "1 2 <", "1   <", "must be four extents");
  refused_with("scidac-32", "<sumb>", "<sumc>", "sumb is \"\"");
  start("ildg-64");
  add_sample("ildg-64");
  refused(unstated, "several gauge fields");
  start("ildg-64");
  data[accepted(unstated).data_offset - 144] = 0;
  refused(unstated, "no LIME record starts at byte");
  memset(data + 8, 0xff, 8);
  refused(unstated, "of 18446744073709551615 bytes");
}

Test(lime, an_endless_chain_is_refused) {
  for (int i = 0; i <= 4096; i++) add_record("empty", "");
  refused(small, "more than 4096");
}
