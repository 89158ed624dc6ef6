add_library(weft_test_images STATIC Images.cpp)
target_include_directories(weft_test_images PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(weft_test_images SYSTEM PRIVATE ${WEFT_LLVM_PREFIX}/include)
target_link_libraries(weft_test_images PRIVATE ${WEFT_LLVM_LIBRARY})
