#ifndef LATBENCH_COMMANDS_H
#define LATBENCH_COMMANDS_H

int halo_command(int argc, char **argv);
int info_command(int argc, char **argv);
int layout_command(int argc, char **argv);
int scale_command(int argc, char **argv);
int survey_command(int argc, char **argv);

#endif
