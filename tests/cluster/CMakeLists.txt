set(check ${CMAKE_CURRENT_SOURCE_DIR}/check)

function(cluster_suites name program)
  latcomm_add_test(cluster/${name} ${check} suites $<TARGET_FILE:${program}> ${ARGN})
endfunction()

cluster_suites(halo test_stencil halo)
cluster_suites(transfer test_stencil transfer)
cluster_suites(random test_stencil random)
cluster_suites(collective test_lattice reduce barrier broadcast all_to_all scan gather)
cluster_suites(phase test_lattice phase)
cluster_suites(window test_lattice window)
latcomm_add_test(cluster/launching ${check} launching)

foreach(program latbench latqcd latflow)
  if(TARGET ${program})
    latcomm_add_test(cluster/${program} ${check} ${program} $<TARGET_FILE:${program}>)
  endif()
endforeach()
