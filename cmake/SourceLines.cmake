# Defines hldump_source_lines: what hldump::halide needs in order to give file and line, or nothing.

if (TARGET hldump_source_lines)
    return()
endif ()
add_library(hldump_source_lines INTERFACE IMPORTED GLOBAL)
if (NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif ()

# GCC ships libbacktrace in its own folder, which Clang searches for libraries but not for headers.
find_library(HLDUMP_LIBBACKTRACE backtrace HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
if (HLDUMP_LIBBACKTRACE)
    cmake_path(GET HLDUMP_LIBBACKTRACE PARENT_PATH hldump_folder)
    find_file(HLDUMP_LIBBACKTRACE_HEADER backtrace.h HINTS "${hldump_folder}/include")
    unset(hldump_folder)
endif ()
if (HLDUMP_LIBBACKTRACE AND HLDUMP_LIBBACKTRACE_HEADER)
    set_target_properties(hldump_source_lines PROPERTIES
                          INTERFACE_COMPILE_DEFINITIONS "HLDUMP_LIBBACKTRACE_HEADER=\"${HLDUMP_LIBBACKTRACE_HEADER}\""
                          INTERFACE_LINK_LIBRARIES "${HLDUMP_LIBBACKTRACE};${CMAKE_DL_LIBS}")
else ()
    message(STATUS "hldump: captures will have no source lines, which need libbacktrace")
endif ()
