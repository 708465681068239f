add_library(hldump_reader STATIC
            bytes.cpp file.cpp frame_folders.cpp hldump_reader.cpp inflate.cpp lookup.cpp names.cpp open.cpp parts.cpp
            select.cpp stage.cpp stitch.cpp watch.cpp format/capture.cpp format/capture_frame.cpp format/directory.cpp
            format/formats.cpp format/image.cpp format/jpeg.cpp format/json.cpp format/json_fields.cpp format/mat.cpp
            format/netpbm.cpp format/npy.cpp format/npz.cpp format/png.cpp format/raw.cpp format/safetensors.cpp
            format/tar.cpp format/tmp.cpp format/hdf5/hdf5.cpp format/hdf5/hdf5_element.cpp
            format/hdf5/hdf5_handle.cpp format/tiff/codecs.cpp format/tiff/directory.cpp format/tiff/pages.cpp
            format/tiff/pixels.cpp format/tiff/tiff.cpp)
add_library(hldump::reader ALIAS hldump_reader)
hldump_tool_target(hldump_reader)
target_include_directories(hldump_reader PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
target_link_libraries(hldump_reader PUBLIC hldump_core
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> JPEG::JPEG PNG::PNG ZLIB::ZLIB
                      PkgConfig::hldump_hdf5 PkgConfig::hldump_liblzma PkgConfig::hldump_libzip PkgConfig::hldump_matio)
hldump_tool_kernels(format/tiff/codecs.cpp format/tiff/pixels.cpp)
