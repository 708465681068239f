add_library(hldump_writer STATIC convert.cpp hdf5.cpp json.cpp npz.cpp output.cpp safetensors.cpp write.cpp)
hldump_tool_target(hldump_writer)
target_link_libraries(hldump_writer PUBLIC hldump_reader hldump::compress
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::hldump_hdf5
                      PkgConfig::hldump_libzip)
