// Indexes a capture, as docs/capture-format.md lays it out. Records stay in the file until a stage
// is loaded.
#include <algorithm>
#include <map>
#include <utility>

#include "core/text.h"
#include "reader/format/formats.h"
#include "reader/format/json_fields.h"
#include "reader/format/tar.h"

namespace hldump::tool {
namespace {

struct RecordTable {
    std::vector<std::pair<uint64_t, uint64_t>> places; // offset and size
    std::vector<int32_t> mins;                         // `rank` of them a record
    Type stored_type = Type::u8;
};

struct FrameIndex {
    Frame frame;
    bool begun = false;
    std::map<std::string, size_t, std::less<>> stage_by_escaped_name;
    std::vector<RecordTable> tables; // one a stage
};

class CaptureIndexer {
public:
    explicit CaptureIndexer(Bytes file) : file_(std::move(file)) {
    }

    void add_member(std::string_view path, uint64_t offset, uint64_t size) {
        path.remove_prefix(starts_with(path, "./") ? 2 : 0);
        const Bytes content = {file_.data + offset, size, nullptr};
        const std::vector<std::string_view> parts = split(path, '/');
        const std::optional<int64_t> number = parts.size() >= 3 ? parse_integer(parts[1]) : std::nullopt;
        if (parts.size() == 1) {
            add_top_member(path, content);
        } else if (number && parts.size() == 3) {
            add_frame_member(frame_index(parts[0], *number), parts[2], content);
        } else if (number && parts.size() == 4 && parts[2] == "@arguments") {
            add_argument(frame_index(parts[0], *number).frame, parts[3], file_.slice(offset, size, "an argument"));
        } else if (number && parts.size() == 4 && parts[3] == "@type.json") {
            FrameIndex &index = frame_index(parts[0], *number);
            Stage &stage = index.frame.stages[stage_index(index, parts[2])];
            stage.type = stage.has_values() ? stage.type : type_named(string_field(parse_json(content.text()), "type"));
        } else if (number && parts.size() == 4 && ends_with(parts[3], ".npy") && !starts_with(parts[2], "@")) {
            add_record(frame_index(parts[0], *number), parts[2], parts[3], content);
        }
    }

    Dump finish(const TarEnd &end) {
        if (!announced_ && frames_.empty()) {
            fail("this tar is not a capture{}; unpack it and name the directory",
                 end.damage.empty() ? "" : ", or " + end.damage);
        }
        std::vector<std::string> unfinished;
        for (FrameIndex &index : frames_) {
            index.frame.number = replayed_frame_.value_or(index.frame.number);
            // Without the JSON members, only the tar's own end tells that nothing is missing.
            index.frame.finished = index.frame.finished || (!announced_ && !index.begun && end.closed);
            if (!index.frame.finished) {
                unfinished.push_back(frame_text(index.frame));
            }
            dump_.frames.push_back(finish_frame(index));
        }
        // The first finding is the one blamed, and an instrumented record is the better evidence.
        std::stable_partition(dump_.frames.begin(), dump_.frames.end(),
                              [](const Frame &frame) { return !frame.whole_allocations; });
        dump_.replayed = replayed_frame_ && !dump_.frames.empty();
        if (!end.damage.empty()) {
            dump_.cut = true;
            dump_.warnings.push_back(
                fmt::format("the capture is cut short or damaged: {}; reading what comes before", end.damage));
        } else if (!end.closed && !dump_.cut) {
            dump_.warnings.emplace_back(
                "the capture is cut short, or its program has not exited normally; reading what it has");
        }
        if (!unfinished.empty()) {
            dump_.warnings.push_back(
                fmt::format("{} is unfinished{}", unfinished[0],
                            unfinished.size() == 1 ? "" : fmt::format(", as are {} more", unfinished.size() - 1)));
        }
        dump_.format = "capture";
        return std::move(dump_);
    }

private:
    void add_top_member(std::string_view name, const Bytes &content) {
        if (name == "@capture.json") {
            announced_ = true;
            if (const int64_t version = integer_field(parse_json(content.text()), "version"); version != 1) {
                fail("this capture has version {}; read it with a newer hldump", version);
            }
        } else if (name == "@limit.json") {
            dump_.cut = true;
            dump_.warnings.push_back(
                fmt::format("the capture stopped at its limit of {}; raise HLDUMP_LIMIT, or capture less",
                            counted(integer_field(parse_json(content.text()), "limit"), "byte")));
        } else if (name == "@replay.json") {
            replayed_frame_ = integer_field(parse_json(content.text()), "frame");
        }
    }

    FrameIndex &frame_index(std::string_view pipeline, int64_t number) {
        const auto [place, added] = frame_by_name_.try_emplace({std::string(pipeline), number}, frames_.size());
        if (added) {
            Frame &frame = frames_.emplace_back().frame;
            frame.pipeline = unescape_name(pipeline);
            frame.number = number;
            frame.finished = false;
        }
        return frames_[place->second];
    }

    static size_t stage_index(FrameIndex &index, std::string_view escaped) {
        auto place = index.stage_by_escaped_name.find(escaped);
        if (place == index.stage_by_escaped_name.end()) {
            // Another writer may have escaped the name in another way.
            const std::string name = unescape_name(escaped);
            place = index.stage_by_escaped_name.try_emplace(escape_name(name), index.tables.size()).first;
            if (place->second == index.tables.size()) {
                index.frame.stages.push_back(absent_stage(name, ""));
                index.tables.emplace_back();
            }
        }
        return place->second;
    }

    static void add_frame_member(FrameIndex &index, std::string_view name, const Bytes &content) {
        Frame &frame = index.frame;
        if (name == "@end.json") {
            frame.finished = true;
            frame.result = integer_field(parse_json(content.text()), "result");
        } else if (name == "@begin.json") {
            const Json begin = parse_json(content.text());
            index.begun = true;
            frame.target = string_field(begin, "target");
            frame.whole_allocations = bool_field(begin, "whole_allocations");
            for (const Json &entry : child_field(begin, "stages", Json::value_t::array)) {
                Stage &stage = frame.stages[stage_index(index, escape_name(string_field(entry, "name")))];
                stage.type = stage.has_values() ? stage.type : type_named(string_field(entry, "type"));
                stage.output = bool_field(entry, "output");
                stage.undef = bool_field(entry, "undef");
                stage.absence =
                    bool_field(entry, "filtered") ? "left out by HLDUMP_FILTER" : string_field(entry, "not_captured");
            }
        }
    }

    static void add_argument(Frame &frame, std::string_view member, const Bytes &content) {
        const std::string name = unescape_name(member.substr(0, member.rfind('.')));
        auto argument = std::find_if(frame.arguments.begin(), frame.arguments.end(),
                                     [&](const Argument &known) { return known.name == name; });
        if (argument == frame.arguments.end()) {
            argument = frame.arguments.emplace(argument);
            argument->name = name;
        }
        if (ends_with(member, ".npy")) {
            argument->read = [content] { return NpyHeader::parse(content).array(content); };
        } else if (ends_with(member, ".json")) {
            const Json fields = parse_json(content.text());
            argument->kind = string_field(fields, "kind");
            argument->type = type_named(string_field(fields, "type"));
            argument->region = moved_to(box_with_extents(integers_field(fields, "extent").value_or(Coord())),
                                        integers_field(fields, "min").value_or(Coord()));
            argument->strides = integers_field(fields, "stride").value_or(Coord());
            const auto too_long = [](int64_t stride) { return stride < INT32_MIN || stride > INT32_MAX; };
            if (argument->strides.size() != argument->region.size() ||
                std::any_of(argument->strides.begin(), argument->strides.end(), too_long)) {
                fail("an argument needs one 32-bit stride for each dimension");
            }
        }
    }

    void add_record(FrameIndex &index, std::string_view escaped_stage, std::string_view member,
                    const Bytes &content) const {
        const size_t at = member.find('@');
        const std::optional<Coord> mins =
            at == std::string_view::npos ? std::nullopt : parse_integers(member.substr(at + 1, member.size() - at - 5));
        if (!mins) {
            fail("a record's name must be <n>@<mins>.npy");
        }
        const NpyHeader header = NpyHeader::parse(content);
        content.require(0, header.file_size(), "the record");
        const Box box = moved_to(header.box, *mins);
        if (count_of(box) == 0) {
            return;
        }
        size_t position = stage_index(index, escaped_stage);
        // Two Funcs may dump to one path.
        if (const Stage &named = index.frame.stages[position];
            named.has_values() &&
            (header.type != index.tables[position].stored_type || box.size() != named.region.size())) {
            position = stage_index(
                index, escape_name(fmt::format("{} ({}, rank {})", named.name, name_of(header.type), box.size())));
        }
        Stage &stage = index.frame.stages[position];
        RecordTable &table = index.tables[position];
        if (!stage.has_values()) {
            table.stored_type = header.type;
            stage.region = box;
        } else if (header.type != table.stored_type || box.size() != stage.region.size()) {
            fail("this record is {} of rank {}, but the stage's first is {} of rank {}; give each Func a name of its "
                 "own",
                 name_of(header.type), box.size(), name_of(table.stored_type), stage.region.size());
        }
        stage.region = bounding_box(std::move(stage.region), box);
        stage.record_count++;
        stage.recorded += count_of(box);
        table.places.emplace_back(content.data - file_.data, content.size);
        table.mins.insert(table.mins.end(), mins->begin(), mins->end());
    }

    Frame finish_frame(FrameIndex &index) const {
        for (size_t i = 0; i < index.tables.size(); i++) {
            Stage &stage = index.frame.stages[i];
            if (!stage.has_values()) {
                if (stage.absence.empty()) {
                    stage.absence =
                        index.frame.finished && index.frame.result == 0 ? "skipped by the pipeline" : "not reached";
                }
                continue;
            }
            const auto table = std::make_shared<RecordTable>(std::move(index.tables[i]));
            const std::optional<Type> true_type = std::exchange(stage.type, table->stored_type);
            stage.absence.clear();
            stage.has_mins = true;
            stage.record = [file = file_, table, rank = stage.region.size()](size_t record) {
                const Bytes content = file.slice(table->places[record].first, table->places[record].second, "a record");
                Array array = NpyHeader::parse(content).array(content);
                for (size_t d = 0; d < rank; d++) {
                    array.box[d].min = table->mins[record * rank + d];
                }
                return array;
            };
            set_true_type(stage, true_type.value_or(table->stored_type));
        }
        return std::move(index.frame);
    }

    Bytes file_;
    Dump dump_;
    bool announced_ = false;
    std::optional<int64_t> replayed_frame_;
    std::vector<FrameIndex> frames_;
    std::map<std::pair<std::string, int64_t>, size_t> frame_by_name_;
};

} // namespace

Dump read_capture(const Bytes &bytes) {
    CaptureIndexer indexer(bytes);
    return indexer.finish(walk_tar(bytes, [&](std::string_view name, uint64_t offset, uint64_t size) {
        try {
            indexer.add_member(name, offset, size);
        } catch (const Error &error) {
            fail("{}: {}", name, error.what());
        }
    }));
}

} // namespace hldump::tool
