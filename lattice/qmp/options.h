/* The -qmp- options of the command line. */
#ifndef LAT_QMP_OPTIONS_H
#define LAT_QMP_OPTIONS_H

typedef struct {
  int count; /* 0 if the option is absent */
  int *values;
} lat_qmp_list;

typedef struct {
  lat_qmp_list geometry, allocated_map, logical_map, jobs;
} lat_qmp_options;

extern lat_qmp_options lat_qmp_given;

/** Fills lat_qmp_given, and takes the options out of the arguments. Of repeats, the last counts. */
void lat_qmp_take_options(int *argc, char **argv);

#endif
