if (CMAKE_SYSTEM_NAME STREQUAL "Generic")
    set(platform none)
elseif (UNIX)
    set(platform posix)
else ()
    set(platform stdio)
endif ()
set(HLDUMP_PLATFORM ${platform} CACHE STRING "The runtime's platform hooks: posix, stdio or none")
if (NOT HLDUMP_PLATFORM MATCHES "^(posix|stdio|none)$")
    message(FATAL_ERROR "HLDUMP_PLATFORM is '${HLDUMP_PLATFORM}'; expected posix, stdio or none")
endif ()
string(TOUPPER "${HLDUMP_PLATFORM}" platform)

set(HLDUMP_HALIDE_MAJOR "" CACHE STRING "The major version of the Halide to serve, if not the one found")
if (NOT HLDUMP_HALIDE_MAJOR AND Halide_VERSION_MAJOR)
    set(HLDUMP_HALIDE_MAJOR ${Halide_VERSION_MAJOR})
endif ()

# The bare object, in which everything is weak, and the shim that makes it win.
add_library(hldump_weak OBJECT hldump.cpp)
add_library(hldump_shim OBJECT strong_shim.cpp)
foreach (target hldump_weak hldump_shim)
    target_compile_definitions(${target} PRIVATE HLDUMP_PLATFORM_${platform}
                               $<$<BOOL:${HLDUMP_HALIDE_MAJOR}>:HLDUMP_HALIDE_MAJOR=${HLDUMP_HALIDE_MAJOR}>)
    # A debug build of the user's program should still dump at full speed, within the stack limit.
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:MinSizeRel>>:-O2>)
endforeach ()

# Objects named this way reach the link line even through a static library.
add_library(hldump_runtime INTERFACE)
add_library(hldump::runtime ALIAS hldump_runtime)
target_include_directories(hldump_runtime INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(hldump_runtime INTERFACE $<TARGET_OBJECTS:hldump_shim> $<TARGET_OBJECTS:hldump_weak>)
add_dependencies(hldump_runtime hldump_shim hldump_weak)
