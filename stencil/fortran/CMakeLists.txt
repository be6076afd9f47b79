# `use latcomm`: a library of its own, on the public C API.

set(module_dir ${CMAKE_CURRENT_BINARY_DIR}/modules)
file(GLOB sources CONFIGURE_DEPENDS *.f90 *.c)

# Makes a source from a template, with the variables that are set here.
macro(add_module template name)
  configure_file(${template}.in ${name}_${template} @ONLY)
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${name}_${template})
endmacro()

set(elements f64 f32 complex_f64 complex_f32 i32 i64 bool)
set(declarations "real(c_double)" "real(c_float)" "complex(c_double)" "complex(c_float)"
  "integer(c_int32_t)" "integer(c_int64_t)" "logical(c_bool)")
foreach(element declaration IN ZIP_LISTS elements declarations)
  add_module(typed.f90 ${element})
  add_module(pointer.F90 ${element})
endforeach()

set(kinds 4 8)
set(integers "integer(c_int32_t)" "integer(c_int64_t)")
set(prefixes lat lat_fortran_wide)
foreach(kind integer prefix IN ZIP_LISTS kinds integers prefixes)
  add_module(kinds.f90 kind${kind})
  set(element logical${kind})
  set(declaration "logical(${kind})")
  add_module(pointer.F90 ${element})
  if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
    add_module(logical.f90 ${element})
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${element}_pointer.F90 PROPERTIES
      COMPILE_OPTIONS "-std=gnu;-Wno-c-binding-type")
  else()
    add_module(typed.f90 ${element})
  endif()
endforeach()

# Array descriptors are the Fortran compiler's. Its other headers might not suit the C compiler.
# The system's folders are not searched: they may hold another compiler's, which differ.
file(REAL_PATH ${CMAKE_Fortran_COMPILER} compiler)
cmake_path(GET compiler PARENT_PATH compiler_dir)
find_file(LATCOMM_FORTRAN_BINDING ISO_Fortran_binding.h REQUIRED NO_DEFAULT_PATH
  HINTS ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES} ${compiler_dir}/../include/flang
        ${compiler_dir}/../include)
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
