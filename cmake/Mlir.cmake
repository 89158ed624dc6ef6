# Finds LLVM and MLIR, and defines how the libraries that use them are built.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # Under GCC with hidden visibility, trait IDs differ from those in the shared libMLIR, and
  # hasTrait() is silently false.
  message(FATAL_ERROR "Weft must be built with Clang: pass -DCMAKE_CXX_COMPILER=clang++-22")
endif()

find_program(WEFT_LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${WEFT_LLVM_CONFIG} --prefix
  OUTPUT_VARIABLE WEFT_LLVM_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE)
find_program(WEFT_TABLEGEN mlir-tblgen HINTS ${WEFT_LLVM_PREFIX}/bin NO_DEFAULT_PATH REQUIRED)
find_library(WEFT_LLVM_LIBRARY LLVM HINTS ${WEFT_LLVM_PREFIX}/lib NO_DEFAULT_PATH REQUIRED)
find_library(WEFT_MLIR_LIBRARY MLIR HINTS ${WEFT_LLVM_PREFIX}/lib NO_DEFAULT_PATH REQUIRED)

add_library(weft_mlir INTERFACE)
target_include_directories(weft_mlir INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)
target_include_directories(weft_mlir SYSTEM INTERFACE
  ${WEFT_LLVM_PREFIX}/include ${PROJECT_BINARY_DIR}/generated)
# A target with the property WEFT_STATIC_LLVM names the archives itself.
set(is_shared $<NOT:$<BOOL:$<TARGET_PROPERTY:WEFT_STATIC_LLVM>>>)
target_link_libraries(weft_mlir INTERFACE
  $<${is_shared}:${WEFT_MLIR_LIBRARY}> $<${is_shared}:${WEFT_LLVM_LIBRARY}>)
# Without this flag the precompiled header differs on every build, and ccache never hits.
target_compile_options(weft_mlir INTERFACE "SHELL:-Xclang -fno-pch-timestamp")

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/Precompiled.cpp CONTENT "")
add_library(weft_precompiled OBJECT ${PROJECT_BINARY_DIR}/generated/Precompiled.cpp)
target_link_libraries(weft_precompiled PRIVATE weft_mlir)
target_precompile_headers(weft_precompiled PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
add_dependencies(weft_precompiled weft_dialect_headers)

# weft_mlir_library(NAME SOURCE...): a static library that includes MLIR's headers.
function(weft_mlir_library name)
  add_library(${name} STATIC ${ARGN})
  target_link_libraries(${name} PUBLIC weft_mlir)
  target_precompile_headers(${name} REUSE_FROM weft_precompiled)
endfunction()

# weft_tablegen(TARGET SOURCE OUTPUT FLAG...): generates OUTPUT, included by its path beside SOURCE.
function(weft_tablegen target source output)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(path ${PROJECT_BINARY_DIR}/generated/${folder}/${output})
  get_filename_component(directory ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${directory})
  add_custom_command(OUTPUT ${path}
    COMMAND ${WEFT_TABLEGEN} ${ARGN} -I ${WEFT_LLVM_PREFIX}/include -I ${PROJECT_SOURCE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${source}
    DEPFILE ${path}.d
    COMMENT "Generating ${folder}/${output}")
  target_sources(${target} PRIVATE ${path})
endfunction()
