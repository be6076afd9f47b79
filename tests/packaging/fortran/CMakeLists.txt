# A user's Fortran project, on an installed latcomm.
cmake_minimum_required(VERSION 3.21)
project(consumer Fortran)

find_package(latcomm REQUIRED COMPONENTS fortran)
add_executable(consumer halo.f90)
target_link_libraries(consumer PRIVATE latcomm::fortran)
