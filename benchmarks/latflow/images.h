/* The velocity and the pressure at the cells' centres, in files that ParaView opens. Collective. */
#ifndef LATFLOW_IMAGES_H
#define LATFLOW_IMAGES_H

#include "latflow/flow.h"

/** A new field of three floats a cell. */
lat_field *flow_centred_velocity(const flow_state *flow);

void flow_write_vtk(const flow_state *flow, const char *path);

/** Also writes an XDMF file beside `path`. */
void flow_write_hdf5(const flow_state *flow, const char *path);

#endif
