include(CMakeFindDependencyMacro)
find_dependency(latcomm CONFIG PATHS ${CMAKE_CURRENT_LIST_DIR}/../latcomm NO_DEFAULT_PATH)
include(${CMAKE_CURRENT_LIST_DIR}/QMPTargets.cmake)

# Builds read this to tell a parallel QMP from one for a single node.
set(QMP_MPI ON)
