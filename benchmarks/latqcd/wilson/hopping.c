#include "latqcd/wilson/hopping.h"

#include "common/cli.h"

#include <stdlib.h>

void hopping_apply(hopping *hop, int parity, spinor *out, const spinor *in) {
  const checkerboard *to = &hop->mailbox[parity], *from = &hop->mailbox[!parity];
  const half_spinor *ghosts[DIRECTIONS] = {0};
  wilson_comm *comm = &hop->comm;

  comm_begin(comm);
  for (int face = 0; face < comm->face_count; face++) {
    kernel_project(comm_outbox(comm, face), in, from->face_sites[face], from->face_count[face],
                   opposite(hop->direction[face]));
    comm_post(comm, face);
  }
  kernel_hop(out, in, ghosts, to->sites, to->interior_count);
  for (int face = 0; face < comm->face_count; face++)
    ghosts[hop->direction[face]] = comm_wait(comm, face);
  kernel_hop(out, in, ghosts, to->sites + to->interior_count, to->count - to->interior_count);
  comm_complete(comm);
}

int site_parity(const lattice *space, point at) {
  int64_t sum = 0;
  for (int axis = 0; axis < AXES; axis++) sum += space->start[axis] + at.x[axis];
  return (int)(sum & 1);
}

static bool is_cut(const lattice *space, int axis) {
  return space->sites && space->count[axis] < space->extent[axis];
}

static bool on_face(const lattice *space, point at, int direction) {
  int axis = direction / 2;
  return is_cut(space, axis) &&
         at.x[axis] == (direction_sign(direction) > 0 ? space->count[axis] - 1 : 0);
}

static bool is_interior(const lattice *space, point at) {
  for (int direction = 0; direction < DIRECTIONS; direction++)
    if (on_face(space, at, direction)) return false;
  return true;
}

/* A site's place among those of its parity in the block, wrapped around; or in a face, if the
 * face's axis is left out. */
static int32_t place_of(const lattice *space, point at, int left_out) {
  int64_t site = 0;
  for (int axis = AXES - 1; axis >= 0; axis--) {
    int64_t count = space->count[axis];
    if (axis != left_out) site = site * count + (at.x[axis] + count) % count;
  }
  return (int32_t)(site / 2);
}

static su3 link_towards(const lattice *space, const matrix_field *links, double time_factor,
                        point at, int direction) {
  int axis = direction / 2;
  bool forward = direction_sign(direction) > 0;
  point base = forward ? at : step(at, axis, -1);
  su3 link = matrices_at(links, base)[axis];
  if (axis == TIME && (space->start[TIME] + base.x[TIME] + 1) % space->extent[TIME] == 0)
    link = su3_add((su3){0}, time_factor, link);
  return forward ? link : su3_dagger(link);
}

/* Appends the interior sites, or the others, to the lists of their parities. */
static void list_sites(hopping *hop, const lattice *space, const matrix_field *links,
                       double time_factor, bool interior) {
  for (int64_t site = 0; site < space->sites; site++) {
    point at = lattice_point(space, site);
    if (is_interior(space, at) != interior) continue;
    checkerboard *mailbox = &hop->mailbox[site_parity(space, at)];
    hop_site *entry = &mailbox->sites[mailbox->count++];
    mailbox->interior_count += interior;
    entry->to = (int32_t)(site / 2);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
      int axis = direction / 2;
      entry->link[direction] = link_towards(space, links, time_factor, at, direction);
      entry->from[direction] = on_face(space, at, direction)
                                   ? ~place_of(space, at, axis)
                                   : place_of(space, step(at, axis, direction_sign(direction)), -1);
    }
    for (int face = 0; face < hop->comm.face_count; face++)
      if (on_face(space, at, hop->direction[face]))
        mailbox->face_sites[face][mailbox->face_count[face]++] = entry->to;
  }
}

/* Of the parity that has more, if one has. */
static int64_t face_sites(const lattice *space, int axis) {
  return (space->sites / space->count[axis] + 1) / 2;
}

/* The owner of the next site, not the next rank, which may own nothing. */
static lat_link face_link(const lattice *space, int direction) {
  int axis = direction / 2;
  int64_t beyond[AXES] = {SHAPE(space->start)};
  beyond[axis] += direction_sign(direction) > 0 ? space->count[axis] : -1;
  lat_link link = {.send_tag = opposite(direction), .recv_tag = direction};
  link.send_bytes = link.recv_bytes = face_sites(space, axis) * sizeof(half_spinor);
  LAT_CHECK(lat_domain_owner(space->domain, beyond, &link.peer));
  return link;
}

hopping hopping_create(const lattice *space, const matrix_field *links, double time_factor) {
  for (int axis = 0; axis < AXES; axis++)
    if (space->extent[axis] % 2)
      cli_fail("the lattice is " SHAPE_FORMAT ", but an even-odd solver needs even extents",
               SHAPE(space->extent));

  hopping hop = {0};
  lat_link faces[MAX_FACES];
  int face_count = 0;
  for (int direction = 0; direction < DIRECTIONS; direction++) {
    if (!is_cut(space, direction / 2)) continue;
    hop.direction[face_count] = direction;
    faces[face_count++] = face_link(space, direction);
  }
  hop.comm = comm_create(space, faces, face_count);

  for (checkerboard *mailbox = hop.mailbox; mailbox < hop.mailbox + PARITIES; mailbox++) {
    mailbox->sites = lattice_allocate(space, (space->sites + 1) / 2, sizeof(hop_site));
    for (int face = 0; face < MAX_FACES; face++) { /* all, because allocation is collective */
      int64_t count = face < face_count ? face_sites(space, hop.direction[face] / 2) : 0;
      mailbox->face_sites[face] = lattice_allocate(space, count, sizeof(int32_t));
    }
  }
  list_sites(&hop, space, links, time_factor, true);
  list_sites(&hop, space, links, time_factor, false);
  return hop;
}

void hopping_destroy(hopping *hop) {
  comm_destroy(&hop->comm);
  for (checkerboard *mailbox = hop->mailbox; mailbox < hop->mailbox + PARITIES; mailbox++) {
    free(mailbox->sites);
    for (int face = 0; face < MAX_FACES; face++) free(mailbox->face_sites[face]);
  }
}
