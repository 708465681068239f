#include "reader/frame_folders.h"

#include <map>

#include <fmt/format.h>

#include "core/text.h"

namespace hldump::tool {
namespace {

constexpr std::string_view frame_prefix = "frame";

} // namespace

std::string name_in_frame_folder(const Frame &frame, const Stage &stage) {
    return fmt::format("{}/{}{}/{}", escape_name(frame.pipeline), frame_prefix, frame.number, escape_name(stage.name));
}

std::vector<Frame> frames_of(std::vector<Stage> stages) {
    std::map<std::pair<std::string, int64_t>, size_t> positions;
    std::vector<Frame> frames;
    for (const Stage &stage : stages) {
        const std::vector<std::string_view> parts = split(stage.name, '/');
        const std::optional<int64_t> number = parts.size() == 3 && starts_with(parts[1], frame_prefix)
                                                  ? parse_integer(parts[1].substr(frame_prefix.size()))
                                                  : std::nullopt;
        if (!number) {
            frames.assign(1, Frame());
            frames[0].stages = std::move(stages);
            return frames;
        }
        const std::pair key(unescape_name(parts[0]), *number);
        if (positions.try_emplace(key, frames.size()).second) {
            frames.emplace_back();
            std::tie(frames.back().pipeline, frames.back().number) = key;
        }
        frames[positions[key]].stages.emplace_back(stage).name = unescape_name(parts[2]);
    }
    frames.resize(std::max<size_t>(frames.size(), 1));
    return frames;
}

} // namespace hldump::tool
