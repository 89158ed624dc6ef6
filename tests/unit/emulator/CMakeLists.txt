add_library(weft_test_images STATIC Images.cpp)
target_include_directories(weft_test_images PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(weft_test_images SYSTEM PRIVATE ${WEFT_LLVM_PREFIX}/include)
target_link_libraries(weft_test_images PRIVATE ${WEFT_LLVM_LIBRARY})

find_package(GTest REQUIRED)

add_executable(weft_emulator_tests DriverTest.cpp KernelsTest.cpp)
target_link_libraries(weft_emulator_tests PRIVATE
  weft_cuda_emulator weft_test_images GTest::gtest_main)
set_target_properties(weft_emulator_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# In one process, which shows that a fault leaves the driver usable.
add_test(NAME emulator COMMAND weft_emulator_tests --gtest_brief=1)
set_tests_properties(emulator PROPERTIES TIMEOUT 120)
