file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
weft_mlir_library(weft_support ${sources})
target_include_directories(weft_support PUBLIC include)
target_link_libraries(weft_support PUBLIC weft_dialects)
# support/Faults.cpp turns a failed assertion into an error.
target_link_options(weft_support INTERFACE
  LINKER:--wrap=__assert_fail LINKER:--wrap=_ZN4llvm25llvm_unreachable_internalEPKcS1_j)

add_subdirectory(graph)
add_subdirectory(reference)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS aot/*.cpp jit/*.cpp onnx/*.cpp verify/*.cpp)
add_library(weft SHARED ${sources})
add_library(Weft::weft ALIAS weft)
target_precompile_headers(weft REUSE_FROM weft_precompiled)
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(weft PRIVATE
  $<TARGET_OBJECTS:weft_graph> $<TARGET_OBJECTS:weft_reference>
  weft_graph weft_reference weft_support weft_passes weft_runtime weft_carried_runtime)
# It is never unloaded, since the process holds its handlers for faults.
target_link_options(weft PRIVATE LINKER:-z,defs LINKER:-z,nodelete LINKER:--build-id)
# Options are plain structs that grow, so a program needs the release that it was built against.
set_target_properties(weft PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The same code with its hidden symbols in reach, for tests.
get_target_property(parts weft LINK_LIBRARIES)
add_library(weft_internals INTERFACE)
target_link_libraries(weft_internals INTERFACE $<TARGET_OBJECTS:weft> ${parts})
