#include "latqcd/commands.h"

#include <string.h>

enum { EXTENT = 256, RANKS };

void parse_four(struct argp_state *state, const char *option, const char *text, int64_t least,
                int64_t values[AXES]) {
  int64_t parsed[LAT_MAX_DIMS] = {0};
  if (cli_shape(state, option, text, least, INT32_MAX, parsed) != AXES)
    argp_error(state, "%s is \"%s\", but must be four numbers, like 2x2x2x4", option, text);
  memcpy(values, parsed, AXES * sizeof *values);
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
  gauge_request *request = state->input;
  switch (key) {
  case EXTENT: parse_four(state, "--extent", text, 1, request->extent); break;
  case RANKS: parse_four(state, "--ranks", text, 0, request->ranks); break;
  case ARGP_KEY_ARG:
    if (request->path) argp_error(state, "give one file only, not \"%s\" too", text);
    request->path = text;
    break;
  case ARGP_KEY_NO_ARGS: argp_error(state, "name a gauge file"); break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static const struct argp_option options[] = {
    {"extent", EXTENT, "XxYxZxT", 0, "The lattice, for a file that does not state it", 0},
    {"ranks", RANKS, "AxBxCxD", 0, RANKS_HELP, 0},
    {0}};

const struct argp gauge_request_parser = {
    .options = options, .parser = parse_option, .args_doc = "FILE"};
