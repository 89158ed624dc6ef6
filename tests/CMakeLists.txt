add_subdirectory(lit)
add_subdirectory(unit/api)
add_subdirectory(unit/runtime)
