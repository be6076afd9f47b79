/* The commands of latqcd, and the options that they share. */
#ifndef LATQCD_COMMANDS_H
#define LATQCD_COMMANDS_H

#include "common/cli.h"
#include "latqcd/gauge/gauge.h"

int run_check(int argc, char **argv);
int run_pion(int argc, char **argv);
int run_dslash(int argc, char **argv);

/** FILE, --extent and --ranks, into a gauge_request. */
extern const struct argp gauge_request_parser;

/** "AxBxCxD", each at least `least`. */
void parse_four(struct argp_state *state, const char *option, const char *text, int64_t least,
                int64_t values[AXES]);

#define RANKS_HELP "Ranks along x, y, z and t; 0, the default, lets latcomm choose"

#endif
