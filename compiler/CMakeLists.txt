weft_mlir_library(weft_support
  support/ForkGate.cpp support/Snapshot.cpp support/Workers.cpp support/Workspace.cpp)
target_include_directories(weft_support PUBLIC include)
target_link_libraries(weft_support PUBLIC weft_dialects)

add_subdirectory(graph)
add_subdirectory(reference)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS aot/*.cpp jit/*.cpp onnx/*.cpp)
add_library(weft SHARED ${sources})
add_library(Weft::weft ALIAS weft)
target_precompile_headers(weft REUSE_FROM weft_precompiled)
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(weft PRIVATE
  $<TARGET_OBJECTS:weft_graph> $<TARGET_OBJECTS:weft_reference>
  weft_graph weft_reference weft_support weft_passes weft_runtime weft_carried_runtime)
target_link_options(weft PRIVATE LINKER:-z,defs LINKER:--build-id)
set_target_properties(weft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
