# The runtime as other builds, linkers, devices and machines take it.

add_executable(ramp_generator support/ramp_generator.cpp)
target_link_libraries(ramp_generator PRIVATE Halide::Generator hldump::halide)
hldump_tune_halide_program(ramp_generator)

set(halide_includes "$<JOIN:$<TARGET_PROPERTY:Halide::Runtime,INTERFACE_INCLUDE_DIRECTORIES>,:>")
set(builders CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} CMAKE=${CMAKE_COMMAND} CPACK=${CMAKE_CPACK_COMMAND}
    HALIDE_MAJOR=${Halide_VERSION_MAJOR} HALIDE_INCLUDES=${halide_includes}
    RAMP_GENERATOR=$<TARGET_FILE:ramp_generator>)

hldump_add_pytest(winning link/test_winning.py ENVIRONMENT ${builders})
hldump_add_pytest(runtime_package package/test_runtime_package.py ENVIRONMENT ${builders})

# Sanitized libraries would not link into a plain project.
if (HLDUMP_INSTALL AND HLDUMP_TOOLS AND NOT HLDUMP_SANITIZE)
    hldump_add_pytest(full_package package/test_full_package.py
                      ENVIRONMENT ${builders} CTEST=${CMAKE_CTEST_COMMAND} BUILD=${PROJECT_BINARY_DIR}
                                  Halide_DIR=${Halide_DIR} HalideHelpers_DIR=${HalideHelpers_DIR})
endif ()

foreach (api opencl cuda)
    add_halide_library(ramp_${api} FROM ramp_generator GENERATOR ramp FUNCTION_NAME ramp FEATURES ${api}
                       PARAMS instrumented=true)
    add_executable(run_ramp_${api} support/ramp_main.c)
    target_compile_definitions(run_ramp_${api} PRIVATE DUMP_OUTPUT="doubled.npy")
    target_link_libraries(run_ramp_${api} PRIVATE ramp_${api} Halide::Runtime hldump::runtime)
endforeach ()
hldump_add_pytest(gpu gpu/test_gpu.py
                  ENVIRONMENT RAMP_OPENCL=$<TARGET_FILE:run_ramp_opencl> RAMP_CUDA=$<TARGET_FILE:run_ramp_cuda>)

add_library(stdio_runtime OBJECT ../runtime/hldump.cpp)
target_compile_definitions(stdio_runtime PRIVATE HLDUMP_PLATFORM_STDIO)
target_compile_options(stdio_runtime PRIVATE -O0)
target_include_directories(stdio_runtime PUBLIC ../runtime/include)
target_link_libraries(stdio_runtime PUBLIC Halide::Runtime hldump_compress_libraries Threads::Threads
                      INTERFACE $<TARGET_OBJECTS:hldump_compress_objects>)
add_dependencies(stdio_runtime hldump_compress_objects)
add_executable(write_buffer_stdio support/write_buffer.cpp)
target_link_libraries(write_buffer_stdio PRIVATE stdio_runtime)
set(stdio_writers ${writers} WRITE_BUFFER=$<TARGET_FILE:write_buffer_stdio>)
if (NOT HLDUMP_SANITIZE)
    hldump_add_pytest(formats_stdio interop/test_formats.py ENVIRONMENT ${stdio_writers})
    hldump_add_pytest(left_out link/test_left_out.py ENVIRONMENT ${builders})
endif ()
hldump_add_pytest(paths_stdio fault/test_stdio_paths.py ENVIRONMENT ${stdio_writers})
hldump_add_gtest(stdio_race_test SOURCES fault/stdio_race_test.cpp LIBRARIES stdio_runtime)

# These need gigabytes of toolchains, so they run only when asked for: ./run test cross, or ctest -C cross.
set(runtime_objects $<TARGET_OBJECTS:hldump_shim>:$<TARGET_OBJECTS:hldump_weak>)
hldump_add_pytest(cross cross CONFIGURATIONS cross LABELS cross
                  ENVIRONMENT ${builders} EXAMPLE_GENERATORS=$<TARGET_FILE:example_generators>
                              THERMAL_GENERATOR=$<TARGET_FILE:thermal_generator>
                              RUNTIME_OBJECTS=${runtime_objects} "PYTEST_ADDOPTS=--capture=no")

# The tests build these themselves, but lint needs their flags.
add_library(only_linted OBJECT EXCLUDE_FROM_ALL cross/layouts.cpp package/full_consumer/reading.cpp)
target_link_libraries(only_linted PRIVATE Halide::Runtime hldump::runtime $<TARGET_NAME_IF_EXISTS:hldump_gtest>)
