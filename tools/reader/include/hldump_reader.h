// Reads dumps, captures and reference files into Halide buffers. Link hldump::reader.
#ifndef HLDUMP_READER_H
#define HLDUMP_READER_H

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "HalideBuffer.h"

namespace hldump {

struct ReadOptions {
    // Which array to read, where the file holds several. "FILE:NAME" also names a stage.
    std::string stage;
    std::optional<int64_t> frame;
    std::string pipeline;
    // What a raw file holds: a type such as "float32" or "fixed16:3", and its extents in Halide's
    // order, one of which may be -1.
    std::string type;
    std::vector<int64_t> shape;
};

struct ReadResult {
    // A dense copy, with the true type and mins. Elements that were never computed are 0.
    Halide::Runtime::Buffer<> values;
    // Has the shape of `values`, or no data where every element was computed.
    Halide::Runtime::Buffer<bool> computed;
    std::vector<std::string> warnings;
};

// Reads one array. Throws std::runtime_error, whose text names the file and the cause.
ReadResult read(const std::string &path, const ReadOptions &options = {});

// Lists the arrays that match `options`, in pipeline order, as the options that read each one.
std::vector<ReadOptions> list(const std::string &path, const ReadOptions &options = {});

} // namespace hldump

#endif
