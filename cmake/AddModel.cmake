# weft_add_model(<name> <model> [SHARED|STATIC] [OPTIONS <flag>...] [DEPENDS <file>...])
#
# Makes the library target <name> from a .onnx or .mlir file. What links it can include <name>.h.
# OPTIONS go to `weft compile`. DEPENDS lists other files that the model reads.
function(weft_add_model name model)
  cmake_parse_arguments(PARSE_ARGV 2 arg "SHARED;STATIC" "" "OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "weft_add_model: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(arg_SHARED AND arg_STATIC)
    message(FATAL_ERROR "weft_add_model: expected SHARED or STATIC, got both")
  endif()

  cmake_path(ABSOLUTE_PATH model NORMALIZE)
  # Where PyTorch and Hugging Face put a large model's weights.
  foreach(weights "${model}.data" "${model}_data")
    if(EXISTS "${weights}")
      list(APPEND arg_DEPENDS "${weights}")
    endif()
  endforeach()
  if(CMAKE_CROSSCOMPILING AND NOT arg_OPTIONS MATCHES "(^|;)--target")
    list(APPEND arg_OPTIONS --target ${CMAKE_SYSTEM_PROCESSOR})
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.weft")
  file(MAKE_DIRECTORY "${folder}")
  if(arg_STATIC)
    set(file lib${name}.a)
    add_library(${name} STATIC IMPORTED GLOBAL)
    target_link_libraries(${name} INTERFACE -lm -lpthread -ldl)
  else()
    set(file lib${name}.so)
    add_library(${name} SHARED IMPORTED GLOBAL)
    set_target_properties(${name} PROPERTIES IMPORTED_SONAME ${file})
  endif()
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION "${folder}/${file}")
  target_include_directories(${name} INTERFACE "${folder}")

  add_custom_command(OUTPUT "${folder}/${file}" "${folder}/${name}.h"
    COMMAND Weft::cli compile "${model}" -o "${folder}/${file}" --header "${folder}/${name}.h"
            "--name=${name}" ${arg_OPTIONS}
    DEPENDS "${model}" ${arg_DEPENDS} Weft::cli Weft::weft
    COMMENT "Compiling the model ${name}"
    VERBATIM)
  add_custom_target(${name}_weft DEPENDS "${folder}/${file}")
  add_dependencies(${name} ${name}_weft)
endfunction()
