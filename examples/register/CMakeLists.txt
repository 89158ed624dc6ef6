find_package(PNG REQUIRED)

add_executable(register_photos main.cpp Photo.cpp)
target_link_libraries(register_photos PRIVATE weft PNG::PNG)
