#include "stencil/hdf5/xdmf_names.h"

#include "lattice/core/error.h"

/* XDMF joins a file's name to a dataset's by a colon, and several of those by a bar. */
static lat_status check_separators(const char *name) {
  for (const unsigned char *at = (const unsigned char *)name; *at; at++)
    LAT_REQUIRE(*at >= ' ' && *at != ':' && *at != '|',
                "the name \"%s\" has a colon, a bar or a control character", name);
  return LAT_OK;
}

/* The bytes of the UTF-8 character at `at`; 0 if there is none, or XML forbids it. */
static int character_bytes(const unsigned char *at) {
  static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  if (*at < 0x80) return 1;
  if (*at < 0xc0 || *at >= 0xf8) return 0;
  int bytes = 2 + (*at >= 0xe0) + (*at >= 0xf0);
  uint32_t code = *at & (0x7fU >> bytes);
  for (int i = 1; i < bytes; i++) {
    if ((at[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (at[i] & 0x3f);
  }
  bool is_reserved = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
  return code >= least[bytes] && code <= 0x10ffff && !is_reserved ? bytes : 0;
}

/* Declaring another encoding would not help: the readers convert to UTF-8, and open that name. */
lat_status lat_xdmf_check_file_name(const char *name) {
  for (const unsigned char *at = (const unsigned char *)name; *at; at += character_bytes(at))
    LAT_REQUIRE(character_bytes(at), "the file's name is not UTF-8 text, at the byte 0x%02x", *at);
  LAT_REQUIRE(name[0] != ' ', "the name \"%s\" starts with a blank", name);
  return check_separators(name);
}

/* ParaView's XDMF 2 reader would end the name at such a character. */
lat_status lat_xdmf_check_dataset_name(const char *name) {
  for (const unsigned char *at = (const unsigned char *)name; *at; at++)
    LAT_REQUIRE(*at != ' ' && *at <= '~', "the name \"%s\" has a blank, or is not ASCII", name);
  return check_separators(name);
}
