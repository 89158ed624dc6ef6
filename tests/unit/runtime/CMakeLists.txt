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

# The runtime is in every user's process, and is small enough to build again in every test run.
if(NOT WEFT_SANITIZE)
  get_target_property(sources weft_runtime SOURCES)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
  set(kinds address thread)
  set(variables ASAN_OPTIONS TSAN_OPTIONS)
  foreach(kind variable IN ZIP_LISTS kinds variables)
    set(name weft_runtime_tests_${kind})
    add_executable(${name} ${sources} ArenaTest.cpp MasksTest.cpp ModuleTest.cpp ThreadsTest.cpp)
    target_include_directories(${name} PRIVATE
      ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)
    target_compile_options(${name} PRIVATE ${WEFT_SANITIZER_${kind}} -O0)
    target_link_options(${name} PRIVATE ${WEFT_SANITIZER_${kind}})
    target_link_libraries(${name} PRIVATE GTest::gtest_main)
    set_target_properties(${name} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} EXPORT_COMPILE_COMMANDS OFF)
    gtest_discover_tests(${name} TEST_PREFIX runtime.${kind}. DISCOVERY_MODE PRE_TEST
      PROPERTIES TIMEOUT 120 ENVIRONMENT ${variable}=allocator_may_return_null=1:die_after_fork=0)
  endforeach()
endif()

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
