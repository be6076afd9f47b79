/* What links do besides moving bytes, when the grid is checked, timed or traced. */
#include "lattice/links/links.h"
#include "lattice/observe/trace.h"

static int64_t digest_of(const lat_links *links, const char *payload, size_t bytes) {
  return lat_digest((int64_t)(bytes * 2 + links->reversed), payload, bytes);
}

static void describe(const lat_links *links, const lat_link_end *end, char *text, size_t size) {
  snprintf(text, size, "rank %d (%s, direction %s)", end->spec.peer, links->statistics->name,
           end->stats->direction);
}

void lat_describe_links(const lat_request *request, char *text, size_t size) {
  const lat_links *links = (const lat_links *)request;
  size_t used = 0;
  for (const lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
    if (!end->duplex.in.busy && !end->duplex.out.busy) continue;
    if (used) used += (size_t)snprintf(text + used, size - used, " and ");
    describe(links, end, text + used, size - used);
    used = strlen(text);
    if (size - used < 128) break;
  }
}

/* Only the first fault of a round is kept. */
static void fault(lat_links *links, const lat_link_end *end, const char *before,
                  const char *after) {
  char link[128];
  describe(links, end, link, sizeof link);
  if (links->fault == LAT_OK)
    links->fault =
        LAT_FAIL(LAT_ERR_CHECK, "rank %d: %s %s %s", links->grid->rank, before, link, after);
}

void lat_link_seal(lat_links *links, lat_link_end *end, size_t bytes) {
  const lat_duplex *duplex = &end->duplex;
  end->sent_digest = lat_duplex_slot(duplex, &duplex->out)->digest =
      digest_of(links, lat_duplex_data(duplex, &duplex->out), bytes);
}

void lat_link_check_sent(lat_links *links, const lat_link_end *end, const char *payload,
                         size_t bytes) {
  if (end->sent_digest != digest_of(links, payload, bytes))
    fault(links, end, "a site that is sent to", "was changed in flight");
}

static void check_arrival(lat_links *links, const lat_link_end *end) {
  const lat_duplex *duplex = &end->duplex;
  if (lat_duplex_slot(duplex, &duplex->in)->digest !=
      digest_of(links, lat_duplex_data(duplex, &duplex->in), duplex->in.message.payload->bytes))
    fault(links, end, "the message from", "is corrupt, or is not the one that this call expects");
}

static void trace(const lat_links *links, const lat_link_end *end, lat_link_event event) {
  static const lat_trace_event events[] = {[LAT_LINK_EXPECTED] = LAT_TRACE_EXPECT,
                                           [LAT_LINK_SENDING] = LAT_TRACE_SEND,
                                           [LAT_LINK_ARRIVED] = LAT_TRACE_RECEIVED,
                                           [LAT_LINK_LEFT] = LAT_TRACE_SENT};
  bool incoming = event == LAT_LINK_EXPECTED || event == LAT_LINK_ARRIVED;
  size_t bytes = (incoming ? &end->duplex.in : &end->duplex.out)->message.payload->bytes;
  unsigned tag = (unsigned)(incoming ? end->spec.recv_tag : end->spec.send_tag);
  if (bytes)
    lat_trace_message(links->grid->observer.trace, events[event], LAT_TRACE_LINKS, end,
                      end->spec.peer, (int)(links->serial % 1000000 * 1000 + tag % 1000), bytes);
}

static void count_time(lat_links *links, lat_peer_stats *stats, lat_link_event event) {
  double now = lat_now(), spent = now - links->mark;
  links->mark = now;
  if (event == LAT_LINK_SENDING || event == LAT_LINK_PACKED) stats->pack_seconds += spent;
  if (event == LAT_LINK_ARRIVED || event == LAT_LINK_LEFT || event == LAT_LINK_WAITED)
    stats->wait_seconds += spent;
  if (event == LAT_LINK_UNPACKED) stats->unpack_seconds += spent;
}

void lat_link_watch(lat_links *links, lat_link_end *end, lat_link_event event) {
  const lat_grid *grid = links->grid;
  if (grid->desc.stats == LAT_ON)
    count_time(links, end ? end->stats : &links->statistics->peers[links->count], event);
  if (!end || event > LAT_LINK_LEFT) return;
  if (grid->observer.checking && event == LAT_LINK_ARRIVED) check_arrival(links, end);
  if (grid->observer.trace) trace(links, end, event);
}
