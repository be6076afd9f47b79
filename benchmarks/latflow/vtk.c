/* A VTK image file, for ParaView: the velocity and the pressure at the cells' centres. */
#include "latflow/images.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const lat_file_part floats = {.type = LAT_F32, .order = LAT_LITTLE_ENDIAN};

static void describe(const flow_state *flow, int64_t pressure_offset, char *text, size_t room) {
  char extent[80];
  int64_t last = flow->desc.size - 1;
  double h = flow->spacing;
  snprintf(extent, sizeof extent, "0 %" PRId64 " 0 %" PRId64 " 0 %" PRId64, last, last,
           flow->dims == 3 ? last : 0);
  snprintf(text, room,
           "<?xml version='1.0'?>\n"
           "<VTKFile type='ImageData' version='1.0' byte_order='LittleEndian'"
           " header_type='UInt64'>\n"
           "<ImageData WholeExtent='%s' Origin='%.17g %.17g %.17g' Spacing='%.17g %.17g %.17g'>\n"
           "<FieldData><DataArray type='Float64' Name='TimeValue' NumberOfTuples='1'"
           " format='ascii'>%.17g</DataArray></FieldData>\n"
           "<Piece Extent='%s'><PointData Vectors='velocity' Scalars='pressure'>\n"
           "<DataArray type='Float32' Name='velocity' NumberOfComponents='3' format='appended'"
           " offset='0'/>\n"
           "<DataArray type='Float32' Name='pressure' format='appended' offset='%" PRId64 "'/>\n"
           "</PointData></Piece>\n</ImageData>\n<AppendedData encoding='raw'>\n_",
           extent, h / 2, h / 2, flow->dims == 3 ? h / 2 : 0, h, h, h, flow->time, extent,
           pressure_offset);
}

static lat_status append_text(lat_file *file, const char *text) {
  return lat_file_write_bytes(file, lat_file_size(file), text, strlen(text));
}

/* An appended array is its length in bytes, then its values. */
static lat_status append_array(lat_file *file, const lat_field *field) {
  uint64_t bytes = htole64((uint64_t)lat_field_part_bytes(field, &floats));
  lat_status status = lat_file_write_bytes(file, lat_file_size(file), &bytes, sizeof bytes);
  return status ? status : lat_field_write_part(field, file, lat_file_size(file), &floats);
}

void flow_write_vtk(const flow_state *flow, const char *path) {
  lat_field *velocity = flow_centred_velocity(flow);
  char opening[1024];
  describe(flow, (int64_t)sizeof(uint64_t) + lat_field_file_bytes(velocity), opening,
           sizeof opening);

  lat_file *file = NULL;
  cli_check(lat_file_open(flow->grid, path, LAT_FILE_REPLACE, &file));
  lat_status status = append_text(file, opening);
  if (status == LAT_OK) status = append_array(file, velocity);
  if (status == LAT_OK) status = append_array(file, flow->pressure.field);
  if (status == LAT_OK) status = append_text(file, "\n</AppendedData>\n</VTKFile>\n");
  flow_finish_file(&file, status);
  cli_check(lat_field_destroy(&velocity));
}
