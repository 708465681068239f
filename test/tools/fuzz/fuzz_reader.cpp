// A libFuzzer target for the parser that FUZZ_PARSER names. Any outcome but a refusal or values that
// can all be read is a bug.

#include <algorithm>
#include <cstdlib>
#include <map>

#include "core/error.h"
#include "core/storage.h"
#include "core/text.h"
#include "reader/format/formats.h"
#include "reader/format/tar.h"
#include "reader/select.h"

namespace {

using namespace hldump::tool;

using Parser = std::function<std::vector<Frame>(const File &)>;

Parser parser_for(void (*read)(const File &, Found &)) {
    return [read](const File &file) {
        Found found;
        read(file, found);
        return frames_of(found.stages);
    };
}

// No mutation would get past the checksums.
std::vector<Frame> parse_capture(const File &file) {
    const auto copy = std::make_shared<std::vector<uint8_t>>(file.bytes.data, file.bytes.data + file.bytes.size);
    for (size_t offset = 0; offset + tar_block_size <= copy->size(); offset += tar_block_size) {
        if (file.bytes.text().substr(offset + 257, 5) == "ustar") {
            seal_tar_header(copy->data() + offset);
        }
    }
    return read_capture({copy->data(), copy->size(), copy}).frames;
}

// The input is a type, a shape and a name, on a line each.
std::vector<Frame> parse_raw(const File &file) {
    std::vector<std::string_view> lines = split(file.bytes.text(), '\n');
    lines.resize(3);
    Found found;
    found.stem = unescape_name(lines[2]);
    if (!found.stem.empty() && unescape_name(escape_name(found.stem)) != found.stem) {
        std::abort();
    }
    read_raw(file, {std::string(lines[0]), parse_integers(lines[1])}, found);
    return frames_of(found.stages);
}

// As the tool reads a file: through gzip and the detection of its format.
std::vector<Frame> parse_anything(const File &file) {
    return read_dump(file, "input", {}).frames;
}

void read_everything(const Stage &stage) {
    printable(base_name(stage.name));
    for (const Piece &piece : stage.has_values() ? pieces_of(stage) : std::vector<Piece>()) {
        const Array array = load(stage, piece).array;
        if (array.box != piece.box || array.type != stage.type) {
            std::abort();
        }
        dense_copy(array);
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const std::map<std::string, Parser> parsers = {{"npy", parser_for(read_npy)},
                                                          {"tmp", parser_for(read_tmp)},
                                                          {"tiff", parser_for(read_tiff)},
                                                          {"mat", parser_for(read_mat)},
                                                          {"json", parser_for(read_json)},
                                                          {"safetensors", parser_for(read_safetensors)},
                                                          {"tar", parse_capture},
                                                          {"raw", parse_raw},
                                                          {"detect", parse_anything},
                                                          {"gzip", parse_anything},
                                                          {"npz", parse_anything},
                                                          {"h5", parse_anything},
                                                          {"netpbm", parser_for(read_netpbm)}};
    static const char *const name = std::getenv("FUZZ_PARSER");
    static const Parser &parse = parsers.at(name == nullptr ? "" : name);
    // The sanitizer and the limit on allocations see only the heap.
    heap_budget = UINT64_MAX;
    max_unwritten_size = 1 << 20;
    try {
        for (const Frame &frame : parse({{data, size, nullptr}, "", true, false})) {
            std::for_each(frame.stages.begin(), frame.stages.end(), read_everything);
            std::for_each(frame.inputs.begin(), frame.inputs.end(), read_everything);
        }
    } catch (const Error &error) {
        printable(error.what());
    }
    return 0;
}
