# Only the header uses GoogleTest, so users bring their own.
add_library(hldump_gtest STATIC golden.cpp)
add_library(hldump::gtest ALIAS hldump_gtest)
hldump_tool_target(hldump_gtest)
target_include_directories(hldump_gtest PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
target_link_libraries(hldump_gtest PUBLIC hldump_reader PRIVATE hldump_present hldump_writer)
