/* What links do besides moving bytes, when the grid is checked, timed or traced. */
#include "lattice/links/links.h"

static int64_t digest_of(const lat_links *links, const char *payload, size_t bytes) {
  return lat_digest((int64_t)(bytes * 2 + links->reversed), payload, bytes);
}

void lat_describe_link(const lat_links *links, const lat_link_end *end, char *text, size_t size) {
  snprintf(text, size, "rank %d (%s, direction %s)", end->spec.peer, links->tally->name,
           end->stats->direction);
}

void lat_link_fault(lat_links *links, const lat_link_end *end, const char *before,
                    const char *after) {
  char link[128];
  lat_describe_link(links, end, link, sizeof link);
  if (links->fault == LAT_OK)
    links->fault =
        LAT_FAIL(LAT_ERR_CHECK, "rank %d: %s %s %s", links->grid->rank, before, link, after);
}

static void check(lat_links *links, lat_link_end *end, lat_link_event event, size_t bytes) {
  if (end->route == LAT_ROUTE_NONE) return;
  if (event == LAT_LINK_PACKED)
    end->sent_digest = end->out[links->round % 2]->digest =
        digest_of(links, lat_link_outbox(links, end), bytes);
  if (event == LAT_LINK_ARRIVED &&
      end->in[links->round % 2]->digest != digest_of(links, lat_link_inbox(links, end), bytes))
    lat_link_fault(links, end, "the message from",
                   "is corrupt, or is not the one that this call expects");
}

static void trace(const lat_links *links, const lat_link_end *end, lat_link_event event,
                  size_t bytes) {
  static const lat_trace_event events[] = {[LAT_LINK_EXPECTED] = LAT_TRACE_EXPECT,
                                           [LAT_LINK_PACKED] = LAT_TRACE_SEND,
                                           [LAT_LINK_ARRIVED] = LAT_TRACE_RECEIVED,
                                           [LAT_LINK_LEFT] = LAT_TRACE_SENT};
  if (event > LAT_LINK_LEFT || !bytes) return;
  unsigned tag = (unsigned)(event == LAT_LINK_ARRIVED ? end->spec.recv_tag : end->spec.send_tag);
  lat_trace_message(links->grid->observer.trace, events[event], LAT_TRACE_LINKS, end,
                    end->spec.peer, (int)(links->serial % 1000000 * 1000 + tag % 1000), bytes);
}

static void count_time(lat_links *links, lat_peer_stats *stats, lat_link_event event) {
  double now = lat_now(), spent = now - links->mark;
  links->mark = now;
  if (event == LAT_LINK_PACKED || event == LAT_LINK_COPIED) stats->pack_seconds += spent;
  if (event == LAT_LINK_ARRIVED || event == LAT_LINK_LEFT || event == LAT_LINK_WAITED)
    stats->wait_seconds += spent;
  if (event == LAT_LINK_UNPACKED) stats->unpack_seconds += spent;
}

void lat_link_watch(lat_links *links, lat_link_end *end, lat_link_event event, size_t bytes) {
  const lat_grid *grid = links->grid;
  if (grid->desc.stats == LAT_ON)
    count_time(links, end ? end->stats : &links->tally->peers[links->count], event);
  if (!end) return;
  if (grid->observer.checking) check(links, end, event, bytes);
  if (grid->observer.trace) trace(links, end, event, bytes);
}

bool lat_link_sent_this(const lat_links *links, const lat_link_end *end, const char *payload,
                        size_t bytes) {
  return end->sent_digest == digest_of(links, payload, bytes);
}
