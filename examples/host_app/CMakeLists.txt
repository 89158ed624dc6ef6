# cmake -S examples/host_app -B /tmp/host_app -DCMAKE_PREFIX_PATH=WHERE_WEFT_IS_INSTALLED
cmake_minimum_required(VERSION 3.25)
project(HostApp LANGUAGES CXX)

find_package(Weft 0.1 REQUIRED)

add_executable(host_app main.cpp)
target_link_libraries(host_app PRIVATE Weft::weft)
