add_custom_target(weft_pass_headers)
weft_tablegen(weft_pass_headers Passes.td Passes.h.inc -gen-pass-decls)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
weft_mlir_library(weft_passes ${sources})
add_dependencies(weft_passes weft_pass_headers)
target_link_libraries(weft_passes PUBLIC weft_dialects PRIVATE weft_runtime)
