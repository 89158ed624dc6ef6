if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/weft)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(weft_python NB_STATIC NB_DOMAIN weft NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(weft_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(weft_python PRIVATE weft Python::NumPy)
# With a RUNPATH on the extension, instead of an RPATH, a later `import torch` can fail.
target_link_options(weft_python PRIVATE LINKER:--disable-new-dtags)

# ./dev puts this build folder on .venv's path. The package there links to the sources, so that an
# edit needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB entries ${package}/*)
foreach(entry IN LISTS entries)
  if(IS_SYMLINK ${entry} AND NOT EXISTS ${entry})
    file(REMOVE ${entry})
  endif()
endforeach()
file(GLOB names RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/weft CONFIGURE_DEPENDS weft/*)
list(REMOVE_ITEM names __pycache__)
foreach(name IN LISTS names)
  if(NOT IS_SYMLINK ${package}/${name})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/weft/${name} ${package}/${name} SYMBOLIC)
  endif()
endforeach()

# torch.compile finds its backends through the entry points of installed distributions.
set(pyproject ${PROJECT_SOURCE_DIR}/pyproject.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pyproject})
execute_process(COMMAND ${Python_EXECUTABLE} -c [[
import sys, tomllib
for group, points in tomllib.load(sys.stdin.buffer)["project"]["entry-points"].items():
    print(f"[{group}]", *map(" = ".join, points.items()), sep="\n")
]] INPUT_FILE ${pyproject} OUTPUT_VARIABLE entry_points COMMAND_ERROR_IS_FATAL ANY)
file(GLOB earlier ${package}-*.dist-info)
set(info ${package}-${PROJECT_VERSION}.dist-info)
list(REMOVE_ITEM earlier ${info})
if(earlier)
  file(REMOVE_RECURSE ${earlier})
endif()
file(CONFIGURE OUTPUT ${info}/entry_points.txt CONTENT "${entry_points}")
file(CONFIGURE OUTPUT ${info}/METADATA
  CONTENT "Metadata-Version: 2.1\nName: weft\nVersion: ${PROJECT_VERSION}\n")
