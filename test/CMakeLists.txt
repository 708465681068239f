# hldump_add_gtest(<name> SOURCES <file>... [LIBRARIES <target>...] [LABELS <label>...])
# One ctest entry for the whole program. Its sources compile as one unit, since the test
# frameworks' headers cost more than the tests do.
function(hldump_add_gtest name)
    cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
    add_executable(${name} ${ARG_SOURCES})
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(${name} PRIVATE -O0)
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/test")
    target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock_main)
    add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 600)
endfunction()

# hldump_add_pytest(<name> <file or folder> [ENVIRONMENT <NAME=value>...] [LABELS <label>...]
#                   [CONFIGURATIONS <ctest -C name>...])
function(hldump_add_pytest name path)
    cmake_parse_arguments(ARG "" "" "ENVIRONMENT;LABELS;CONFIGURATIONS" ${ARGN})
    add_test(NAME ${name} COMMAND "${Python3_EXECUTABLE}" -B -m pytest "${CMAKE_CURRENT_SOURCE_DIR}/${path}"
             CONFIGURATIONS ${ARG_CONFIGURATIONS})
    list(APPEND ARG_ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/test/support HOST_TARGET=${hldump_host_target})
    set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 600 ENVIRONMENT "${ARG_ENVIRONMENT}")
endfunction()

find_package(Threads REQUIRED)
add_library(test_support INTERFACE)
target_link_libraries(test_support INTERFACE Halide::Runtime Threads::Threads hldump::compress)

# For scripts: a program that dumps through hldump, and the same through Halide's own runtime.
add_executable(write_buffer support/write_buffer.cpp)
target_link_libraries(write_buffer PRIVATE test_support)
add_executable(write_buffer_halide support/write_buffer.cpp)
target_compile_definitions(write_buffer_halide PRIVATE WITHOUT_HLDUMP)
target_link_libraries(write_buffer_halide PRIVATE camera.runtime)
set(writers WRITE_BUFFER=$<TARGET_FILE:write_buffer> WRITE_BUFFER_HALIDE=$<TARGET_FILE:write_buffer_halide>)

hldump_add_gtest(runtime_test
                 SOURCES unit/api_test.cpp unit/walker_test.cpp fault/sink_test.cpp fault/system_call_test.cpp
                         interop/readers_test.cpp
                 LIBRARIES test_support rapidcheck TIFF::TIFF PkgConfig::matio Halide::Tools)
set_tests_properties(runtime_test PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=1500")
foreach (call close fallocate64 linkat openat64 pwrite64 renameat write writev)
    target_link_options(runtime_test PRIVATE LINKER:--wrap=${call})
endforeach ()

# The walker again, as it is on a machine without vectors and on one without AVX2.
add_library(walker_cases OBJECT unit/walker_test.cpp ../compress/compress.cpp)
target_compile_options(walker_cases PRIVATE -O0)
target_include_directories(walker_cases PUBLIC . ../runtime/include)
target_link_libraries(walker_cases PUBLIC Halide::Runtime rapidcheck ZLIB::ZLIB GTest::gmock)
foreach (kernels VECTOR AVX2)
    string(TOLOWER no_${kernels}_kernels_test name)
    hldump_add_gtest(${name} SOURCES ../runtime/hldump.cpp LIBRARIES walker_cases)
    target_compile_definitions(${name} PRIVATE HLDUMP_${kernels}_KERNELS=0)
    set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=2 max_success=300")
endforeach ()

hldump_add_gtest(thread_test SOURCES unit/thread_test.cpp LIBRARIES test_support LABELS threads)
hldump_add_gtest(examples_test SOURCES pipeline/examples_test.cpp
                 LIBRARIES camera corners layer test_support TIFF::TIFF PkgConfig::matio)
add_library(camera_driver OBJECT pipeline/camera_driver.cpp)
target_link_libraries(camera_driver PUBLIC camera)
add_executable(camera_with_hldump)
target_link_libraries(camera_with_hldump PRIVATE camera_driver hldump::runtime)
add_executable(camera_with_halide)
target_link_libraries(camera_with_halide PRIVATE camera_driver)
hldump_add_pytest(camera_dumps pipeline/test_camera.py
                  ENVIRONMENT CAMERA=$<TARGET_FILE:camera_with_hldump> CAMERA_HALIDE=$<TARGET_FILE:camera_with_halide>)
hldump_add_pytest(formats interop/test_formats.py ENVIRONMENT ${writers})
hldump_add_pytest(paths fault/test_paths.py ENVIRONMENT ${writers})

include(Ports.cmake)

# Sanitizers bring their own allocator, stack use and symbols.
if (NOT HLDUMP_SANITIZE)
    hldump_add_gtest(footprint_test SOURCES link/footprint_test.cpp LIBRARIES test_support)
    hldump_add_pytest(object link/test_object.py ENVIRONMENT CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER})
endif ()

add_subdirectory(capture)

if (HLDUMP_TOOLS)
    add_subdirectory(gdb)
    add_subdirectory(report)
    add_subdirectory(tool)
    # The fuzzer brings its own sanitizers.
    if (NOT HLDUMP_SANITIZE)
        add_subdirectory(fuzz)
    endif ()
endif ()
if (NOT HLDUMP_SANITIZE)
    add_subdirectory(bench)
endif ()
