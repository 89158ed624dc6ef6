find_package(Threads REQUIRED)

set(core_sources
  arguments.c blocks.c call.c cores.c error.c launch.c module.c overlap.c pool.c tensor.c)
set(cuda_sources
  cuda_buffers.c cuda_call.c cuda_commands.c cuda_driver.c cuda_instance.c cuda_memory.c
  cuda_module.c cuda_pointers.c cuda_session.c)
add_library(weft_runtime STATIC ${core_sources} ${cuda_sources})
add_library(Weft::runtime ALIAS weft_runtime)
set_target_properties(weft_runtime PROPERTIES EXPORT_NAME runtime)
target_include_directories(weft_runtime PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The flag, if libc needs one at all, and not Threads::Threads, which every user would have to find.
target_link_libraries(weft_runtime PUBLIC ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS})

add_subdirectory(library)
