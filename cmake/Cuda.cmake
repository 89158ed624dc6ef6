# Finds cuda.h and ptxas, in a CUDA toolkit or else in NVIDIA's wheels in .venv. Only the stand-in
# driver and the tests need them. Nothing is cached, so a later run finds what has arrived since.

set(toolkit /usr/local/cuda)
if(NOT "$ENV{CUDA_HOME}" STREQUAL "")
  set(toolkit $ENV{CUDA_HOME})
endif()
file(GLOB wheels ${PROJECT_SOURCE_DIR}/.venv/lib/python*/site-packages/nvidia/cu[0-9]*)

set(ptxas_link ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ptxas)
file(REMOVE ${ptxas_link})
foreach(root IN LISTS toolkit wheels)
  if(EXISTS ${root}/include/cuda.h AND EXISTS ${root}/bin/ptxas)
    message(STATUS "Found cuda.h and ptxas in ${root}")
    add_library(weft_cuda_headers INTERFACE)
    target_include_directories(weft_cuda_headers SYSTEM INTERFACE ${root}/include)
    file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    file(CREATE_LINK ${root}/bin/ptxas ${ptxas_link} SYMBOLIC)
    break()
  endif()
endforeach()
