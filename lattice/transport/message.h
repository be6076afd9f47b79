/* One message through shared memory: its states, and the steps of eager and rendezvous. Duplexes
 * and tagged messages differ in how their ends find the state word, not in these steps.
 *
 *     eager        (FILLING) -> READY               the sender packs a slot; the receiver unpacks
 *     rendezvous   OFFERED -> FILLING -> DELIVERED  the sender copies into the receiver's buffer
 *                  OFFERED -> FILLING -> READY      it cannot, and packs a slot after all
 *                  OFFERED -> PULLING -> FINISHED   the receiver copies
 *
 * An offer goes to whichever end claims it first, so neither needs the other in order to finish.
 * The sender is preferred: a core that reads another's array takes its cache lines away, and
 * winning them back costs the owner more than the copy. */
#ifndef LAT_TRANSPORT_MESSAGE_H
#define LAT_TRANSPORT_MESSAGE_H

#include "lattice/transport/protocol.h"
#include "shm/sync/signal.h"

typedef enum {
  LAT_NOT_BEGUN,
  LAT_POSTED, /* the receiver came first, and has said where it wants the payload */
  LAT_OFFERED,
  LAT_ACCEPTED, /* offered, and the receiver has since said where; it is claimed like an offer */
  LAT_FILLING,
  LAT_PULLING,
  LAT_READY,
  LAT_DELIVERED,
  LAT_PIPELINING, /* proposed by an end that will wait until the message is done */
  LAT_IN_MPI,
  LAT_FINISHED
} lat_state;

/** In place of the index of a pipeline's piece: the whole payload. */
#define LAT_WHOLE SIZE_MAX

typedef struct lat_payload lat_payload;

/** The functions that copy a payload. A sender packs it into a slot, or pushes it straight into the
 *  peer's arrays. A receiver unpacks or pulls it. `arrays` says where the peer's arrays are. */
typedef struct {
  void (*pack)(lat_payload *payload, size_t piece, char *slot);
  void (*unpack)(lat_payload *payload, size_t piece, const char *slot);
  void (*copy_directly)(lat_payload *payload, const lat_ref arrays[], bool pushes);
} lat_copier;

/** The first member of whatever its copier works on. */
struct lat_payload {
  size_t bytes;
  const lat_copier *copier; /* NULL: the user writes and reads the slots in place */
};

/** One end's view of a message. */
typedef struct {
  lat_signal *signal;
  uint64_t serial; /* counts the signal's uses from 1, to tell this message from older ones */
  lat_payload *payload;
  lat_protocol protocol; /* at the sender, once it is done */
  double deadline;       /* for lat_has_waited */
} lat_message;

/** The value of the signal for a state. It rises with each message, and FINISHED for one message
 *  has the same value as NOT_BEGUN for the next. */
static inline uint64_t lat_state_word(uint64_t serial, lat_state state) {
  return (serial - 1) * LAT_FINISHED + state;
}

static inline lat_state lat_get_state(const lat_message *message) {
  int64_t state =
      (int64_t)(lat_signal_get(message->signal) - lat_state_word(message->serial, LAT_NOT_BEGUN));
  return state < 0 ? LAT_NOT_BEGUN : state > LAT_FINISHED ? LAT_FINISHED : (lat_state)state;
}

static inline void lat_set_state(const lat_message *message, lat_state state) {
  lat_signal_set(message->signal, lat_state_word(message->serial, state));
}

/** False if the other end came first. */
static inline bool lat_claim(const lat_message *message, lat_state from, lat_state to) {
  return lat_signal_compare_swap(message->signal, lat_state_word(message->serial, from),
                                 lat_state_word(message->serial, to));
}

static inline bool lat_is_offered(lat_state state) {
  return state == LAT_OFFERED || state == LAT_ACCEPTED;
}

/** Whether `seconds` have passed since the first call with the deadline at 0. */
bool lat_has_waited(lat_message *message, double seconds);

static inline void lat_pack(lat_payload *payload, char *slot) {
  if (payload->copier) payload->copier->pack(payload, LAT_WHOLE, slot);
}

static inline void lat_unpack(lat_payload *payload, const char *slot) {
  if (payload->copier) payload->copier->unpack(payload, LAT_WHOLE, slot);
}

static inline void lat_send_eagerly(lat_message *message, char *slot) {
  lat_pack(message->payload, slot);
  lat_set_state(message, LAT_READY);
  message->protocol = LAT_EAGER;
}

/** For a sender that has claimed its offer, or that found the receiver there before it. */
void lat_push(lat_message *message, const lat_ref targets[]);

/** A step of a sender that has offered, and has just seen `state`. Unless the receiver has claimed
 *  the message, it goes to `targets` or, if that is NULL, to `slot`. With neither, the offer
 * stands. True once the sender is done. */
bool lat_advance_offer(lat_message *message, lat_state state, const lat_ref targets[], char *slot);

/** Pulls the offer from `sources` and finishes the message, unless the sender has claimed it. */
bool lat_pull(lat_message *message, lat_state state, const lat_ref sources[]);

/** A step of a receiver that has just seen `state`. True once the payload is in place. */
static inline bool lat_advance_arrival(lat_message *message, lat_state state,
                                       const lat_ref sources[], const char *slot) {
  if (state == LAT_READY) lat_unpack(message->payload, slot);
  if (!lat_is_offered(state)) return state == LAT_READY || state == LAT_DELIVERED;
  /* Wait for the sender to push for about as long as pulling would take. */
  return lat_has_waited(message, LAT_ROUGHLY(5e-6 + (double)message->payload->bytes * 1e-10)) &&
         lat_pull(message, state, sources);
}

#endif
