add_library(hldump_analysis STATIC
            align.cpp block_sums.cpp check.cpp check_accept.cpp check_definitions.cpp check_missing.cpp check_tally.cpp
            compare.cpp compare_stages.cpp diff.cpp explain.cpp explain_coverage.cpp explain_culprit.cpp
            explain_diff.cpp histogram.cpp non_finite.cpp overlap.cpp packing.cpp pairing.cpp psnr.cpp recording.cpp
            recomputed.cpp redundancy.cpp source_lines.cpp
            stats.cpp table.cpp verdict.cpp)
hldump_tool_target(hldump_analysis)
target_link_libraries(hldump_analysis PUBLIC hldump_interpreter hldump_reader)
hldump_tool_kernels(block_sums.cpp compare.cpp histogram.cpp)

# why and the cause of a difference are units of their own, which keeps each quick to compile.
get_target_property(sources hldump_analysis SOURCES)
set(cause cause.cpp cause_mismatch.cpp cause_rounding.cpp cause_substitutions.cpp correspondence.cpp
    definition_change.cpp explain_cause.cpp fingerprints.cpp first_undecided.cpp reordered.cpp stand_ins.cpp)
set(why check_point.cpp explain_why.cpp operands.cpp probe.cpp probe_updates.cpp why.cpp why_moment.cpp
    why_start.cpp why_step.cpp why_walk.cpp)
target_sources(hldump_analysis PRIVATE ${cause} ${why} why_json.cpp)
set_target_properties(hldump_analysis PROPERTIES UNITY_BUILD_MODE GROUP)
foreach (group sources cause why)
    set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach ()
target_link_libraries(hldump_analysis PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
