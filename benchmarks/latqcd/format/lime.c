/* ILDG and SciDAC: a chain of LIME records. Their XML is often malformed, so it is only searched
 * for the tags that matter. */
#include "latqcd/format/readers.h"

#include <stdio.h>
#include <string.h>

enum { HEAD_BYTES = 144, LENGTH_AT = 8, TYPE_AT = 16 };
enum { RECORD_LIMIT = 4096, XML_LIMIT = 16384, VALUE_ROOM = 128 };

typedef struct {
  char type[HEAD_BYTES - TYPE_AT + 1];
  int64_t offset, bytes; /* of the payload */
} record;

/* What earlier records have said. */
typedef struct {
  gauge_header *header;
  int64_t scidac_extent[AXES];
  bool other_field_follows; /* the next binary record is not a gauge field */
  bool after_links;         /* the last binary record was the gauge field */
} chain;

/* The text after <tag>, up to the next tag. It is empty if the tag is missing. */
static bool find_tag(const char *xml, const char *tag, char value[VALUE_ROOM]) {
  char opening[32];
  int length = snprintf(opening, sizeof opening, "<%s>", tag);
  const char *found = strcasestr(xml, opening), *text = found ? found + length : "";
  snprintf(value, VALUE_ROOM, "%.*s", (int)strcspn(text, "<"), text);
  return found != NULL;
}

static bool note_ildg_extents(chain *state, const char *xml) {
  char value[VALUE_ROOM];
  if (!find_tag(xml, "lx", value)) return true;
  for (int axis = 0; axis < AXES; axis++) {
    const char tag[] = {'l', AXIS_NAMES[axis], '\0'};
    find_tag(xml, tag, value);
    if (!parse_extent(state->header, tag, value, &state->header->extent[axis])) return false;
  }
  return true;
}

static bool note_scidac_extents(chain *state, const char *xml) {
  char value[VALUE_ROOM], words[AXES + 1][VALUE_ROOM];
  if (!find_tag(xml, "dims", value)) return true;
  if (sscanf(value, "%s %s %s %s %s", words[0], words[1], words[2], words[3], words[4]) != AXES)
    return header_refuse(state->header, "dims is \"%.40s\", but must be four extents", value);
  for (int axis = 0; axis < AXES; axis++)
    if (!parse_extent(state->header, "one of dims", words[axis], &state->scidac_extent[axis]))
      return false;
  return true;
}

static bool note_field_kind(chain *state, const char *xml) {
  char value[VALUE_ROOM];
  uint32_t size = 0, count = 0;
  bool sized = find_tag(xml, "typesize", value) && parse_word(value, 10, &size);
  bool counted = find_tag(xml, "datacount", value) && parse_word(value, 10, &count);
  state->other_field_follows =
      (sized && size != sizeof(su3) && size != sizeof(su3) / 2) || (counted && count != AXES);
  return true;
}

static bool note_checksum(chain *state, const char *xml) {
  static const char *const tags[] = {"suma", "sumb"};
  if (!state->after_links) return true;
  for (int i = 0; i < 2; i++) {
    char value[VALUE_ROOM];
    find_tag(xml, tags[i], value);
    if (!parse_word(value, 16, &state->header->checksum[i]))
      return header_refuse(state->header, "%s is \"%.40s\", but must be up to 8 hexadecimal digits",
                           tags[i], value);
  }
  state->header->has_checksum = true;
  return true;
}

static bool note_binary(chain *state, const record *found, gauge_format format) {
  gauge_header *header = state->header;
  state->after_links = format == FORMAT_ILDG || !state->other_field_follows;
  state->other_field_follows = false;
  if (!state->after_links) return true;
  if (header->data_offset) return header_refuse(header, "the file holds several gauge fields");
  header->format = format;
  header->data_offset = found->offset;
  header->data_bytes = found->bytes;
  return true;
}

static bool note_record(const byte_source *file, chain *state, const record *found) {
  static const struct {
    const char *type;
    bool (*note)(chain *state, const char *xml);
  } texts[] = {{"ildg-format", note_ildg_extents},
               {"scidac-private-file-xml", note_scidac_extents},
               {"scidac-private-record-xml", note_field_kind},
               {"scidac-checksum", note_checksum}};
  if (!strcmp(found->type, "ildg-binary-data")) return note_binary(state, found, FORMAT_ILDG);
  if (!strcmp(found->type, "scidac-binary-data")) return note_binary(state, found, FORMAT_SCIDAC);
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
    if (strcmp(found->type, texts[i].type) != 0) continue;
    if (found->bytes > XML_LIMIT)
      return header_refuse(state->header, "the %s record is longer than %d bytes", found->type,
                           XML_LIMIT);
    char xml[XML_LIMIT + 1];
    read_text(file, found->offset, found->bytes, xml, sizeof xml);
    return texts[i].note(state, xml);
  }
  return true;
}

static bool read_record(const byte_source *file, int64_t at, gauge_header *header, record *found) {
  unsigned char head[HEAD_BYTES];
  if (file->size - at < HEAD_BYTES)
    return header_refuse(header, "the file is truncated in the LIME record at byte %" PRId64, at);
  file->read(file->context, at, head, sizeof head);
  if (decode_integer(head, 4, true) != LIME_MAGIC)
    return header_refuse(header, "the file is damaged: no LIME record starts at byte %" PRId64, at);
  memcpy(found->type, head + TYPE_AT, sizeof found->type - 1);
  found->offset = at + HEAD_BYTES;
  uint64_t bytes = decode_integer(head + LENGTH_AT, 8, true);
  if (bytes > (uint64_t)(file->size - found->offset))
    return header_refuse(
        header, "the file is truncated: its %.40s record has %" PRId64 " of %" PRIu64 " bytes",
        found->type, file->size - found->offset, bytes);
  found->bytes = (int64_t)bytes;
  return true;
}

bool lime_read(const byte_source *file, gauge_header *header) {
  chain state = {.header = header};
  for (int64_t at = 0, count = 0; at < file->size; count++) {
    if (count == RECORD_LIMIT)
      return header_refuse(header, "the file has more than %d LIME records", RECORD_LIMIT);
    record found = {0};
    if (!read_record(file, at, header, &found) || !note_record(file, &state, &found)) return false;
    at = found.offset + (found.bytes + 7) / 8 * 8;
  }
  if (!header->data_offset) return header_refuse(header, "this LIME file holds no gauge field");
  if (!header->extent[0]) memcpy(header->extent, state.scidac_extent, sizeof header->extent);
  return true;
}
