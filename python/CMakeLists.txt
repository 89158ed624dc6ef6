if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The package is assembled in the build folder, which ./dev puts on .venv's path.
set(package ${CMAKE_CURRENT_BINARY_DIR}/weft)
foreach(file __init__.py _native.pyi onnx_backend.py py.typed)
  configure_file(weft/${file} ${package}/${file} COPYONLY)
endforeach()

nanobind_add_module(weft_python NB_STATIC NB_DOMAIN weft NOMINSIZE NB_SUPPRESS_WARNINGS
  Arrays.cpp Module.cpp)
set_target_properties(weft_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(weft_python PRIVATE weft Python::NumPy)
# With a RUNPATH on the extension, instead of an RPATH, a later `import torch` can fail.
target_link_options(weft_python PRIVATE LINKER:--disable-new-dtags)
