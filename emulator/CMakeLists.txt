find_package(Boost CONFIG QUIET COMPONENTS context)
if(NOT TARGET weft_cuda_headers OR NOT TARGET Boost::context)
  message(STATUS "Not building the stand-in CUDA driver, which needs cuda.h, ptxas and Boost.Context")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp driver/*.cpp kernel/*.cpp)
add_library(weft_cuda_emulator SHARED ${sources})
target_include_directories(weft_cuda_emulator PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(weft_cuda_emulator SYSTEM PRIVATE ${WEFT_LLVM_PREFIX}/include)
target_link_libraries(weft_cuda_emulator
  PUBLIC weft_cuda_headers PRIVATE ${WEFT_LLVM_LIBRARY} Boost::context)
# Every access and matrix product of an emulated kernel runs through this code.
target_compile_options(weft_cuda_emulator PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2> -ffp-contract=off)
# The sanitizers cannot follow its switches between stacks, and it checks each access by itself.
if(WEFT_SANITIZE)
  target_compile_options(weft_cuda_emulator PRIVATE -fno-sanitize=all)
endif()
# -Bsymbolic keeps its calls to itself away from a real driver in the same process.
target_link_options(weft_cuda_emulator PRIVATE LINKER:-z,defs LINKER:-z,nodelete LINKER:-Bsymbolic)
set_target_properties(weft_cuda_emulator PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS weft_cuda_emulator)
