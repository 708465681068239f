#include "reader/dump.h"

#include <filesystem>

#include "core/error.h"
#include "reader/format/formats.h"

namespace hldump::tool {
namespace {

// Where the path of "FILE:NAME" ends: as late as gives one that exists.
size_t end_of_path(const std::string &text) {
    for (size_t end = text.size(); end != 0 && end != std::string::npos; end = text.rfind(':', end - 1)) {
        std::error_code unused;
        if (text.substr(0, end) == "-" || std::filesystem::exists(text.substr(0, end), unused)) {
            return end;
        }
    }
    return text.size();
}

} // namespace

Dump open_dump(const std::string &path, const RawLayout &raw) {
    const size_t end = end_of_path(path);
    const std::string file = path.substr(0, end);
    if (raw.shape && raw.type.empty()) {
        fail("--shape needs --type");
    }
    Dump dump = with_context(file, [&] {
        std::error_code unused;
        return file != "-" && std::filesystem::is_directory(file, unused) ? read_directory(file, raw)
                                                                          : read_dump(map_file(file), file, raw);
    });
    dump.path = file;
    dump.named_stage = path.substr(std::min(end + 1, path.size()));
    for (std::string &warning : dump.warnings) {
        warning.insert(0, file + ": ");
    }
    // Values are decoded later, where nobody knows which file they are from.
    for (Frame &frame : dump.frames) {
        for (Stage &stage : frame.stages) {
            const std::string context = dump.is_lone_array() ? file : fmt::format("{}:{}", file, stage.name);
            stage.record = [context, record = std::move(stage.record)](size_t index) {
                return with_context(context, [&] { return record(index); });
            };
        }
    }
    return dump;
}

} // namespace hldump::tool
