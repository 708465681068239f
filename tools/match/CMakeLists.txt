add_library(hldump_match STATIC align.cpp correspondence.cpp fingerprints.cpp pair_arguments.cpp pairing.cpp)
hldump_tool_target(hldump_match)
target_link_libraries(hldump_match PUBLIC hldump_compare hldump_recording)
