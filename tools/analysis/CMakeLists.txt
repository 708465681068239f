add_library(hldump_analysis STATIC
            align.cpp block_sums.cpp check.cpp check_definitions.cpp compare.cpp compare_stages.cpp diff.cpp explain.cpp
            explain_culprit.cpp histogram.cpp
            non_finite.cpp overlap.cpp packing.cpp pairing.cpp psnr.cpp recording.cpp
            recomputed.cpp redundancy.cpp source_lines.cpp
            stats.cpp table.cpp verdict.cpp)
hldump_tool_target(hldump_analysis)
target_link_libraries(hldump_analysis PUBLIC hldump_interpreter hldump_reader)
hldump_tool_kernels(block_sums.cpp compare.cpp histogram.cpp)
