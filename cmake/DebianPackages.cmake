# Stops a build by pip if Debian packages are missing, and names them all at once. It runs before
# project(), since the compiler is one of them.

find_program(WEFT_DPKG_QUERY dpkg-query)
if(NOT WEFT_DPKG_QUERY)
  return()
endif()

block()
  file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../requirements/debian.list packages REGEX "^[^#]")
  # Optional elsewhere, but pip would hide the warning that one architecture is left out.
  cmake_host_system_information(RESULT architecture QUERY OS_PLATFORM)
  if(architecture STREQUAL aarch64)
    list(APPEND packages libc6-dev-amd64-cross)
  else()
    list(APPEND packages libc6-dev-arm64-cross)
  endif()
  # A Python that is not Debian's brings its own headers.
  if(NOT EXISTS "${Python_INCLUDE_DIR}/Python.h")
    list(APPEND packages python3-dev)
  endif()

  set(missing "")
  foreach(package IN LISTS packages)
    execute_process(COMMAND ${WEFT_DPKG_QUERY} -W -f [[${db:Status-Abbrev}]] ${package}
      OUTPUT_VARIABLE status ERROR_QUIET)
    if(NOT status MATCHES "[ih]i")
      string(APPEND missing " ${package}")
    endif()
  endforeach()
  if(missing)
    message(FATAL_ERROR "Building Weft needs packages that are missing. Install them with:\n"
                        "  sudo apt-get install --no-install-recommends${missing}")
  endif()
endblock()
