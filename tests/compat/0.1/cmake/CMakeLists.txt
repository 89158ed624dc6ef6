# A project that asks for Weft 0.1, and uses the package's targets and its function.
cmake_minimum_required(VERSION 3.25)
project(User LANGUAGES C)
find_package(Weft 0.1 REQUIRED)
get_target_property(api Weft::weft INTERFACE_INCLUDE_DIRECTORIES)

weft_add_model(model ../library/model.mlir SHARED OPTIONS --target host DEPENDS CMakeLists.txt)
weft_add_model(negate ../c/negate.mlir STATIC)
add_executable(user ../library/main.c)
target_link_libraries(user PRIVATE model negate Weft::runtime)
