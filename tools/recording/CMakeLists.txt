add_library(hldump_recording STATIC recomputed.cpp recording.cpp redundancy.cpp source_lines.cpp)
hldump_tool_target(hldump_recording)
target_link_libraries(hldump_recording PUBLIC hldump_eval hldump_reader)
