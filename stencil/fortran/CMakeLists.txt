# `use latcomm`: a library of its own, on the public C API.

set(module_dir ${CMAKE_CURRENT_BINARY_DIR}/modules)
file(GLOB sources CONFIGURE_DEPENDS *.f90 *.c)

set(elements f64 f32 complex_f64 complex_f32 i32 i64)
set(declarations "real(c_double)" "real(c_float)" "complex(c_double)" "complex(c_float)"
  "integer(c_int32_t)" "integer(c_int64_t)")
foreach(element declaration IN ZIP_LISTS elements declarations)
  configure_file(typed.f90.in ${element}.f90 @ONLY)
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${element}.f90)
endforeach()

# Array descriptors are the Fortran compiler's. Its other headers might not suit the C compiler.
find_file(LATCOMM_FORTRAN_BINDING ISO_Fortran_binding.h REQUIRED
  HINTS ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES})
configure_file(${LATCOMM_FORTRAN_BINDING} binding/ISO_Fortran_binding.h COPYONLY)

add_library(latcomm_fortran ${sources})
add_library(latcomm::fortran ALIAS latcomm_fortran)
latcomm_set_dialect(latcomm_fortran)
# Only Fortran declares the glue.
target_compile_options(latcomm_fortran PRIVATE
  $<$<COMPILE_LANGUAGE:C>:-Wno-missing-prototypes -fno-semantic-interposition>)
set_target_properties(latcomm_fortran PROPERTIES
  EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${module_dir} POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION} SOVERSION ${abi_version})
set_property(TARGET latcomm_fortran APPEND PROPERTY INSTALL_RPATH $ORIGIN)
target_include_directories(latcomm_fortran SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/binding)
target_include_directories(latcomm_fortran INTERFACE $<BUILD_INTERFACE:${module_dir}>)
target_link_libraries(latcomm_fortran PUBLIC latcomm MPI::MPI_Fortran)

if(LATCOMM_INSTALL)
  install(TARGETS latcomm_fortran EXPORT latcomm-fortran-targets)
  install(DIRECTORY ${module_dir}/ TYPE INCLUDE FILES_MATCHING PATTERN *.mod)
  install(EXPORT latcomm-fortran-targets NAMESPACE latcomm:: DESTINATION ${package_dir})
  configure_file(${PROJECT_SOURCE_DIR}/scripts/cmake/latcomm-fortran.pc.in latcomm-fortran.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/latcomm-fortran.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
