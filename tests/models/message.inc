/* The states of lattice/transport/message.h, and its word that rises with each message. */
#include "common.inc"

#define NOT_BEGUN 0
#define POSTED 1
#define OFFERED 2
#define ACCEPTED 3
#define FILLING 4
#define PULLING 5
#define READY 6
#define DELIVERED 7
#define PIPELINING 8
#define IN_MPI 9
#define FINISHED 10

#define WORD(serial, state) (((serial) - 1) * FINISHED + (state))
