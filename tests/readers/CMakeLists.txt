# A libFuzzer program for each reader that Weft has of its own. tests/e2e/fuzz/readers.py runs them.
# Only with WEFT_SANITIZE=address does the code under them guide the search.

# weft_fuzzer(NAME LIBRARY SOURCE...)
function(weft_fuzzer name library)
  add_executable(fuzz_${name} ${ARGN})
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  add_dependencies(fuzz_${name} weft)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

if(NOT WEFT_SANITIZE STREQUAL thread)
  set(cli ${PROJECT_SOURCE_DIR}/tools/weft)
  weft_fuzzer(npy weft Npy.cpp ${cli}/Npy.cpp ${cli}/Elements.cpp ${cli}/Print.cpp)
  weft_fuzzer(onnx weft Onnx.cpp)
  weft_fuzzer(mlir weft_internals Mlir.cpp)
  weft_fuzzer(cache weft_internals Cache.cpp)
endif()
