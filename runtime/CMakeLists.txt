find_package(Threads REQUIRED)

add_library(weft_runtime STATIC
  arguments.c blocks.c cores.c error.c launch.c module.c pool.c tensor.c)
add_library(Weft::runtime ALIAS weft_runtime)
set_target_properties(weft_runtime PROPERTIES EXPORT_NAME runtime)
target_include_directories(weft_runtime PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The flag, if libc needs one at all, and not Threads::Threads, which every user would have to find.
target_link_libraries(weft_runtime PUBLIC ${CMAKE_THREAD_LIBS_INIT})
