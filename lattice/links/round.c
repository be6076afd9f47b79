/* A round of links, as users drive it. */
#include "lattice/links/links.h"
#include "lattice/observe/call.h"

static lat_status check_in_flight(const lat_links *links) {
  LAT_REQUIRE_SET(links);
  if (!links->in_flight)
    return LAT_FAIL(LAT_ERR_STATE, "the links are not in flight: begin them first");
  return LAT_OK;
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
  lat_links_start_round(links);
  lat_link_note(links, NULL, LAT_LINK_RESUMED, 0);
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
    end->posted = false;
    end->arrived = end->given = end->route == LAT_ROUTE_NONE;
    LAT_TRY(lat_link_expect(links, end, lat_packed(end->spec.recv_bytes)));
  }
  return LAT_OK;
}

void *lat_links_send_buffer(const lat_links *links, int link) {
  if (!links || !links->in_flight || link < 0 || link >= links->count || links->ends[link].posted)
    return NULL;
  return lat_link_outbox(links, &links->ends[link]);
}

static void describe(const lat_waiter *waiter, char *text, size_t size) {
  const lat_links *links = waiter->subject;
  lat_describe_link(links, &links->ends[waiter->member], text, size);
}

static lat_waiter waiter_for(lat_links *links, const lat_link_end *end) {
  return (lat_waiter){.pace = &links->grid->pace,
                      .describe = describe,
                      .subject = links,
                      .member = (int)(end - links->ends)};
}

static lat_status poll_send(lat_links *links, lat_link_end *end) {
  bool done = false;
  if (end->mpi_send.count) LAT_TRY(lat_link_mpi_test(&end->mpi_send, &done));
  if (done) lat_link_note(links, end, LAT_LINK_LEFT, end->spec.send_bytes);
  return LAT_OK;
}

static lat_status wait_until_sent(lat_links *links, lat_link_end *end) {
  for (lat_waiter waiter = waiter_for(links, end);; lat_relax_after_progress(&waiter)) {
    LAT_TRY(poll_send(links, end));
    if (!end->mpi_send.count) return LAT_OK;
  }
}

lat_status lat_links_post(lat_links *links, int link) {
  LAT_CALL_ON(links, links->grid);
  lat_link_end *end = NULL;
  LAT_TRY(find_end(links, link, &end));
  if (end->posted) return LAT_FAIL(LAT_ERR_STATE, "link %d is already posted in this round", link);
  LAT_TRY(lat_link_send(links, end, lat_packed(end->spec.send_bytes)));
  end->posted = true;
  return links->policy == LAT_SEQUENTIAL ? wait_until_sent(links, end) : LAT_OK;
}

static lat_status poll_end(lat_links *links, lat_link_end *end) {
  if (end->arrived) return LAT_OK;
  lat_handover state = LAT_HANDOVER_NONE;
  LAT_TRY(lat_link_poll(links, end, &state));
  end->arrived = state == LAT_HANDOVER_READY;
  if (end->arrived) lat_link_note(links, end, LAT_LINK_ARRIVED, end->spec.recv_bytes);
  return LAT_OK;
}

static lat_status never_arrives(const lat_links *links, const lat_link_end *end) {
  return LAT_FAIL(LAT_ERR_STATE, "link %d waits for a link that this rank has not posted",
                  (int)(end - links->ends));
}

static lat_status wait_until_arrived(lat_links *links, lat_link_end *end) {
  lat_link_note(links, NULL, LAT_LINK_RESUMED, 0);
  LAT_TRY(poll_send(links, end)); /* while the peer's message is still on its way */
  for (lat_waiter waiter = waiter_for(links, end);;) {
    LAT_TRY(poll_end(links, end));
    if (end->arrived) return LAT_OK;
    if (end->route == LAT_ROUTE_SELF) return never_arrives(links, end);
    lat_grid_relax(&waiter, end->route == LAT_ROUTE_MPI);
  }
}

static const void *give(const lat_links *links, lat_link_end *end) {
  end->given = true;
  return end->route == LAT_ROUTE_NONE ? NULL : lat_link_inbox(links, end);
}

lat_status lat_links_wait(lat_links *links, int link, const void **data) {
  LAT_CALL_ON(links, links->grid);
  lat_link_end *end = NULL;
  LAT_TRY(find_end(links, link, &end));
  LAT_REQUIRE_SET(data);
  LAT_TRY(wait_until_arrived(links, end));
  *data = give(links, end);
  return LAT_OK;
}

lat_status lat_links_wait_any(lat_links *links, int *link, const void **data) {
  LAT_CALL_ON(links, links->grid);
  LAT_TRY(check_in_flight(links));
  LAT_REQUIRE(link && data, "link or data is NULL");
  *link = -1;
  *data = NULL;
  lat_link_note(links, NULL, LAT_LINK_RESUMED, 0);
  for (lat_waiter waiter = waiter_for(links, links->ends);;) {
    const lat_link_end *awaited = NULL; /* from another rank, if any is */
    for (lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
      if (end->given) continue;
      LAT_TRY(poll_end(links, end));
      if (end->arrived) {
        *link = (int)(end - links->ends);
        *data = give(links, end);
        return LAT_OK;
      }
      if (!awaited || end->route > awaited->route) awaited = end;
    }
    if (!awaited) return LAT_OK;
    if (awaited->route == LAT_ROUTE_SELF) return never_arrives(links, awaited);
    waiter.member = (int)(awaited - links->ends);
    lat_grid_relax(&waiter, awaited->route == LAT_ROUTE_MPI);
  }
}

lat_status lat_links_complete(lat_links *links) {
  LAT_CALL_ON(links, links->grid);
  LAT_TRY(check_in_flight(links));
  for (int link = 0; link < links->count; link++)
    if (!links->ends[link].posted && links->ends[link].route != LAT_ROUTE_NONE)
      return LAT_FAIL(LAT_ERR_STATE, "link %d is not posted in this round", link);
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
    LAT_TRY(wait_until_arrived(links, end));
    LAT_TRY(wait_until_sent(links, end));
  }
  links->in_flight = false;
  return links->fault;
}

const lat_peer_stats *lat_links_stats(const lat_links *links, int *count) {
  *count = links->tally->count;
  return links->tally->peers;
}

size_t lat_links_off_node_bytes(const lat_links *links) {
  size_t bytes = 0;
  for (const lat_link_end *end = links->ends; end < links->ends + links->count; end++)
    if (end->route == LAT_ROUTE_MPI && !lat_grid_on_my_node(links->grid, end->spec.peer))
      bytes += end->spec.send_bytes;
  return bytes;
}
