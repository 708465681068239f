# The captured pipeline as a value. It reads no files and knows no Halide compiler.
add_library(hldump_ir STATIC algorithm.cpp as_written.cpp expand.cpp float_errors.cpp folding.cpp gpu_errors.cpp
            infer_traits.cpp integer_math.cpp operations.cpp parse.cpp print.cpp print_schedule.cpp schedule.cpp)
hldump_tool_target(hldump_ir)
target_link_libraries(hldump_ir PUBLIC hldump_core PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
