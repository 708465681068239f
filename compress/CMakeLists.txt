add_library(hldump_compress_objects OBJECT compress.cpp)
target_include_directories(hldump_compress_objects PRIVATE "${PROJECT_SOURCE_DIR}/runtime/include")

# An archive would lose to the runtime's weak definition, so the object goes on the link line.
add_library(hldump_compress INTERFACE)
add_library(hldump::compress ALIAS hldump_compress)
target_link_libraries(hldump_compress INTERFACE $<TARGET_OBJECTS:hldump_compress_objects> hldump_runtime ZLIB::ZLIB)
add_dependencies(hldump_compress hldump_compress_objects)
target_link_libraries(hldump_compress_objects PRIVATE ZLIB::ZLIB)

option(HLDUMP_ISAL "Use ISA-L for level 1 where it is found" ON)
find_library(ISAL_LIBRARY isal)
find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h)
if (HLDUMP_ISAL AND ISAL_LIBRARY AND ISAL_INCLUDE_DIR)
    target_compile_definitions(hldump_compress_objects PRIVATE HLDUMP_HAVE_ISAL)
    target_include_directories(hldump_compress_objects SYSTEM PRIVATE "${ISAL_INCLUDE_DIR}")
    target_link_libraries(hldump_compress INTERFACE "${ISAL_LIBRARY}")
endif ()
