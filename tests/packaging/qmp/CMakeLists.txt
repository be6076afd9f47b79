# A user's project that knows only QMP.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

find_package(QMP 2.5.3 REQUIRED)
add_executable(consumer main.c)
set_target_properties(consumer PROPERTIES C_STANDARD 90 C_EXTENSIONS OFF)
target_compile_options(consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(consumer PRIVATE QMP::qmp)
