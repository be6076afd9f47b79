if(NOT TARGET latqcd)
  return()
endif()
find_package(ZLIB REQUIRED)

# The readers and the sample writer build without MPI.
set(programs ${PROJECT_SOURCE_DIR}/benchmarks)
file(GLOB readers CONFIGURE_DEPENDS ${programs}/latqcd/format/*.c)
add_library(latqcd_parts STATIC ${readers} ${programs}/latqcd/gauge/random.c)
set_target_properties(latqcd_parts PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # linted as latqcd's
target_include_directories(latqcd_parts PUBLIC ${programs})
target_link_libraries(latqcd_parts PUBLIC ZLIB::ZLIB m)
add_library(latqcd_samples STATIC sample.c)
target_link_libraries(latqcd_samples PUBLIC latqcd_parts)
add_executable(latqcd_write_sample write_sample.c)
target_link_libraries(latqcd_write_sample PRIVATE latqcd_samples)
add_executable(test_latqcd_formats formats.c any_bytes.c)
target_link_libraries(test_latqcd_formats PRIVATE latqcd_samples PkgConfig::CRITERION)
foreach(target latqcd_parts latqcd_samples latqcd_write_sample test_latqcd_formats)
  latcomm_set_dialect(${target})
endforeach()
target_compile_options(test_latqcd_formats PRIVATE -Wno-missing-prototypes) # Criterion's macros
latcomm_add_test(latqcd/formats test_latqcd_formats)

set(environment ${CMAKE_COMMAND} -E env MPIEXEC=${MPIEXEC_EXECUTABLE} LATQCD=$<TARGET_FILE:latqcd>
  WRITE_SAMPLE=$<TARGET_FILE:latqcd_write_sample>)

# Each case is a function of the script, with its arguments.
function(latqcd_add_cases script folder)
  foreach(case IN LISTS ARGN)
    string(REPLACE " " ";" words ${case})
    string(REPLACE " " "/" name ${case})
    latcomm_add_test(latqcd/${script}/${name}
      ${environment} ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${folder} ${words})
  endforeach()
endfunction()

latqcd_add_cases(generated ""
  "reads milc-big 1" "reads milc-little 2" "reads nersc-32-big 3" "reads nersc-32-little 4"
  "reads nersc-64-big 5 --ranks=1x1x1x5" "reads nersc-64-little 2" "reads ildg-64 6"
  "reads ildg-bare 2 --extent=7x5x4x3" "reads scidac-32 4 --ranks=1x2x2x1"
  reads_openqcd reads_open_boundaries settles_a_bare_byte_order
  refuses_damaged_links refuses_wrong_header_values refuses_bad_requests
  pion_matches_the_free_field pion_stops_at_an_open_boundary pion_fails_without_convergence
  exact_sums_give_the_same_bits
  "dslash_checks_itself 8 2x2x2x1 6x6x2x2" "dslash_checks_itself 6 1x1x2x3 4x2x6x2"
  dslash_prints_a_table)

if(LATCOMM_DATA_DIR)
  latqcd_add_cases(published ${LATCOMM_DATA_DIR}
    "reads lat.sample.l4444 1" "reads lat.sample.l4448 2" "reads lat.sample.l6666 4"
    "reads lat.sample.l4444.ildg 5" "reads lat.sample.l4448.scidac 6"
    "reads lat.sample.l4448.foreign 3" "reads weak_field.lime 2" "reads bare.ildg 4"
    "reads t_nersc.cfg 5" "reads lat.test.archive 3" "reads nersc.l8t4b3360 6"
    refuses_the_wrong_checksum planes_match_chroma point_pion smeared_pion_on_any_grid)
endif()
