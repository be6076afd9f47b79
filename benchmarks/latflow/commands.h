/* latflow's commands, and the options that they share. */
#ifndef LATFLOW_COMMANDS_H
#define LATFLOW_COMMANDS_H

#include "latflow/comm.h"

static const flow_desc default_vortex = {&taylor_green, .size = 64, .reynolds = 1600};

int run_taylor_green(int argc, char **argv);
int run_cavity(int argc, char **argv);
int run_timing(int argc, char **argv);

/** A child parser whose input is a flow_desc with its problem set. */
extern const struct argp_child flow_options[];

double positive_real(struct argp_state *state, const char *option, const char *text);

/** Says what is about to run, in a line that starts with #. */
void print_flow(const flow_state *flow);

#endif
