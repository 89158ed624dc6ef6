cmake_minimum_required(VERSION 3.25)
project(Classify LANGUAGES C)

find_package(PNG REQUIRED)
find_package(Weft 0.1 REQUIRED)

set(MODEL resnet18.onnx CACHE FILEPATH "The model that export.py writes")
weft_add_model(resnet "${MODEL}")

add_executable(classify main.c)
target_link_libraries(classify PRIVATE resnet PNG::PNG)
