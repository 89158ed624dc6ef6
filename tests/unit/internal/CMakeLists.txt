find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(weft_internal_tests FaultsTest.cpp)
target_link_libraries(weft_internal_tests PRIVATE weft_internals GTest::gmock GTest::gtest_main)
add_dependencies(weft_internal_tests weft)
target_compile_options(weft_internal_tests PRIVATE -O0)
set_target_properties(weft_internal_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# What a fault abandons is never freed.
gtest_discover_tests(weft_internal_tests TEST_PREFIX internal. DISCOVERY_MODE PRE_TEST
  PROPERTIES TIMEOUT 120 ENVIRONMENT LSAN_OPTIONS=detect_leaks=0
             ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
