# Without sanitizers, whose shadow memory would go into the core file.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-O0;-g" LINK_OPTIONS "")
add_executable(gdb_buffers buffers.cpp)
target_link_libraries(gdb_buffers PRIVATE Halide::Runtime)
hldump_add_pytest(gdb test_gdb.py ENVIRONMENT HLDUMP=$<TARGET_FILE:hldump_cli> GDB_BUFFERS=$<TARGET_FILE:gdb_buffers>)
