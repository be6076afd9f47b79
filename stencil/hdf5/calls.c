/* The public calls: the ranks agree on a request, the boss serves it, and all get the answer. */
#include "lattice/context/context.h"
#include "lattice/observe/call.h"
#include "stencil/hdf5/request.h"
#include "stencil/io/field_io.h"

#include <latcomm/collective.h>
#include <latcomm/hdf5.h>

static lat_status serve(lat_file *file, lat_hdf5_request *request) {
#ifdef LAT_HAVE_HDF5
  const void *server = NULL;
  LAT_TRY(lat_module_find("hdf5", &lat_hdf5_module, &server));
  return ((const lat_hdf5_server *)server)->serve(file, request);
#else
  (void)request;
  return LAT_FAIL(LAT_ERR_LIMIT, "cannot use \"%s\": latcomm was built without HDF5", file->path);
#endif
}

static bool writes(const lat_hdf5_request *request) { return request->call < LAT_READ_DATASET; }

static int64_t digest_of(const char *text) { return text ? lat_digest(0, text, strlen(text)) : 0; }

static lat_status check_name(const char *argument, const char *name) {
  LAT_REQUIRE(name && name[0], "%s is %s", argument, name ? "empty" : "NULL");
  return LAT_OK;
}

static lat_status serve_together(lat_file *file, lat_status status, lat_hdf5_request *request) {
  lat_arguments arguments = {0};
  lat_add_argument(&arguments,
                   "the HDF5 call (write: 1 dataset, 2 attribute, 3 text, 4 XDMF; "
                   "read: 5 dataset, 6 attribute, 7 text)",
                   -1, request->call);
  lat_add_argument(&arguments, "the dataset or group (its digest)", -1, digest_of(request->object));
  lat_add_argument(&arguments, "the attribute (its digest)", -1, digest_of(request->attribute));
  lat_add_argument(&arguments, "count", -1, (int64_t)request->count);
  lat_add_argument(&arguments, "type", -1, request->type);
  lat_add_argument(&arguments, "whether a record is read", -1, request->has_record);
  lat_add_argument(&arguments, "record", -1, request->record);
  LAT_TRY(lat_file_begin_format(file, status, &arguments,
                                writes(request) ? LAT_TO_FILE : LAT_FROM_FILE));
  lat_grid *grid = file->grid;
  return lat_grid_agree(grid, lat_grid_is_boss(grid) ? serve(file, request) : LAT_OK, NULL);
}

/* `status` is this rank's verdict on its arguments. The boss's `answer` goes to all. */
static lat_status ask_boss(lat_file *file, lat_status status, lat_hdf5_request *request,
                           void *answer, size_t bytes) {
  status = serve_together(file, status, request);
  if (status == LAT_OK && bytes)
    status = lat_grid_agree(file->grid, lat_broadcast(file->grid, answer, bytes, LAT_BOSS), NULL);
  file->has_writes |= status == LAT_OK && writes(request);
  file->spoiled |= status != LAT_OK && writes(request) && request->call != LAT_WRITE_XDMF;
  return status;
}

typedef struct {
  lat_file *file;
  lat_hdf5_request request;
} fetcher;

static lat_status fetch(void *context, const lat_box *box, char *sites) {
  fetcher *own = context;
  own->request.box = box;
  own->request.values = sites;
  return serve(own->file, &own->request);
}

static lat_status fetch_dataset(lat_file *file, const lat_hdf5_request *found) {
  fetcher own = {file, *found};
  own.request.call = LAT_FETCH;
  LAT_TRY(lat_file_agree_on_field(file, found->field));
  return lat_read_tiles(found->field, file, &found->found.tiling, fetch, &own);
}

static lat_status find_dataset(const lat_field *field, lat_file_array array, lat_file *file,
                               const lat_file_part *part, lat_stored_field *stored,
                               lat_hdf5_request *request) {
  request->field = stored;
  lat_status status = check_name("name", request->object);
  if (status == LAT_OK) status = lat_file_take_field(file, field, array, part, stored);
  return ask_boss(file, status, request, &request->found, sizeof request->found);
}

static lat_status write_dataset(const lat_field *field, lat_file_array array, lat_file *file,
                                const char *name, const lat_file_part *part) {
  LAT_REQUIRE_SET(file);
  lat_stored_field stored = {0};
  lat_hdf5_request request = {.call = LAT_WRITE_DATASET, .object = name};
  LAT_TRY(find_dataset(field, array, file, part, &stored, &request));
  return lat_field_move(&stored, file, LAT_TO_FILE, request.found.offset, LAT_OK);
}

static lat_status read_dataset(const lat_field *field, lat_file_array array, lat_file *file,
                               const char *name, const int64_t *record, const lat_region *region) {
  LAT_REQUIRE_SET(file);
  lat_stored_field stored = {0};
  lat_hdf5_request request = {LAT_READ_DATASET, name, .has_record = record,
                              .record = record ? *record : 0};
  lat_file_part part = {0};
  if (region) part.region = *region;
  lat_status status = find_dataset(field, array, file, &part, &stored, &request);
  if (status == LAT_OK) {
    stored.site_bytes = lat_type_size(request.found.type) * (size_t)stored.desc.components;
    stored.part.type = request.found.type;
    stored.part.order = request.found.order;
    status = request.found.needs_fetching
                 ? fetch_dataset(file, &request)
                 : lat_field_move(&stored, file, LAT_FROM_FILE, request.found.offset, LAT_OK);
  }
  request.call = LAT_END_FETCHING;
  if (request.found.needs_fetching && file->format.state)
    lat_keep_failure(&status, serve(file, &request));
  return status;
}

lat_status lat_field_write_dataset(const lat_field *field, lat_file *file, const char *name,
                                   const lat_file_part *part) {
  LAT_CALL_ON(file, file->grid);
  return write_dataset(field, LAT_OWN_ARRAY, file, name, part);
}

lat_status lat_field_write_dataset_on(const lat_field *field, const void *data, lat_file *file,
                                      const char *name, const lat_file_part *part) {
  LAT_CALL_ON(file, file->grid);
  return write_dataset(field, LAT_BARE_ARRAY(data), file, name, part);
}

lat_status lat_field_read_dataset(lat_field *field, lat_file *file, const char *name,
                                  const lat_region *region) {
  LAT_CALL_ON(file, file->grid);
  return read_dataset(field, LAT_OWN_ARRAY, file, name, NULL, region);
}

lat_status lat_field_read_dataset_on(const lat_field *field, void *data, lat_file *file,
                                     const char *name, const lat_region *region) {
  LAT_CALL_ON(file, file->grid);
  return read_dataset(field, LAT_BARE_ARRAY(data), file, name, NULL, region);
}

lat_status lat_field_read_record(lat_field *field, void *data, lat_file *file, const char *name,
                                 int64_t record, const lat_region *region) {
  LAT_CALL_ON(file, file->grid);
  return read_dataset(field, (lat_file_array){data != NULL, data}, file, name, &record, region);
}

static lat_status check_attribute(const lat_file *file, const lat_hdf5_request *request) {
  LAT_TRY(check_name("object", request->object));
  LAT_TRY(check_name("name", request->attribute));
  bool is_text = request->call == LAT_WRITE_TEXT || request->call == LAT_READ_TEXT;
  LAT_REQUIRE(request->values || (writes(request) && !lat_grid_is_boss(file->grid)), "%s is NULL",
              is_text ? "text" : "values");
  LAT_REQUIRE(lat_type_size(request->type), "type is %d, which is no lat_type", (int)request->type);
  LAT_REQUIRE(request->type != LAT_LONG_DOUBLE, "type is LAT_LONG_DOUBLE, which files cannot hold");
  LAT_REQUIRE(request->count > 0 && request->count <= INT32_MAX,
              "%s is %zu, but must be 1 to 2^31 - 1", is_text ? "room" : "count", request->count);
  return LAT_OK;
}

static lat_status move_attribute(lat_file *file, lat_hdf5_request request) {
  LAT_REQUIRE_SET(file);
  size_t bytes = writes(&request) ? 0 : request.count * lat_type_size(request.type);
  return ask_boss(file, check_attribute(file, &request), &request, request.values, bytes);
}

lat_status lat_file_write_attribute(lat_file *file, const char *object, const char *name,
                                    const void *values, size_t count, lat_type type) {
  LAT_CALL_ON(file, file->grid);
  return move_attribute(file, (lat_hdf5_request){LAT_WRITE_ATTRIBUTE, object, name,
                                                 .values = (void *)values, count, type});
}

lat_status lat_file_read_attribute(lat_file *file, const char *object, const char *name,
                                   void *values, size_t count, lat_type type) {
  LAT_CALL_ON(file, file->grid);
  return move_attribute(
      file, (lat_hdf5_request){LAT_READ_ATTRIBUTE, object, name, .values = values, count, type});
}

lat_status lat_file_write_text(lat_file *file, const char *object, const char *name,
                               const char *text) {
  LAT_CALL_ON(file, file->grid);
  return move_attribute(
      file, (lat_hdf5_request){LAT_WRITE_TEXT, object, name, .values = (char *)text, 1, LAT_BYTE});
}

lat_status lat_file_read_text(lat_file *file, const char *object, const char *name, char *text,
                              size_t room) {
  LAT_CALL_ON(file, file->grid);
  return move_attribute(
      file, (lat_hdf5_request){LAT_READ_TEXT, object, name, .values = text, room, LAT_BYTE});
}

lat_status lat_file_write_xdmf(lat_file *file) {
  LAT_REQUIRE_SET(file);
  LAT_CALL(file->grid);
  return ask_boss(file, LAT_OK, &(lat_hdf5_request){.call = LAT_WRITE_XDMF}, NULL, 0);
}
