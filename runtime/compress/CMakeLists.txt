add_library(hldump_compress_libraries INTERFACE)
target_link_libraries(hldump_compress_libraries INTERFACE ZLIB::ZLIB)

add_library(hldump_compress_objects OBJECT EXCLUDE_FROM_ALL compress.cpp)
target_include_directories(hldump_compress_objects PRIVATE "${PROJECT_SOURCE_DIR}/runtime/include")
target_link_libraries(hldump_compress_objects PRIVATE hldump_compress_libraries)
set_target_properties(hldump_compress_objects PROPERTIES CXX_VISIBILITY_PRESET default)

# An archive would lose to the runtime's weak definition, so the object goes on the link line.
add_library(hldump_compress INTERFACE)
add_library(hldump::compress ALIAS hldump_compress)
target_link_libraries(hldump_compress INTERFACE $<BUILD_INTERFACE:$<TARGET_OBJECTS:hldump_compress_objects>>
                      $<INSTALL_INTERFACE:$<TARGET_OBJECTS:hldump_compress_installed>> hldump_runtime
                      hldump_compress_libraries)
add_dependencies(hldump_compress hldump_compress_objects)

option(HLDUMP_ISAL "Use ISA-L for level 1 where it is found" ON)
find_library(ISAL_LIBRARY isal)
find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h)
if (HLDUMP_ISAL AND ISAL_LIBRARY AND ISAL_INCLUDE_DIR)
    target_compile_definitions(hldump_compress_objects PRIVATE HLDUMP_HAVE_ISAL)
    target_include_directories(hldump_compress_objects SYSTEM PRIVATE "${ISAL_INCLUDE_DIR}")
    target_link_libraries(hldump_compress_libraries INTERFACE "${ISAL_LIBRARY}")
endif ()
