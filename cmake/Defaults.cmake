# The initial cache (cmake -C) of ./dev and of pip, so that a user gets the build that is tested.

set(CMAKE_C_COMPILER clang-22 CACHE STRING "")
set(CMAKE_CXX_COMPILER clang++-22 CACHE STRING "")
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
# The time goes into Debian's LLVM and the generated code, so -O1 costs little and builds fast.
set(CMAKE_CXX_FLAGS_RELEASE -O1 CACHE STRING "")
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS -fuse-ld=lld CACHE STRING "")
endforeach()
