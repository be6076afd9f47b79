#include "tests/support/intranode.h"

#include "lattice/collective/intranode/gather.h"

#include <stdlib.h>

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) abort();
  return memory;
}

static lat_mailbox view_of(const made_up_node *node, int me, size_t start, size_t capacity) {
  lat_mailbox mailbox = {allocate((size_t)node->size, sizeof *mailbox.members), me, node->size,
                         lat_slot_size(capacity), .trees = node->members[me].trees};
  for (int i = 0; i < node->size; i++)
    mailbox.members[i] = (lat_mailbox_member){node->memory + (size_t)i * node->stride + start,
                                              .log = &node->logs[i]};
  return mailbox;
}

made_up_node make_node(int size, const lat_locality localities[], size_t most_words) {
  size_t first = lat_mailbox_region_size(LAT_MAILBOX_BYTES);
  size_t each = lat_mailbox_region_size(lat_nonblocking_bytes(size));
  made_up_node node = {size, allocate((size_t)size, sizeof(member)),
                       .stride = first + LAT_NONBLOCKING_MAILBOXES * each};
  node.memory = allocate((size_t)size, node.stride);
  node.logs = allocate((size_t)size, sizeof *node.logs);
  for (int me = 0; me < size; me++) {
    member *m = &node.members[me];
    for (lat_tree_order order = 0; order < LAT_ORDER_COUNT; order++)
      if (!lat_tree_make(&m->trees[order], order, localities, size, me)) abort();
    m->mailbox = view_of(&node, me, 0, LAT_MAILBOX_BYTES);
    for (size_t i = 0; i < LAT_NONBLOCKING_MAILBOXES; i++)
      m->sums[i] = view_of(&node, me, first + i * each, lat_nonblocking_bytes(size));
    m->in = allocate(most_words, sizeof *m->in);
    m->out = allocate(most_words, sizeof *m->out);
    m->places = allocate((size_t)size, sizeof *m->places);
    for (int i = 0; i < size; i++) m->places[i] = i;
  }
  return node;
}

void free_node(made_up_node *node) {
  for (member *m = node->members; m < node->members + node->size; m++) {
    for (int order = 0; order < LAT_ORDER_COUNT; order++) lat_tree_free(&m->trees[order]);
    for (int i = 0; i < LAT_NONBLOCKING_MAILBOXES; i++) free(m->sums[i].members);
    free(m->mailbox.members);
    free(m->in);
    free(m->out);
    free(m->places);
  }
  free(node->members);
  free(node->memory);
  free(node->logs);
}

static lat_mailbox *enter(member *m, lat_mailbox *mailbox) {
  m->calls++;
  mailbox->call = (lat_call_id){m->calls, m->calls << 8};
  lat_call_log_add(mailbox->members[mailbox->me].log, mailbox->call, (lat_call_words){0});
  return mailbox;
}

static uint64_t value_of(int rank, size_t index, int turn) {
  return ((uint64_t)rank + 1) * (index * 1000003 + (uint64_t)turn + 1);
}

/* Of the first `ranks`. */
static uint64_t sum_of(int ranks, size_t index, int turn) {
  return value_of(ranks * (ranks + 1) / 2 - 1, index, turn);
}

static void fill(uint64_t *words, size_t count, int rank, int turn) {
  for (size_t i = 0; i < count; i++) words[i] = value_of(rank, i, turn);
}

static bool holds(const uint64_t *words, size_t count, int rank, size_t first, int turn) {
  bool right = true;
  for (size_t i = 0; i < count; i++) right &= words[i] == value_of(rank, first + i, turn);
  return right;
}

static bool holds_sums(const uint64_t *words, size_t count, int ranks, int turn) {
  bool right = true;
  for (size_t i = 0; i < count; i++) right &= words[i] == sum_of(ranks, i, turn);
  return right;
}

static int root_of(const member *m, int turn) { return turn * 37 % m->mailbox.size; }

/* Operands are read by memcpy, where tests/intranode counts them. */
enum { BATCH = 64 };

static void add(void *result, const void *left, const void *right, size_t count) {
  for (size_t done = 0; done < count; done += BATCH) {
    uint64_t a[BATCH], b[BATCH];
    size_t batch = lat_min_size(BATCH, count - done);
    memcpy(a, (const uint64_t *)left + done, batch * sizeof *a);
    memcpy(b, (const uint64_t *)right + done, batch * sizeof *b);
    for (size_t i = 0; i < batch; i++) ((uint64_t *)result)[done + i] = a[i] + b[i];
  }
}

static const lat_combiner addition = {.combine = add};
static const lat_reducer adder = {sizeof(uint64_t), .combiner = &addition};

/* An element is a run of numbers, from its upper half to its lower half. Only a run and the one
 * after it can be joined. */
static uint64_t run_of(uint64_t first, uint64_t end) { return first << 32 | end; }

static void join(const void *lower, void *upper, size_t count, void *context) {
  (void)context;
  for (size_t done = 0; done < count; done += BATCH) {
    uint64_t a[BATCH], *b = (uint64_t *)upper + done;
    size_t batch = lat_min_size(BATCH, count - done);
    memcpy(a, (const uint64_t *)lower + done, batch * sizeof *a);
    for (size_t i = 0; i < batch; i++)
      b[i] = (uint32_t)a[i] == b[i] >> 32 ? run_of(a[i] >> 32, (uint32_t)b[i]) : UINT64_MAX;
  }
}

static bool barrier(member *m, size_t words, int turn) {
  (void)words, (void)turn;
  return lat_intranode_reduce(enter(m, &m->mailbox), NULL, 0, &adder, LAT_TO_ALL);
}

static bool sum(member *m, size_t words, int turn) {
  fill(m->out, words, m->mailbox.me, turn);
  return lat_intranode_reduce(enter(m, &m->mailbox), m->out, words, &adder, LAT_TO_ALL) &&
         holds_sums(m->out, words, m->mailbox.size, turn);
}

static bool sum_to_leader(member *m, size_t words, int turn) {
  fill(m->out, words, m->mailbox.me, turn);
  return lat_intranode_reduce(enter(m, &m->mailbox), m->out, words, &adder, LAT_TO_MEMBER_0) &&
         (m->mailbox.me || holds_sums(m->out, words, m->mailbox.size, turn));
}

static bool ordered(member *m, size_t words, int turn) {
  static const lat_reducer joiner = {sizeof(uint64_t), .function = join, .in_rank_order = true};
  uint64_t me = (uint64_t)m->mailbox.me, size = (uint64_t)m->mailbox.size, first = (uint64_t)turn;
  for (size_t i = 0; i < words; i++) m->out[i] = run_of(first + i + me, first + i + me + 1);
  bool right = lat_intranode_reduce(enter(m, &m->mailbox), m->out, words, &joiner, LAT_TO_ALL);
  for (size_t i = 0; i < words; i++) right &= m->out[i] == run_of(first + i, first + i + size);
  return right;
}

void begin_sum(member *m, lat_nonblocking_reduction *sum, size_t words, int turn) {
  words = lat_min_size(words, lat_nonblocking_bytes(m->mailbox.size) / sizeof *m->out);
  fill(m->out, words, m->mailbox.me, turn);
  *sum = (lat_nonblocking_reduction){m->out, words, words * sizeof *m->out, .combiner = &addition};
  lat_intranode_reduce_begin(enter(m, m->sums), sum);
}

bool finish_sum(member *m, lat_nonblocking_reduction *sum, int turn) {
  lat_waiter waiter = m->mailbox.waiter;
  while (!lat_intranode_reduce_poll(m->sums, sum)) lat_relax(&waiter);
  return !sum->mismatched && holds_sums(m->out, sum->count, m->mailbox.size, turn);
}

static bool nonblocking(member *m, size_t words, int turn) {
  lat_nonblocking_reduction reduction;
  begin_sum(m, &reduction, words, turn);
  return finish_sum(m, &reduction, turn);
}

static bool broadcast(member *m, size_t words, int turn) {
  lat_status status = LAT_OK;
  int root = root_of(m, turn);
  fill(m->out, words, m->mailbox.me, turn);
  return lat_intranode_broadcast(enter(m, &m->mailbox), m->out, words * sizeof *m->out, root,
                                 &status) &&
         status == LAT_OK && holds(m->out, words, root, 0, turn);
}

static bool scan(member *m, size_t words, int turn) {
  bool inclusive = turn % 2;
  int ranks = m->mailbox.me + inclusive;
  fill(m->out, words, m->mailbox.me, turn);
  return lat_intranode_scan(enter(m, &m->mailbox), m->out, words, sizeof *m->out, &addition,
                            inclusive) &&
         (!ranks || holds_sums(m->out, words, ranks, turn));
}

/* In every other turn the counts vary, and every third rank gives nothing. */
static size_t count_of(int rank, size_t words, int turn) {
  return turn % 2 && rank % 3 == 1 ? 0 : words;
}

static bool gather_parts(member *m, size_t words, int turn, bool to_all) {
  int me = m->mailbox.me, size = m->mailbox.size, root = to_all ? 0 : root_of(m, turn);
  size_t *counts = allocate((size_t)size, sizeof *counts);
  lat_gathering g = {m->in,
                     count_of(me, words, turn),
                     LAT_U64,
                     (char *)m->out,
                     root,
                     to_all,
                     .varies = turn % 2,
                     .capacity = words * (size_t)size,
                     .counts = turn % 2 ? counts : NULL,
                     .receives = to_all || me == root};
  fill(m->in, g.count, me, turn);
  bool agreed = false;
  bool right = lat_intranode_gather(enter(m, &m->mailbox), &g, true, &agreed) && agreed;
  const uint64_t *part = m->out;
  for (int rank = 0; g.receives && rank < size; part += count_of(rank++, words, turn))
    right &= holds(part, count_of(rank, words, turn), rank, 0, turn) &&
             (!g.varies || counts[rank] == count_of(rank, words, turn));
  free(counts);
  return right;
}

static bool gather(member *m, size_t words, int turn) {
  return gather_parts(m, words, turn, false);
}

static bool allgather(member *m, size_t words, int turn) {
  return gather_parts(m, words, turn, true);
}

static bool all_to_all(member *m, size_t words, int turn) {
  int me = m->mailbox.me, size = m->mailbox.size;
  fill(m->in, words * (size_t)size, me, turn);
  bool right = lat_intranode_all_to_all(enter(m, &m->mailbox), m->places, (char *)m->in,
                                        (char *)m->out, words * sizeof *m->in);
  for (int rank = 0; rank < size; rank++)
    right &= holds(m->out + (size_t)rank * words, words, rank, (size_t)me * words, turn);
  return right;
}

const collective collectives[COLLECTIVE_COUNT] = {
    [BARRIER] = {"barrier", barrier, false},
    [SUM] = {"sum", sum, false},
    [SUM_TO_LEADER] = {"sum to the leader", sum_to_leader, false},
    [ORDERED] = {"in rank order", ordered, false},
    [NONBLOCKING] = {"non-blocking sum", nonblocking, false},
    [BROADCAST] = {"broadcast", broadcast, false},
    [SCAN] = {"scan", scan, false},
    [GATHER] = {"gather", gather, true},
    [ALLGATHER] = {"allgather", allgather, true},
    [ALL_TO_ALL] = {"all-to-all", all_to_all, true}};
