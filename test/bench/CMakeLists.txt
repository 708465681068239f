find_package(benchmark QUIET)
if (NOT benchmark_FOUND)
    message(STATUS "hldump: leaving out the benchmark, which needs Google Benchmark")
    return()
endif ()

set(pipelines "")
foreach (name camera corners layer)
    set(same FROM example_generators GENERATOR ${name} USE_RUNTIME camera.runtime PARAMS dumps=false)
    hldump_add_halide_library(${name}_plain ${same})
    hldump_add_halide_library(${name}_traced ${same} FEATURES trace_stores)
    list(APPEND pipelines ${name}_plain ${name}_instrumented ${name}_traced)
endforeach ()

add_executable(record_example EXCLUDE_FROM_ALL record_example.cpp)
target_link_libraries(record_example PRIVATE camera_instrumented corners_instrumented hldump::runtime)

add_library(halides_own SHARED EXCLUDE_FROM_ALL halides_own.cpp)
target_include_directories(halides_own PRIVATE ..)
target_link_libraries(halides_own PRIVATE camera.runtime)
target_link_options(halides_own PRIVATE LINKER:--exclude-libs,ALL)

add_library(tuned_pipelines STATIC EXCLUDE_FROM_ALL tuned_pipelines.cpp)
hldump_tune_halide_program(tuned_pipelines)
target_link_libraries(tuned_pipelines PRIVATE hldump::halide)

add_executable(hldump_bench EXCLUDE_FROM_ALL
               capture_contests.cpp compression_contests.cpp dump_contests.cpp main.cpp peers.cpp tables.cpp)
set_target_properties(hldump_bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(hldump_bench PRIVATE -O2)
target_compile_definitions(hldump_bench PRIVATE PYTHON="${Python3_EXECUTABLE}"
                           PYTHON_PEERS="${CMAKE_CURRENT_SOURCE_DIR}/python_peers.py")
target_link_libraries(hldump_bench PRIVATE ${pipelines} tuned_pipelines halides_own hldump::compress benchmark::benchmark
                      Halide::Tools TIFF::TIFF PkgConfig::matio)
