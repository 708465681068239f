# Elements, boxes, arrays, storage, text, errors and progress. It knows no file format.
add_library(hldump_core STATIC
            array.cpp blocks.cpp box.cpp canvas.cpp cast.cpp descriptor.cpp element.cpp halide_buffer.cpp parallel.cpp
            storage.cpp text.cpp)
hldump_tool_target(hldump_core)
target_compile_features(hldump_core PUBLIC cxx_std_17)
target_link_libraries(hldump_core PUBLIC Halide::Runtime PRIVATE Threads::Threads)
hldump_tool_kernels(blocks.cpp element.cpp)
