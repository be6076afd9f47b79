/* A VTK image file, for ParaView: the velocity and the pressure at the cells' centres. */
#include "latflow/flow.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static lat_field *create_floats(const flow_state *flow, int components) {
  lat_field *field = NULL;
  lat_field_desc desc = {.type = LAT_F32, .components = components};
  cli_check(lat_field_create(flow->domain, &desc, &field));
  return field;
}

static float *site_of(const lat_field *field, int64_t i, int64_t j, int64_t k) {
  return (float *)lat_field_origin(field) + i * lat_field_stride(field, 0) +
         j * lat_field_stride(field, 1) + k * lat_field_stride(field, 2);
}

static void sample_centres(const flow_state *flow, lat_field *velocity, lat_field *pressure) {
  FOR_EACH_ROW(flow, j, k) {
    float *vectors = site_of(velocity, 0, j, k), *scalars = site_of(pressure, 0, j, k);
    for (int64_t i = 0; i < flow->count[0]; i++) {
      int64_t at = flow_index(flow, i, j, k);
      scalars[i] = (float)flow->pressure.at[at];
      for (int c = 0; c < flow->dims; c++) {
        const double *u = flow->velocity[c].at + at;
        vectors[3 * i + c] = (float)((u[0] + u[flow->stride[c]]) / 2);
      }
    }
  }
}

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
  uint64_t bytes = htole64((uint64_t)lat_field_file_bytes(field));
  lat_status status = lat_file_write_bytes(file, lat_file_size(file), &bytes, sizeof bytes);
  return status ? status : lat_field_write(field, file, lat_file_size(file), LAT_LITTLE_ENDIAN);
}

void flow_write_vtk(const flow_state *flow, const char *path) {
  lat_field *velocity = create_floats(flow, 3), *pressure = create_floats(flow, 1);
  sample_centres(flow, velocity, pressure);
  char opening[1024];
  describe(flow, (int64_t)sizeof(uint64_t) + lat_field_file_bytes(velocity), opening,
           sizeof opening);

  lat_file *file = NULL;
  cli_check(lat_file_open(flow->grid, path, LAT_FILE_REPLACE, &file));
  lat_status status = append_text(file, opening);
  if (status == LAT_OK) status = append_array(file, velocity);
  if (status == LAT_OK) status = append_array(file, pressure);
  if (status == LAT_OK) status = append_text(file, "\n</AppendedData>\n</VTKFile>\n");
  flow_finish_file(&file, status);
  cli_check(lat_field_destroy(&velocity));
  cli_check(lat_field_destroy(&pressure));
}
