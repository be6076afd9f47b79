/* A round of links, as users drive it. */
#include "lattice/links/links.h"
#include "lattice/observe/call.h"

static lat_status check_in_flight(const lat_links *links) {
  LAT_REQUIRE_SET(links);
  if (!links->in_flight)
    return LAT_FAIL(LAT_ERR_STATE, "the links are not in flight: begin them first");
  return lat_check_not_lent(&links->request, "links");
}

static lat_status find_end(lat_links *links, int link, lat_link_end **end) {
  LAT_TRY(check_in_flight(links));
  LAT_REQUIRE(link >= 0 && link < links->count, "link is %d, but there are %d", link, links->count);
  *end = &links->ends[link];
  return LAT_OK;
}

lat_status lat_links_begin(lat_links *links) {
  LAT_CALL_ON(links, links->grid);
  LAT_REQUIRE_SET(links);
  if (links->in_flight) return LAT_FAIL(LAT_ERR_STATE, "the links are already in flight");
  LAT_TRY(lat_links_start_round(links));
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
    end->posted = false;
    end->given = end->duplex.route == LAT_ROUTE_NONE;
    lat_link_begin(links, end, &end->out, &end->in);
    lat_link_receive(links, end);
  }
  return links->request.status;
}

void *lat_links_send_buffer(const lat_links *links, int link) {
  if (!links || !links->in_flight || link < 0 || link >= links->count || links->ends[link].posted)
    return NULL;
  return lat_duplex_data(&links->ends[link].duplex, &links->ends[link].duplex.out);
}

const void *lat_links_recv_buffer(const lat_links *links, int link) {
  if (!links || link < 0 || link >= links->count) return NULL;
  const lat_duplex *duplex = &links->ends[link].duplex;
  bool has_arrived = duplex->round && !duplex->in.busy && duplex->route != LAT_ROUTE_NONE &&
                     links->request.status == LAT_OK;
  return has_arrived ? lat_duplex_data(duplex, &duplex->in) : NULL;
}

static void relax(lat_links *links, const lat_link_end *awaited, lat_waiter *waiter) {
  links->request.polls_mpi = awaited->duplex.route == LAT_ROUTE_MPI;
  lat_request_relax(&links->request, waiter);
}

lat_status lat_links_post(lat_links *links, int link) {
  LAT_CALL_ON(links, links->grid);
  lat_link_end *end = NULL;
  LAT_TRY(find_end(links, link, &end));
  if (end->posted) return LAT_FAIL(LAT_ERR_STATE, "link %d is already posted in this round", link);
  if (end->duplex.checked) lat_link_seal(links, end, end->spec.send_bytes);
  lat_link_send(links, end, false);
  end->posted = true;
  for (lat_waiter waiter = {0}; links->policy == LAT_SEQUENTIAL && end->duplex.out.busy;)
    if (!lat_link_advance_send(links, end)) relax(links, end, &waiter);
  return links->request.status;
}

/* Waits for a message on any link from `first` to `last` that has not yet been handed to the user
 * in this round. `*arrived` is NULL if there is no such link. */
static lat_status wait_for_one(lat_links *links, lat_link_end *first, lat_link_end *last,
                               lat_link_end **arrived) {
  lat_link_note(links, NULL, LAT_LINK_RESUMED);
  *arrived = NULL;
  for (lat_waiter waiter = {0};;) {
    const lat_link_end *awaited = NULL; /* from another rank, if any is */
    for (lat_link_end *end = first; end <= last; end++) {
      if (end->given) continue;
      lat_link_advance_receive(links, end);
      LAT_TRY(links->request.status);
      if (!end->duplex.in.busy) {
        (*arrived = end)->given = true;
        return LAT_OK;
      }
      if (!awaited || end->duplex.route > awaited->duplex.route) awaited = end;
    }
    if (!awaited) return LAT_OK;
    if (awaited->duplex.route == LAT_ROUTE_SELF)
      return LAT_FAIL(LAT_ERR_STATE, "link %d waits for a link that this rank has not posted",
                      (int)(awaited - links->ends));
    relax(links, awaited, &waiter);
  }
}

lat_status lat_links_wait(lat_links *links, int link, const void **data) {
  LAT_CALL_ON(links, links->grid);
  lat_link_end *end = NULL;
  LAT_TRY(find_end(links, link, &end));
  LAT_REQUIRE_SET(data);
  lat_link_advance_send(links, end); /* while the peer's message is still on its way */
  LAT_TRY(wait_for_one(links, end, end, &end));
  *data = lat_links_recv_buffer(links, link);
  return LAT_OK;
}

lat_status lat_links_wait_any(lat_links *links, int *link, const void **data) {
  LAT_CALL_ON(links, links->grid);
  LAT_TRY(check_in_flight(links));
  LAT_REQUIRE(link && data, "link or data is NULL");
  lat_link_end *end = NULL;
  lat_status status = links->count
                          ? wait_for_one(links, links->ends, &links->ends[links->count - 1], &end)
                          : LAT_OK;
  *link = end ? (int)(end - links->ends) : -1;
  *data = lat_links_recv_buffer(links, *link);
  return status;
}

static bool advance(lat_request *request) {
  lat_links *links = (lat_links *)request;
  bool done = true;
  request->polls_mpi = false;
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
    lat_link_advance_receive(links, end);
    lat_link_advance_send(links, end);
    if (!end->duplex.in.busy && !end->duplex.out.busy) continue;
    done = false;
    request->polls_mpi |= end->duplex.route == LAT_ROUTE_MPI;
  }
  return done || request->status != LAT_OK;
}

lat_status lat_links_end_failed_round(lat_links *links) {
  links->has_failed = true;
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
    if (end->duplex.route != LAT_ROUTE_MPI) continue;
    lat_link_advance_receive(links, end);
    lat_link_advance_send(links, end);
  }
  return links->request.status;
}

static lat_status retire(lat_request *request) { return lat_links_end_round((lat_links *)request); }

/* Checks that every link is posted, and sets up the request that finishes the round. */
static lat_status prepare_end(lat_links *links) {
  LAT_TRY(check_in_flight(links));
  for (int link = 0; link < links->count && links->request.status == LAT_OK; link++)
    if (!links->ends[link].posted && links->ends[link].duplex.route != LAT_ROUTE_NONE)
      return LAT_FAIL(LAT_ERR_STATE, "link %d is not posted in this round", link);
  links->request.advance = advance;
  links->request.retire = retire;
  lat_link_note(links, NULL, LAT_LINK_RESUMED);
  return LAT_OK;
}

lat_status lat_links_complete(lat_links *links) {
  LAT_CALL_ON(links, links->grid);
  LAT_TRY(prepare_end(links));
  lat_request_finish(&links->request);
  return lat_links_end_round(links);
}

lat_status lat_links_request(lat_links *links, lat_request **request) {
  LAT_REQUIRE_SET(links);
  return lat_request_lend(&links->request, prepare_end(links), request);
}

const lat_peer_stats *lat_links_stats(const lat_links *links, int *count) {
  *count = links->statistics->count;
  return links->statistics->peers;
}

size_t lat_links_off_node_bytes(const lat_links *links) {
  size_t bytes = 0;
  for (const lat_link_end *end = links->ends; end < links->ends + links->count; end++)
    if (end->duplex.route == LAT_ROUTE_MPI && !end->duplex.on_node) bytes += end->spec.send_bytes;
  return bytes;
}
