#include "latflow/images.h"

lat_field *flow_centred_velocity(const flow_state *flow) {
  lat_field *field = NULL;
  cli_check(lat_field_create(flow->domain, &(lat_field_desc){LAT_F32, .components = 3}, &field));
  FOR_EACH_ROW(flow, j, k) {
    float *row = (float *)lat_field_origin(field) + j * lat_field_stride(field, 1) +
                 k * lat_field_stride(field, 2);
    for (int64_t i = 0; i < flow->count[0]; i++)
      for (int c = 0; c < flow->dims; c++) {
        const double *u = flow->velocity[c].at + flow_index(flow, i, j, k);
        row[3 * i + c] = (float)((u[0] + u[flow->stride[c]]) / 2);
      }
  }
  return field;
}

static lat_status write_attributes(const flow_state *flow, lat_file *file) {
  double h = flow->spacing;
  const struct {
    const char *name;
    int count;
    double values[3];
  } reals[] = {{"time", 1, {flow->time}},
               {"reynolds", 1, {flow->desc.reynolds}},
               {"origin", flow->dims, {h / 2, h / 2, h / 2}},
               {"spacing", flow->dims, {h, h, h}}};
  lat_status status = lat_file_write_text(file, "/", "flow", flow->desc.problem->name);
  for (size_t i = 0; i < sizeof reals / sizeof *reals && status == LAT_OK; i++)
    status = lat_file_write_attribute(file, "/", reals[i].name, reals[i].values,
                                      (size_t)reals[i].count, LAT_F64);
  return status;
}

void flow_write_hdf5(const flow_state *flow, const char *path) {
  lat_field *velocity = flow_centred_velocity(flow);
  lat_file *file = NULL;
  cli_check(lat_file_open(flow->grid, path, LAT_FILE_REPLACE, &file));
  lat_status status = write_attributes(flow, file);
  if (status == LAT_OK) status = lat_field_write_dataset(velocity, file, "velocity", NULL);
  if (status == LAT_OK)
    status = lat_field_write_dataset(flow->pressure.field, file, "pressure",
                                     &(lat_file_part){.type = LAT_F32});
  if (status == LAT_OK) status = lat_file_write_xdmf(file);
  flow_finish_file(&file, status);
  cli_check(lat_field_destroy(&velocity));
}
