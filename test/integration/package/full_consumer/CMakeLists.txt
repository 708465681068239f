# A user's project that takes every part of the installed package.
cmake_minimum_required(VERSION 3.22)
project(full_consumer C CXX)
enable_testing()

find_package(Halide REQUIRED)
find_package(GTest REQUIRED)
find_package(hldump REQUIRED COMPONENTS runtime halide compress reader gtest cli plugin)

add_executable(generator "${SUPPORT}/ramp_generator.cpp")
target_link_libraries(generator PRIVATE Halide::Generator hldump::halide)
add_halide_library(ramp FROM generator PARAMS instrumented=true)

add_executable(program "${SUPPORT}/ramp_main.c")
target_link_libraries(program PRIVATE ramp Halide::Runtime hldump::runtime)
hldump_add_golden_test(golden GOLDEN ramp.tar COMMAND program)
hldump_add_replay(replay ramp)

add_halide_library(unedited FROM generator GENERATOR ramp FUNCTION_NAME ramp)
hldump_instrument(unedited)
add_executable(unedited_program "${SUPPORT}/ramp_main.c")
target_link_libraries(unedited_program PRIVATE unedited Halide::Runtime)

add_executable(reading reading.cpp)
target_link_libraries(reading PRIVATE hldump::reader hldump::gtest GTest::gmock_main)
