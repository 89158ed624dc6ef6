add_executable(weft-opt Main.cpp)
target_link_libraries(weft-opt PRIVATE weft_passes)
