cmake_minimum_required(VERSION 3.22)
project(hldump VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Dumps, captures and compares the values inside Halide pipelines")

# AUTO builds a part where its dependencies are found; ON makes a missing one an error.
if (PROJECT_IS_TOP_LEVEL)
    set(default AUTO)
else ()
    set(default OFF)
endif ()
set(HLDUMP_TOOLS ${default} CACHE STRING "Build the hldump tool and its libraries: ON, OFF or AUTO")
set(HLDUMP_EXAMPLES ${default} CACHE STRING "Build the example pipelines: ON, OFF or AUTO")
set(HLDUMP_PYTHON ${default} CACHE STRING "Build the Python package: ON, OFF or AUTO")
set(HLDUMP_TESTS ${default} CACHE STRING "Build the tests: ON, OFF or AUTO")
option(HLDUMP_INSTALL "Add the install rules, and build the preload library" ${PROJECT_IS_TOP_LEVEL})
option(HLDUMP_WERROR "Treat compiler warnings as errors" OFF)
set(HLDUMP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

# By path, since a project that fetches this one may have modules of the same names.
include(cmake/BuildSettings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/AddRuntime.cmake)
include(cmake/Instrument.cmake)

add_subdirectory(runtime)

find_package(ZLIB QUIET)
if (ZLIB_FOUND)
    add_subdirectory(runtime/compress)
endif ()

if (TARGET Halide::Halide)
    add_subdirectory(generators)
endif ()

if (HLDUMP_TOOLS)
    add_subdirectory(tools)
endif ()

if (HLDUMP_EXAMPLES)
    add_subdirectory(generators/examples)
    add_subdirectory(generators/examples/firmware)
endif ()

if (HLDUMP_INSTALL)
    add_subdirectory(cmake/package)
endif ()

if (HLDUMP_TESTS)
    enable_testing()
    add_subdirectory(test)
endif ()
