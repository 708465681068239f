file(GLOB page_sources CONFIGURE_DEPENDS page/*.css page/*.html page/*.js)
add_custom_command(OUTPUT page_text.cpp
                   COMMAND "${CMAKE_COMMAND}" "-DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/page" -DOUTPUT=page_text.cpp
                           -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
                   DEPENDS embed.cmake ${page_sources} VERBATIM)
set_source_files_properties(page_text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(hldump_report STATIC axes.cpp budget.cpp contents.cpp markup.cpp outlines.cpp page_text.cpp picture.cpp
            report.cpp section.cpp sheet.cpp)
hldump_tool_target(hldump_report)
target_link_libraries(hldump_report PUBLIC hldump_analysis PRIVATE hldump_writer nlohmann_json::nlohmann_json PNG::PNG)
hldump_tool_kernels(sheet.cpp)
