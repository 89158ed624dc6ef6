# The runtime as the compiler carries it: for each architecture, a few objects to link into a model's
# library, and stubs of the system's libraries to link it against. The flags are fixed, so that
# those of this build, such as a sanitizer's, never reach a user's library.

find_program(WEFT_CLANG clang HINTS ${WEFT_LLVM_PREFIX}/bin NO_DEFAULT_PATH REQUIRED)
file(GLOB headers CONFIGURE_DEPENDS *.h ../*.h ../include/weft/*.h)
list(TRANSFORM core_sources PREPEND ../)
list(TRANSFORM cuda_sources PREPEND ../)

# All that the runtime and generated code may call. glibc 2.17 has each in the library named.
set(libc.so.6
  __cxa_finalize __register_atfork __sched_cpucount __tls_get_addr bcmp calloc clock_gettime fclose
  fgets fopen free getauxval getenv getpid madvise malloc memcmp memcpy memmove memset posix_memalign
  realloc sched_getaffinity sched_setaffinity sigdelset sigfillset snprintf strcmp strcspn strlen
  strrchr strsep strstr strtoll sysconf vsnprintf)
list(APPEND libc.so.6 __isoc23_strtoll) # What the headers of glibc 2.38 and later make of strtoll.
set(libm.so.6
  ceil ceilf floor floorf fma fmaf fmax fmaxf fmin fminf fmod fmodf nearbyint nearbyintf rint rintf
  round roundf trunc truncf)
set(libpthread.so.0
  pthread_create pthread_join pthread_mutex_destroy pthread_mutex_init pthread_mutex_lock
  pthread_mutex_trylock pthread_mutex_unlock pthread_self pthread_setname_np pthread_sigmask sem_init
  sem_post sem_wait)
set(libdl.so.2 dlerror dlopen dlsym)

# carry(NAME SOURCES FLAG...), with the caller's `architecture` and `flags`.
function(carry name sources)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${architecture}-${name})
  add_custom_command(OUTPUT ${file}
    COMMAND ${WEFT_CLANG} --target=${architecture}-linux-gnu -std=c11 -O2 -fPIC -fno-ident
            -fno-stack-protector -nostdlib -fuse-ld=lld -Wl,--build-id=none -I../include
            ${flags} ${ARGN} ${sources} -o ${file}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${sources} ${headers}
    COMMENT "Building the runtime's ${name} for ${architecture}"
    VERBATIM)
  set(files ${files} ${file} PARENT_SCOPE)
endfunction()

set(files "")
foreach(architecture x86_64 aarch64)
  set(flags "")
  if(NOT architecture STREQUAL CMAKE_SYSTEM_PROCESSOR)
    set(libc_headers /usr/${architecture}-linux-gnu/include)
    # The glob makes the next build notice headers that have arrived.
    file(GLOB found CONFIGURE_DEPENDS ${libc_headers}/pthread.h)
    if(NOT found)
      message(WARNING "Weft will write no libraries for ${architecture}: ${libc_headers} is missing")
      continue()
    endif()
    set(flags -nostdlibinc -idirafter ${libc_headers})
  endif()
  if(architecture STREQUAL aarch64)
    list(APPEND flags -mno-outline-atomics) # They would need libgcc.
  endif()
  set(object -r -fvisibility=hidden)
  carry(core.o "${core_sources};library.c;variants.c" ${object})
  carry(cuda.o "${cuda_sources}" ${object})
  carry(no_cuda.o no_cuda.c ${object})
  carry(shared.o shared.c ${object})
  foreach(library libc.so.6 libm.so.6 libpthread.so.0 libdl.so.2)
    list(TRANSFORM ${library} REPLACE ".+" "void \\0(void) {}" OUTPUT_VARIABLE definitions)
    list(JOIN definitions "\n" definitions)
    file(CONFIGURE OUTPUT ${library}.c CONTENT "${definitions}\n")
    carry(${library} ${CMAKE_CURRENT_BINARY_DIR}/${library}.c
      -fno-builtin -w -shared -s -Wl,-soname,${library})
  endforeach()
endforeach()

add_custom_command(OUTPUT carried.c
  COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DOUTPUT=carried.c
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)
add_library(weft_carried_runtime STATIC ${CMAKE_CURRENT_BINARY_DIR}/carried.c)
target_include_directories(weft_carried_runtime PRIVATE .)
