#include "lattice/collective/bundle.h"

#include "lattice/collective/call_order.h"
#include "lattice/collective/internode.h"

#include <stdlib.h>
#include <string.h>

/* A leader's view of team->node_table. */
typedef struct {
  int *sizes, *starts;    /* of each node's stretch of `ranks` */
  int *bytes, *positions; /* of each node's bundle */
  int *ranks;             /* the team, node by node */
} node_table;

static node_table table_of(const lat_team *team) {
  int *table = team->node_table;
  size_t nodes = (size_t)team->leader_count;
  return (node_table){table, table + nodes, table + 2 * nodes, table + 3 * nodes,
                      table + 4 * nodes};
}

static lat_status make_room(lat_team *team, size_t block) {
  if (!team->node_table)
    team->node_table = calloc(4 * (size_t)team->leader_count + (size_t)team->size, sizeof(int));
  free(team->bundles);
  team->bundles = malloc(2 * (size_t)team->mailbox.size * (size_t)team->size * block);
  return team->node_table && team->bundles ? LAT_OK : LAT_OUT_OF_MEMORY("all-to-all bundles");
}

static lat_status learn_nodes(lat_team *team) {
  node_table table = table_of(team);
  LAT_TRY(lat_agree(team->leaders.comm,
                    LAT_MPI(MPI_Allgather(&team->mailbox.size, 1, MPI_INT, table.sizes, 1, MPI_INT,
                                          team->leaders.comm)),
                    NULL));
  for (int node = 1; node < team->leader_count; node++)
    table.starts[node] = table.starts[node - 1] + table.sizes[node - 1];
  return LAT_MPI(MPI_Allgatherv(team->members, team->mailbox.size, MPI_INT, table.ranks,
                                table.sizes, table.starts, MPI_INT, team->leaders.comm));
}

/* Grows the leaders' buffers, which is collective. All ranks have seen the same block sizes, so
 * they agree on when it is needed. */
static lat_status prepare(lat_team *team, size_t block) {
  if (block <= team->bundle_block_bytes) return LAT_OK;
  lat_status status = lat_team_check_in(team);
  if (status == LAT_ERR_MISMATCH) return status;
  team->bundle_block_bytes = 0;
  bool leads = lat_team_leads(team);
  LAT_TRY(lat_agree(team->comm, leads && status == LAT_OK ? make_room(team, block) : status, NULL));
  LAT_TRY(lat_agree(team->comm, leads ? learn_nodes(team) : LAT_OK, NULL));
  team->bundle_block_bytes = block;
  return LAT_OK;
}

/* A bundle lists its blocks by receiver, then by sender. */
static bool make_bundles(lat_team *team, const char *in, size_t block) {
  node_table table = table_of(team);
  size_t members = (size_t)team->mailbox.size, size = (size_t)team->size;
  for (size_t member = 0; member < members; member++) {
    const char *blocks = member ? lat_mailbox_inbox(&team->mailbox, (int)member, size * block) : in;
    if (!blocks) return false;
    for (size_t i = 0; i < size; i++)
      memcpy(team->bundles + (i * members + member) * block,
             blocks + (size_t)table.ranks[i] * block, block);
  }
  return true;
}

static lat_status exchange_among_leaders(lat_team *team, size_t block, char *received) {
  node_table table = table_of(team);
  size_t members = (size_t)team->mailbox.size, most_members = 0;
  for (int node = 0; node < team->leader_count; node++) {
    if ((size_t)table.sizes[node] > most_members) most_members = (size_t)table.sizes[node];
    table.bytes[node] = table.sizes[node] * (int)(members * block);
    table.positions[node] = table.starts[node] * (int)(members * block);
  }
  return lat_internode_all_to_all(&team->leaders, team->bundles, received,
                                  most_members * most_members * block, table.bytes,
                                  table.positions);
}

static void unbundle(const lat_team *team, const char *received, int member, size_t block,
                     char *out) {
  node_table table = table_of(team);
  for (int node = 0; node < team->leader_count; node++) {
    const char *from =
        received + table.positions[node] + (size_t)(member * table.sizes[node]) * block;
    for (int i = 0; i < table.sizes[node]; i++, from += block)
      memcpy(out + (size_t)table.ranks[table.starts[node] + i] * block, from, block);
  }
}

/* The leader hands out the results in rounds, each for as many members as fit its slot. */
static int members_per_round(const lat_team *team, size_t block) {
  return (int)(LAT_MAILBOX_BYTES / ((size_t)team->size * block));
}

static lat_status hand_out_failure(lat_team *team, lat_status status) {
  lat_mailbox *mailbox = &team->mailbox;
  if (!lat_team_shares(team) || status == LAT_ERR_MISMATCH) return status;
  lat_sign_failure(team);
  lat_mailbox_advance(mailbox);
  return lat_publish_failure(mailbox, status, lat_all_members(mailbox)) ? status
                                                                        : lat_mismatch(team);
}

static lat_status lead(lat_team *team, const char *in, char *out, size_t block) {
  lat_mailbox *mailbox = &team->mailbox;
  size_t bytes = (size_t)team->size * block;
  char *received = team->bundles + (size_t)mailbox->size * bytes;
  if (lat_team_shares(team)) {
    lat_mailbox_advance(mailbox);
    lat_mailbox_pass(mailbox);
  }
  if (!make_bundles(team, in, block)) return lat_mismatch(team);
  lat_status status = exchange_among_leaders(team, block, received);
  if (status != LAT_OK) return hand_out_failure(team, status);

  int at_once = members_per_round(team, block);
  for (int first = 1; first < mailbox->size; first += at_once) {
    lat_mailbox_advance(mailbox);
    char *outbox = lat_mailbox_outbox(mailbox, LAT_MAILBOX_BYTES, lat_all_members(mailbox));
    if (!outbox) return lat_mismatch(team);
    for (int member = first; member < first + at_once && member < mailbox->size; member++)
      unbundle(team, received, member, block, outbox + (size_t)(member - first) * bytes);
    lat_mailbox_publish(mailbox, LAT_OK);
  }
  unbundle(team, received, 0, block, out);
  return LAT_OK;
}

static lat_status follow(lat_team *team, const char *in, char *out, size_t block) {
  lat_mailbox *mailbox = &team->mailbox;
  size_t bytes = (size_t)team->size * block;
  int at_once = members_per_round(team, block);
  lat_mailbox_advance(mailbox);
  if (!lat_publish_copy(mailbox, in, bytes, lat_one_member(0))) return lat_mismatch(team);

  for (int first = 1; first < mailbox->size; first += at_once) {
    lat_mailbox_advance(mailbox);
    lat_mailbox_pass(mailbox);
    /* All read the first round, which is the only one if the leader has failed. */
    bool serves_me = mailbox->me >= first && mailbox->me < first + at_once;
    if (first > 1 && !serves_me) continue;
    const char *inbox = lat_mailbox_inbox(mailbox, 0, LAT_MAILBOX_BYTES);
    if (!inbox) return lat_mismatch(team);
    LAT_TRY(lat_read_failure(mailbox, 0));
    if (serves_me) memcpy(out, inbox + (size_t)(mailbox->me - first) * bytes, bytes);
  }
  return LAT_OK;
}

lat_status lat_exchange_bundles(lat_team *team, const char *in, char *out, size_t block_bytes) {
  LAT_TRY(prepare(team, block_bytes));
  if (lat_team_shares(team)) team->grid->traffic.shared_bytes += (size_t)team->size * block_bytes;
  return (lat_team_leads(team) ? lead : follow)(team, in, out, block_bytes);
}
