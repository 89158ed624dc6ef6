find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(weft_api_tests
  BindingsTest.cpp CacheTest.cpp EnduranceTest.cpp InterruptsTest.cpp
  ArrayTest.cpp ConvTest.cpp ElementwiseTest.cpp ExecutableTest.cpp GradientsTest.cpp GraphTest.cpp
  Harness.cpp MasksTest.cpp MistakesInGradientsTest.cpp MistakesInMathTest.cpp
  MistakesInViewsTest.cpp MistakesTest.cpp OnnxTest.cpp PoolsTest.cpp RandomGraphTest.cpp
  SamplingTest.cpp VerifyTest.cpp ViewsTest.cpp)
target_link_libraries(weft_api_tests PRIVATE weft GTest::gmock GTest::gtest_main)
if(TARGET weft_cuda_emulator)
  target_sources(weft_api_tests PRIVATE DevicesTest.cpp)
  target_link_libraries(weft_api_tests PRIVATE weft_cuda_emulator)
endif()
target_precompile_headers(weft_api_tests PRIVATE Harness.h)
# The time goes into libweft.so, so optimising the tests would only slow their build.
target_compile_options(weft_api_tests PRIVATE -O0 "SHELL:-Xclang -fno-pch-timestamp")
# GCC 12's runtime has no conversion to __bf16.
target_link_options(weft_api_tests PRIVATE -rtlib=compiler-rt -unwindlib=libgcc)
set_target_properties(weft_api_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# What is in a thread's cache of freed blocks would count as in use.
gtest_discover_tests(weft_api_tests TEST_PREFIX api. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 900 ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)

# tests/e2e/test_api_torch.py compares this program's graphs with PyTorch.
add_executable(weft_print_graphs PrintGraphs.cpp)
target_link_libraries(weft_print_graphs PRIVATE weft)
target_compile_options(weft_print_graphs PRIVATE -O0)
set_target_properties(weft_print_graphs PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# tests/e2e/test_install.py builds the example as a user would. Here it meets the linters.
add_library(weft_host_app OBJECT ${PROJECT_SOURCE_DIR}/examples/host_app/main.cpp)
target_link_libraries(weft_host_app PRIVATE weft)
