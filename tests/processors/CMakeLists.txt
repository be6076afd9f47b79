# What the library chooses on other processors, as QEMU describes them.
add_executable(test_copy_method copy_method.c ${PROJECT_SOURCE_DIR}/lattice/core/cache.c)
latcomm_set_dialect(test_copy_method)
target_include_directories(test_copy_method PRIVATE ${PROJECT_SOURCE_DIR})
if(CMAKE_C_FLAGS MATCHES "-fsanitize" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
endif()

function(add_processor name model method)
  latcomm_add_test(processors/${name}_copies_by_${method} sh -c
    "command -v qemu-x86_64 || exit 77\ntest \"$(qemu-x86_64 -cpu ${model} \"$0\")\" = ${method}"
    $<TARGET_FILE:test_copy_method>)
endfunction()
add_processor(zen_2 EPYC-Rome memcpy)
add_processor(zen_3 EPYC-Milan string)
add_processor(ice_lake Icelake-Server string)
