# WEFT_SANITIZE=address builds everything with ASan, UBSan and libFuzzer's coverage, and =thread with
# TSan. Generated code has no checks: the tests put guard pages round its buffers instead.

set(WEFT_SANITIZE "" CACHE STRING "address, thread, or nothing")

# `function` reads the bytes before a function, which generated code lacks. `vptr` needs type
# information that the shared LLVM does not export.
set(WEFT_SANITIZER_address
  -fsanitize=address,undefined -fno-sanitize=function,vptr -fno-sanitize-recover=all)
set(WEFT_SANITIZER_thread -fsanitize=thread)

if(WEFT_SANITIZE)
  if(NOT DEFINED WEFT_SANITIZER_${WEFT_SANITIZE})
    message(FATAL_ERROR "WEFT_SANITIZE: expected address or thread, got '${WEFT_SANITIZE}'")
  endif()
  add_compile_options(${WEFT_SANITIZER_${WEFT_SANITIZE}} -gline-tables-only)
  if(WEFT_SANITIZE STREQUAL address)
    add_compile_options(-fsanitize=fuzzer-no-link)
  endif()
  # A shared runtime, so that Python can preload it.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir
    OUTPUT_VARIABLE runtimes OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_link_options(${WEFT_SANITIZER_${WEFT_SANITIZE}} -shared-libsan LINKER:-rpath,${runtimes})
endif()
