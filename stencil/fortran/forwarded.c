/* The calls whose arguments need no conversion. They pass through here to be named in a failure. */
#include "glue.h"

#define FORWARD(call, parameters, ...)                                                             \
  lat_status lat_fortran_##call parameters { return LAT_FORTRAN_NAMED(lat_##call(__VA_ARGS__)); }

// clang-format off
FORWARD(init, (void), NULL, NULL)
FORWARD(finalize, (void), )
FORWARD(grid_dup, (lat_grid *grid, lat_grid **copy), grid, copy)
FORWARD(grid_insert_axis, (lat_grid *grid, int axis, bool periodic, lat_grid **wider),
        grid, axis, periodic, wider)
FORWARD(grid_destroy, (lat_grid **grid), grid)
FORWARD(free, (lat_grid *grid, void *memory), grid, memory)
FORWARD(free_local, (void *memory), memory)
FORWARD(barrier, (lat_grid *grid), grid)
FORWARD(node_barrier, (lat_grid *grid), grid)
FORWARD(wait, (lat_request **request, lat_message_info *info), request, info)
FORWARD(test, (lat_request **request, bool *done, lat_message_info *info), request, done, info)
FORWARD(send_to_recv_from_complete, (lat_request **requests, size_t count), requests, count)
FORWARD(domain_destroy, (lat_domain **domain), domain)
FORWARD(field_destroy, (lat_field **field), field)
FORWARD(device_destroy, (lat_device **device), device)
FORWARD(phase_create, (lat_grid *grid, const lat_phase_desc *desc, lat_phase **phase),
        grid, desc, phase)
FORWARD(phase_destroy, (lat_phase **phase), phase)
FORWARD(phase_begin, (lat_phase *phase), phase)
FORWARD(phase_send, (lat_phase *phase), phase)
FORWARD(phase_receive, (lat_phase *phase, bool *received), phase, received)
FORWARD(phase_read_frame, (lat_phase *phase, const void **data, size_t *bytes), phase, data, bytes)
FORWARD(file_open, (lat_grid *grid, const char *path, lat_file_mode mode, lat_file **file),
        grid, path, mode, file)
FORWARD(file_commit, (lat_file **file), file)
FORWARD(file_discard, (lat_file **file), file)
FORWARD(file_close, (lat_file **file), file)
FORWARD(file_write_text, (lat_file *file, const char *object, const char *name, const char *text),
        file, object, name, text)
FORWARD(file_read_text,
        (lat_file *file, const char *object, const char *name, char *text, size_t room),
        file, object, name, text, room)
FORWARD(file_write_xdmf, (lat_file *file), file)
// clang-format on
