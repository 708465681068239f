# A pipeline's algorithm, evaluated. It reads no files, prints nothing and knows no Halide compiler.
set(kernels choices.cpp conversions.cpp evaluator.cpp flushing.cpp integer_kernels.cpp integer_lane.cpp integer_math.cpp
    judge.cpp kernels.cpp lanes.cpp long_sums.cpp outcome.cpp places.cpp reads.cpp real_functions.cpp real_kernels.cpp
    records.cpp region.cpp updater.cpp variants.cpp)
add_library(hldump_interpreter STATIC
            accuse.cpp algorithm.cpp bounds.cpp crew.cpp describe.cpp doubts.cpp expand.cpp folding.cpp
            gpu_errors.cpp last_writes.cpp machine.cpp operations.cpp overflows.cpp parse.cpp plan.cpp recompute.cpp
            run.cpp study.cpp sweep.cpp tightness.cpp tile_outcomes.cpp verify.cpp ${kernels})
hldump_tool_target(hldump_interpreter)
target_link_libraries(hldump_interpreter PUBLIC hldump_core PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
hldump_tool_kernels(${kernels})
# Nothing reads errno, and setting it would keep sqrt from vectorizing. A fused multiply would round
# a nominal value in another way on each machine.
target_compile_options(hldump_interpreter PRIVATE -fno-math-errno -ffp-contract=off)
