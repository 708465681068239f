# A user's project. The pipeline and hldump reach the program through a private static library.
cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_subdirectory(library)

add_executable(program "${RAMP_MAIN}")
target_compile_definitions(program PRIVATE WITHOUT_HLDUMP)
target_include_directories(program PRIVATE "${HALIDE_INCLUDE}")
target_link_libraries(program PRIVATE imaging)
