/* All-to-all in one mailbox. */
#include "lattice/collective/intranode/intranode.h"

typedef struct {
  lat_mailbox *mailbox;
  const int *places;
  const char *in;
  char *out;
  size_t block;
} exchange;

/* The member whose number is `away` higher than this one, modulo the number of members. */
static int member_at(const lat_mailbox *mailbox, int away) {
  return mailbox->me + away - (mailbox->me + away < mailbox->size ? 0 : mailbox->size);
}

static const char *block_for(const exchange *e, int away) {
  return e->in + (size_t)e->places[member_at(e->mailbox, away)] * e->block;
}

/* Where the block belongs that comes from the member whose number is `away` lower. */
static char *block_from(const exchange *e, int away) {
  return e->out + (size_t)e->places[member_at(e->mailbox, e->mailbox->size - away)] * e->block;
}

/* One round with `peers` members, at the distances `nearest`, `nearest + 1` and so on. This member
 * publishes a piece of its block for each member that far above it, and reads a piece from each
 * member that far below. */
static bool exchange_pieces(const exchange *e, int nearest, int peers, size_t offset) {
  lat_mailbox *mailbox = e->mailbox;
  size_t piece = lat_min_size(LAT_MAILBOX_BYTES, e->block - offset), bytes = (size_t)peers * piece;
  lat_mailbox_advance(mailbox);
  char *outbox =
      lat_mailbox_outbox(mailbox, bytes, (lat_member_set){NULL, peers, mailbox->me + nearest, 1});
  if (!outbox) return false;
  for (int i = 0; i < peers; i++)
    lat_copy_over(outbox + (size_t)i * piece, block_for(e, nearest + i) + offset, piece);
  lat_mailbox_publish(mailbox, LAT_OK);
  if (nearest == 1) lat_copy_out(block_from(e, 0) + offset, block_for(e, 0) + offset, piece);
  lat_mailbox_settle(mailbox);
  for (int i = 0; i < peers; i++) {
    const char *inbox =
        lat_mailbox_inbox(mailbox, member_at(mailbox, mailbox->size - nearest - i), bytes);
    if (!inbox) return false;
    lat_copy_out(block_from(e, nearest + i) + offset, inbox + (size_t)i * piece, piece);
  }
  if (peers == mailbox->size - 1) lat_mailbox_all_published(mailbox, mailbox->round);
  return true;
}

/* A round serves as many peers as whole blocks fit a slot, so that copies are long. */
static bool exchange_directly(const exchange *e) {
  size_t others = (size_t)e->mailbox->size - 1;
  size_t at_once = others * e->block <= LAT_MAILBOX_BYTES ? others
                   : e->block < LAT_MAILBOX_BYTES         ? LAT_MAILBOX_BYTES / e->block
                                                          : 1;
  for (size_t served = 0; served < others; served += at_once)
    for (size_t offset = 0; offset < e->block; offset += LAT_MAILBOX_BYTES)
      if (!exchange_pieces(e, (int)served + 1, (int)lat_min_size(at_once, others - served), offset))
        return false;
  return true;
}

/* Bruck's algorithm. A block that must travel `away` members does so in one hop for each digit of
 * that number, in base LAT_TREE_RADIX. Between hops it is kept at block_from(away). This function
 * gives the next distance after `away` whose digit of that `weight` is the same. */
static int next_with_same_digit(int away, int weight) {
  return (away + 1) % weight ? away + 1 : away + 1 + (LAT_TREE_RADIX - 1) * weight;
}

static bool move_by_one_digit(const exchange *e, int weight) {
  lat_mailbox *mailbox = e->mailbox;
  int digits = (mailbox->size - 1) / weight;
  if (digits >= LAT_TREE_RADIX) digits = LAT_TREE_RADIX - 1;
  lat_mailbox_advance(mailbox);
  char *outbox = lat_mailbox_outbox(mailbox, LAT_MAILBOX_BYTES,
                                    (lat_member_set){NULL, digits, mailbox->me + weight, weight});
  if (!outbox) return false;
  size_t at = 0;
  for (int step = weight; step <= digits * weight; step += weight)
    for (int away = step; away < mailbox->size; away = next_with_same_digit(away, weight)) {
      memcpy(outbox + at, block_from(e, away), e->block);
      at += e->block;
    }
  lat_mailbox_publish(mailbox, LAT_OK);
  at = 0;
  for (int step = weight; step <= digits * weight; step += weight) {
    const char *inbox =
        lat_mailbox_inbox(mailbox, member_at(mailbox, mailbox->size - step), LAT_MAILBOX_BYTES);
    if (!inbox) return false;
    for (int away = step; away < mailbox->size; away = next_with_same_digit(away, weight)) {
      memcpy(block_from(e, away), inbox + at, e->block);
      at += e->block;
    }
  }
  return true;
}

bool lat_intranode_all_to_all(lat_mailbox *mailbox, const int places[], const char *in, char *out,
                              size_t block_bytes) {
  exchange e = {mailbox, places, in, out, block_bytes};
  /* A direct exchange moves at least one cache line for each block. Bruck's algorithm is faster
   * only where several blocks fit in a line. */
  if (mailbox->size <= LAT_TREE_RADIX || block_bytes > LAT_LINE / 2 ||
      (size_t)mailbox->size * block_bytes > LAT_MAILBOX_BYTES)
    return exchange_directly(&e);
  for (int away = 0; away < mailbox->size; away++)
    memcpy(block_from(&e, away), block_for(&e, away), block_bytes);
  for (int weight = 1; weight < mailbox->size; weight *= LAT_TREE_RADIX)
    if (!move_by_one_digit(&e, weight)) return false;
  return true;
}
