/* The memory that this rank holds, in bytes. Only differences mean anything. */
#ifndef LATBENCH_FOOTPRINT_H
#define LATBENCH_FOOTPRINT_H

double heap_bytes(void);

/** The shared pages that it has touched, its own or a peer's. */
double shared_bytes(void);

#endif
