file(GLOB page_sources CONFIGURE_DEPENDS page/*.css page/*.html page/*.js)
add_custom_command(OUTPUT page_text.cpp
                   COMMAND "${CMAKE_COMMAND}" "-DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/page" "-DDAGRE=${HLDUMP_DAGRE}"
                           -DOUTPUT=page_text.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
                   DEPENDS embed.cmake ${page_sources} "${HLDUMP_DAGRE}" VERBATIM)
set_source_files_properties(page_text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(hldump_viewer STATIC axes.cpp budget.cpp choice.cpp contents.cpp graph.cpp judgement.cpp listing.cpp loaded.cpp
            outlines.cpp packing.cpp page_text.cpp parcel.cpp picture.cpp report.cpp section.cpp sheet.cpp site.cpp
            subject.cpp trace.cpp)
hldump_tool_target(hldump_viewer)
target_link_libraries(hldump_viewer PUBLIC hldump_present
                      PRIVATE hldump_writer nlohmann_json::nlohmann_json PNG::PNG ZLIB::ZLIB)
hldump_tool_kernels(packing.cpp sheet.cpp)
