#ifndef SIMGRID_WRAP_H
#define SIMGRID_WRAP_H

/** Defines a function that the linker puts in the place of `name`, which becomes __real_name.
 *  CMakeLists.txt must list the name. */
#define WRAP(type, name, ...)                                                                      \
  type __real_##name(__VA_ARGS__);                                                                 \
  type __wrap_##name(__VA_ARGS__);                                                                 \
  type __wrap_##name(__VA_ARGS__)

#endif
