# The binaries in a wheel: the objects of the ordinary build, linked again so that they need only
# glibc, libstdc++ and libgcc_s. The target weft_wheel builds them, and the component "wheel"
# installs them into a site-packages folder. "all" and a plain install leave them out.

set(wheel ${PROJECT_BINARY_DIR}/wheel)
foreach(library exif jpeg png z zstd)
  find_library(WEFT_STATIC_${library} lib${library}.a)
  if(NOT WEFT_STATIC_${library})
    if(SKBUILD)
      message(FATAL_ERROR "A wheel needs lib${library}.a")
    endif()
    message(STATUS "Not offering the wheel, which needs lib${library}.a")
    return()
  endif()
endforeach()

# lld refers to every back end, and to Polly, of which Debian has no archive. It calls them only to
# link bitcode, and Weft gives it none. Defining them here keeps the back ends out of the library.
execute_process(COMMAND ${WEFT_LLVM_CONFIG} --targets-built
  OUTPUT_VARIABLE back_ends COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(back_ends UNIX_COMMAND "${back_ends}")
list(REMOVE_ITEM back_ends AArch64 NVPTX X86)
set(stubs "void _Z18getPollyPluginInfov(void) { __builtin_trap(); }\n")
foreach(back_end IN LISTS back_ends)
  foreach(part AsmParser AsmPrinter Target TargetInfo TargetMC)
    string(APPEND stubs "void LLVMInitialize${back_end}${part}(void) {}\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT ${wheel}/stubs.c CONTENT "${stubs}")

# lld takes only the members that are needed, in any order, so no list has to follow the code.
file(GLOB archives ${WEFT_LLVM_PREFIX}/lib/libMLIR*.a ${WEFT_LLVM_PREFIX}/lib/libLLVM*.a)
get_target_property(parts weft LINK_LIBRARIES)
set(exports ${CMAKE_CURRENT_LIST_DIR}/Wheel.map)

add_library(weft_wheel_library SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:weft> ${wheel}/stubs.c)
target_link_libraries(weft_wheel_library PRIVATE ${parts} weft_lld
  ${WEFT_LLD_ELF} ${WEFT_LLD_COMMON} ${archives} ${WEFT_STATIC_z} ${WEFT_STATIC_zstd})
target_link_options(weft_wheel_library PRIVATE
  LINKER:-z,defs LINKER:-z,nodelete LINKER:--version-script=${exports})
# The extension is linked against the ordinary library, so this one takes its soname. A wheel holds
# no symbolic links, so that is the file's name too.
set_target_properties(weft_wheel_library PROPERTIES
  OUTPUT_NAME weft SUFFIX .so.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${wheel}/lib
  LINK_DEPENDS ${exports} WEFT_STATIC_LLVM ON)

add_executable(weft_wheel_link EXCLUDE_FROM_ALL $<TARGET_OBJECTS:weft-link>)
target_link_libraries(weft_wheel_link PRIVATE weft_wheel_library)
set_target_properties(weft_wheel_link PROPERTIES
  OUTPUT_NAME weft-link RUNTIME_OUTPUT_DIRECTORY ${wheel}/lib INSTALL_RPATH $ORIGIN)

add_executable(weft_wheel_cli EXCLUDE_FROM_ALL $<TARGET_OBJECTS:weft-cli>)
target_link_libraries(weft_wheel_cli PRIVATE weft_wheel_library
  ${WEFT_STATIC_exif} ${WEFT_STATIC_jpeg} ${WEFT_STATIC_png} ${WEFT_STATIC_z})
set_target_properties(weft_wheel_cli PROPERTIES
  OUTPUT_NAME weft RUNTIME_OUTPUT_DIRECTORY ${wheel}/bin INSTALL_RPATH $ORIGIN/../lib)

set_target_properties(weft_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)

add_custom_target(weft_wheel)
add_dependencies(weft_wheel weft_python)
foreach(target weft_wheel_library weft_wheel_link weft_wheel_cli)
  add_dependencies(weft_wheel ${target})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX BUILD_WITH_INSTALL_RPATH ON)
  # An RPATH comes before LD_LIBRARY_PATH, where another Weft may be. A RUNPATH comes after.
  target_link_options(${target} PRIVATE
    LINKER:--build-id,--disable-new-dtags,--gc-sections,--strip-all)
endforeach()

set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
install(FILES python/_weft_command.py DESTINATION . ${in_wheel})
install(TARGETS weft_python DESTINATION weft ${in_wheel})
install(TARGETS weft_wheel_cli DESTINATION weft/bin ${in_wheel})
install(TARGETS weft_wheel_library weft_wheel_link DESTINATION weft/lib ${in_wheel})

# license(NAME FILE): ships the terms of something that is linked in.
function(license name file)
  if(EXISTS "${file}")
    file(REAL_PATH ${file} file)
    install(FILES ${file} DESTINATION weft/licenses RENAME ${name}.txt ${in_wheel})
  else()
    install(CODE "message(WARNING [[Do not pass this wheel on: it lacks the license ${name}]])"
      ${in_wheel})
  endif()
endfunction()

foreach(package libcli11 libexif libjpeg62-turbo liblld-22 libmlir-22 libpng libprotozero libzstd
                llvm-22 zlib1g)
  license(${package} /usr/share/doc/${package}-dev/copyright)
endforeach()
# Debian's files refer to these, and do not quote them.
foreach(name Apache-2.0 GPL-2 LGPL-2 LGPL-2.1)
  license(${name} /usr/share/common-licenses/${name})
endforeach()
file(GLOB nanobind_license ${NB_DIR}-*.dist-info/licenses/LICENSE)
license(nanobind "${nanobind_license}")
# nanobind's hash table comes with its terms only at the top of a header.
file(READ ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h header)
string(REGEX REPLACE "#ifndef.*" "" terms "${header}")
file(CONFIGURE OUTPUT ${wheel}/robin-map.txt CONTENT "${terms}" @ONLY)
license(robin-map ${wheel}/robin-map.txt)
