# The programs use the public API only.
file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(programs_common STATIC ${common_sources})
latcomm_set_dialect(programs_common)
target_include_directories(programs_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(programs_common PUBLIC latcomm::latcomm m)

# An installed program from all C files of the current folder.
function(latcomm_add_program name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_executable(${name} ${sources})
  latcomm_set_dialect(${name})
  target_link_libraries(${name} PRIVATE programs_common)
  install(TARGETS ${name})
endfunction()

file(GLOB program_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(program_list IN LISTS program_lists)
  cmake_path(GET program_list PARENT_PATH program_dir)
  add_subdirectory(${program_dir})
endforeach()
