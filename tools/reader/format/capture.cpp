// Indexes a capture, as docs/capture-format.md lays it out.
#include <algorithm>
#include <map>

#include "core/text.h"
#include "reader/format/capture_frame.h"
#include "reader/format/formats.h"
#include "reader/format/json_fields.h"
#include "reader/format/tar.h"

namespace hldump::tool {
namespace {

class CaptureIndexer {
public:
    explicit CaptureIndexer(Bytes file) : file_(std::move(file)) {
    }

    // Returns false at the start of another capture, whose frames must not be mixed with these.
    bool add_member(std::string_view path, uint64_t offset, uint64_t size) {
        path.remove_prefix(starts_with(path, "./") ? 2 : 0);
        const Bytes content = file_.slice(offset, size, "a member");
        const std::vector<std::string_view> parts = split(path, '/');
        const std::optional<int64_t> number =
            parts.size() == 3 || parts.size() == 4 ? parse_integer(parts[1]) : std::nullopt;
        FrameIndex *index = number ? &frame_index(parts[0], *number) : nullptr;
        const auto place = [&] { return fmt::format("{} at offset {}", path, grouped(offset - tar_block_size)); };
        if (index != nullptr ? index->begun && parts[2] == "@begin.json" : announced_ && path == "@capture.json") {
            dump_.gaps.push_back({GapKind::unread, "reading stopped at a second " + place(),
                                  "if captures were joined, give each by itself"});
            return false;
        }
        if (path == "@capture.json") {
            with_context(std::string(path), [&] { announce(content); });
            return true;
        }
        try {
            if (index != nullptr) {
                index->add_member(path, {parts.begin() + 2, parts.end()}, content);
            } else {
                add_top_member(parts, content);
            }
        } catch (const Error &error) {
            (index != nullptr ? index->frame.gaps : dump_.gaps)
                .push_back({GapKind::damaged, place() + " is damaged", error.what()});
        }
        const auto is_reserved = [](std::string_view part) { return starts_with(part, "@"); };
        if (ends_with(path, ".npy") && (index == nullptr || parts.size() != 4) &&
            std::none_of(parts.begin(), parts.end(), is_reserved)) {
            dump_.gaps.push_back({GapKind::unread, place() + " was not read", "it is not named as a record is"});
        }
        return true;
    }

    Dump finish(const std::vector<Gap> &tar_gaps) {
        if (!announced_ && frames_.empty()) {
            fail("this tar is not a capture{}; unpack it and name the directory",
                 tar_gaps.empty() ? "" : ", or " + tar_gaps[0].text());
        }
        dump_.gaps.insert(dump_.gaps.end(), tar_gaps.begin(), tar_gaps.end());
        for (FrameIndex &index : frames_) {
            Frame &frame = index.frame;
            frame.number = replayed_frame_.value_or(frame.number);
            // Without the JSON members, only the tar's own end tells that nothing is missing.
            frame.finished = frame.finished || (!announced_ && !index.begun && tar_gaps.empty());
            if (announced_ && !index.begun) {
                frame.gaps.push_back({GapKind::unread, frame_text(frame) + " lacks its @begin.json"});
            }
            if (const auto algorithm = algorithms_.find(index.algorithm_id); algorithm != algorithms_.end()) {
                frame.algorithm = algorithm->second;
            } else if (!index.algorithm_id.empty()) {
                frame.gaps.push_back({GapKind::unread, fmt::format("{} lacks its algorithm, {}", frame_text(frame),
                                                                   index.algorithm_id)});
            }
            dump_.frames.push_back(index.finish(file_));
        }
        // The first finding is the one blamed, and an instrumented record is the better evidence.
        std::stable_partition(dump_.frames.begin(), dump_.frames.end(),
                              [](const Frame &frame) { return !frame.whole_allocations; });
        dump_.replayed = replayed_frame_ && !dump_.frames.empty();
        dump_.format = "capture";
        return std::move(dump_);
    }

private:
    void announce(const Bytes &content) {
        announced_ = true;
        if (const int64_t version = integer_field(parse_json(content.text()), "version"); version != 1) {
            fail("this capture has version {}; read it with a newer hldump", version);
        }
    }

    void add_top_member(const std::vector<std::string_view> &parts, const Bytes &content) {
        if (parts[0] == "@limit.json") {
            dump_.gaps.push_back({GapKind::unfinished, "the capture stops early",
                                  fmt::format("it reached its limit of {}; raise HLDUMP_LIMIT, or capture less",
                                              counted(integer_field(parse_json(content.text()), "limit"), "byte"))});
        } else if (parts[0] == "@gaps.json") {
            const Json fields = parse_json(content.text());
            for (const Json &gap : child_field(fields, "gaps", Json::value_t::array)) {
                dump_.gaps.push_back({GapKind::unfinished, string_field(gap, "what"), string_field(gap, "why")});
            }
        } else if (parts[0] == "@replay.json") {
            replayed_frame_ = integer_field(parse_json(content.text()), "frame");
        } else if (parts[0] == "@algorithms" && parts.size() == 2) {
            const std::string id = stem_of(parts[1]);
            algorithms_[id] = std::make_shared<AlgorithmText>(id, [content] { return content.text(); });
        }
    }

    FrameIndex &frame_index(std::string_view pipeline, int64_t number) {
        const auto [place, added] = frame_by_name_.try_emplace({std::string(pipeline), number}, frames_.size());
        return added ? frames_.emplace_back(unescape_name(pipeline), number) : frames_[place->second];
    }

    Bytes file_;
    Dump dump_;
    bool announced_ = false;
    std::optional<int64_t> replayed_frame_;
    std::vector<FrameIndex> frames_;
    std::map<std::pair<std::string, int64_t>, size_t> frame_by_name_;
    std::map<std::string, std::shared_ptr<const AlgorithmText>> algorithms_;
};

} // namespace

Dump read_capture(const Bytes &bytes) {
    CaptureIndexer indexer(bytes);
    return indexer.finish(walk_tar(bytes, [&](std::string_view name, uint64_t offset, uint64_t size) {
        return indexer.add_member(name, offset, size);
    }));
}

} // namespace hldump::tool
