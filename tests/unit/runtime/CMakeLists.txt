find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(weft_runtime_tests
  ArenaTest.cpp CoresTest.cpp MasksTest.cpp ModuleTest.cpp ThreadsTest.cpp)
target_include_directories(weft_runtime_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(weft_runtime_tests PRIVATE weft_runtime GTest::gtest_main)
set_target_properties(weft_runtime_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# A lost wake-up shows as a hang.
gtest_discover_tests(weft_runtime_tests TEST_PREFIX runtime. DISCOVERY_MODE PRE_TEST
  PROPERTIES TIMEOUT 120)

if(TARGET weft_cuda_emulator)
  add_executable(weft_gpu_runtime_tests CudaApiTest.cpp GpuCallsTest.cpp GpuErrorsTest.cpp)
  target_compile_definitions(weft_gpu_runtime_tests PRIVATE
    WEFT_EMULATOR_PATH="$<TARGET_FILE:weft_cuda_emulator>")
  target_link_libraries(weft_gpu_runtime_tests PRIVATE
    weft_runtime weft_cuda_emulator weft_test_images GTest::gtest_main)
  set_target_properties(weft_gpu_runtime_tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  # In one process, which shows that each failure leaves it usable.
  add_test(NAME runtime.gpu COMMAND weft_gpu_runtime_tests --gtest_brief=1)
  set_tests_properties(runtime.gpu PROPERTIES TIMEOUT 120)
endif()
