# The body of the programs that hldump_add_replay makes.
add_library(hldump_replay STATIC arguments.cpp captured_call.cpp recapture.cpp replay.cpp request.cpp)
add_library(hldump::replay ALIAS hldump_replay)
hldump_tool_target(hldump_replay)
target_include_directories(hldump_replay PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
target_link_libraries(hldump_replay PUBLIC Halide::Runtime PRIVATE hldump_writer $<BUILD_INTERFACE:CLI11::CLI11>)

# The one file with CLI11, which takes far longer to optimise than to run.
set_source_files_properties(request.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
