find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(weft_runtime_tests CoresTest.cpp MasksTest.cpp ModuleTest.cpp ThreadsTest.cpp)
target_include_directories(weft_runtime_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(weft_runtime_tests PRIVATE weft_runtime GTest::gtest_main)
set_target_properties(weft_runtime_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# A lost wake-up shows as a hang.
gtest_discover_tests(weft_runtime_tests TEST_PREFIX runtime. DISCOVERY_MODE PRE_TEST
  PROPERTIES TIMEOUT 120)
