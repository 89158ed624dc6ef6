# The package for find_package(Weft). It depends on no other.
include("${CMAKE_CURRENT_LIST_DIR}/WeftTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AddModel.cmake")
