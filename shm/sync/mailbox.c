#include "shm/sync/mailbox.h"

bool lat_mailbox_is_missing(const lat_mailbox *mailbox, int member, uint64_t round,
                            lat_call_id call) {
  /* In this order: the member may have published since the last poll, and then gone on. */
  return lat_call_log_rules_out(mailbox->members[member].log, call) &&
         !lat_mailbox_has(mailbox, member, round);
}

bool lat_mailbox_await(lat_mailbox *mailbox, int member, uint64_t round) {
  lat_signal *signal = &lat_mailbox_slot(mailbox, member, round)->signal;
  lat_waiter waiter = mailbox->waiter;
  waiter.member = member;
  while (lat_signal_get(signal) < round) {
    lat_relax(&waiter);
    /* Not while spinning: reading a log takes its cache line from the member that writes it. */
    if (waiter.polls > waiter.pace->spins && waiter.polls % 16 == 0 &&
        lat_mailbox_is_missing(mailbox, member, round, mailbox->call)) {
      mailbox->odd_member = member;
      return false;
    }
  }
  return true;
}

bool lat_mailbox_reclaim(lat_mailbox *mailbox) {
  uint64_t index = mailbox->round % LAT_MAILBOX_DEPTH, needed = mailbox->payloads[index].round + 1;
  lat_member_set readers = mailbox->payloads[index].readers;
  for (int i = 0; i < readers.count; i++) {
    int member =
        readers.list ? readers.list[i] : (readers.first + i * readers.step) % mailbox->size;
    uint64_t *seen = &mailbox->members[member].seen;
    if (member == mailbox->me || *seen >= needed) continue;
    /* Each look costs a cache miss, so first try for a later round, which frees several slots. */
    uint64_t later = mailbox->round - LAT_MAILBOX_DEPTH / 2 + 1;
    bool is_ahead = lat_mailbox_has(mailbox, member, later);
    if (!is_ahead && !lat_mailbox_await(mailbox, member, needed)) return false;
    *seen = is_ahead ? later : needed;
  }
  return true;
}
