// hldump convert: one array to a file, or many to a container or a directory.
#include <filesystem>
#include <set>

#include "cli/json_output.h"
#include "cli/options.h"
#include "core/cast.h"
#include "core/text.h"
#include "reader/frame_folders.h"
#include "report/picture.h"
#include "writer/write.h"

namespace hldump::tool {
namespace {

namespace fs = std::filesystem;

struct ConvertArguments {
    OneInput input;
    std::string output;
    WriteOptions write;
    std::optional<Encoding> to_type;
    bool complex = false;
    PictureOptions picture;
};

constexpr OutputFormat png_format = {"png", false, false, false, false};

const OutputFormat *find_format(const std::string &extension) {
    return extension == png_format.extension ? &png_format : find_output_format(extension);
}

class Converter {
public:
    Converter(const ConvertArguments &arguments, Terminal &terminal)
        : arguments_(arguments), terminal_(terminal), dump_(arguments.input.open(terminal)), options_(arguments.write) {
    }

    void run() {
        require_values(dump_);
        const std::string &output = arguments_.output;
        const std::string extension = extension_of(output);
        std::error_code unused;
        const bool named_directory = ends_with(output, "/") || fs::is_directory(output, unused);
        const bool has_several = count_stages_with_values(dump_) > 1 || (!dump_.is_lone_array() && extension.empty());
        const bool to_directory =
            named_directory || (has_several && !options_.format.empty() && find_format(extension) == nullptr);
        if (options_.format.empty()) {
            options_.format = named_directory ? "" : extension;
        }
        format_ = find_format(options_.format);
        if (format_ == nullptr) {
            fail("{}; end the name in one of {}, png, or give --format",
                 options_.format.empty() ? fmt::format("{} does not say what to write", output)
                                         : fmt::format("hldump does not write {}", options_.format),
                 output_format_list());
        }
        if (format_ != &png_format && (arguments_.picture.range || !arguments_.picture.slice.empty())) {
            fail("--range and --slice are for png");
        }
        if (format_ == &png_format && (arguments_.to_type || arguments_.complex || options_.compress != 0)) {
            fail("--to-type, --complex and --compress are not for png, which is an 8-bit picture");
        }
        if (to_directory) {
            write_directory();
        } else if (format_ == &png_format) {
            draw(frame_of(dump_, only_stage(dump_)), only_stage(dump_), output);
        } else {
            write_file();
        }
        if (!lost_mins_.empty()) {
            terminal_.warn(fmt::format("{} has no room for the mins of {}; tiff, mat, h5, safetensors and json do",
                                       options_.format, name_list({lost_mins_.begin(), lost_mins_.end()})));
        }
        listing_.write(terminal_.text);
        print_result(terminal_, {{"written", std::move(written_)}});
    }

private:
    // Stages of several frames go under "<pipeline>/frame<N>/", from where they read back as frames.
    std::string nested_name(const Frame &frame, const Stage &stage, bool as_path) const {
        if (dump_.frames.size() > 1) {
            return name_in_frame_folder(frame, stage);
        }
        return as_path ? escape_name(stage.name) : stage.name;
    }

    template<typename Visit>
    void for_each_stage(const Visit &visit) {
        for (const Frame &frame : dump_.frames) {
            for (const Stage &stage : frame.stages) {
                if (stage.has_values()) {
                    visit(frame, stage);
                } else if (!dump_.is_capture()) {
                    terminal_.warn(fmt::format("leaving out {}: {}", stage.name, stage.absence));
                }
            }
        }
    }

    void write_file() {
        const std::string &path = arguments_.output;
        std::vector<Tensor> tensors;
        if (format_->holds_several && !dump_.is_lone_array()) {
            for_each_stage([&](const Frame &frame, const Stage &stage) {
                tensors.push_back(prepare(frame, stage, nested_name(frame, stage, false), path));
            });
        } else {
            const Stage &stage = only_stage(dump_);
            // Containers name their arrays, and other files lend theirs the file's name.
            const bool has_own_name = stage.name != stem_of(dump_.path) && dump_.format != "MAT";
            tensors.push_back(prepare(frame_of(dump_, stage), stage, has_own_name ? stage.name : stem_of(path), path));
        }
        write(path, tensors);
    }

    void write_directory() {
        std::set<fs::path> paths;
        for_each_stage([&](const Frame &frame, const Stage &stage) {
            const fs::path path =
                fs::path(arguments_.output) / fmt::format("{}.{}", nested_name(frame, stage, true), options_.format);
            std::error_code error;
            fs::create_directories(path.parent_path(), error);
            if (error) {
                fail("cannot create {}: {}", path.parent_path().string(), error.message());
            }
            if (!paths.insert(path).second) {
                fail("{} holds two arrays called {}", dump_.path, stage.name);
            }
            if (format_ == &png_format) {
                draw(frame, stage, path.string());
            } else {
                write(path.string(), {prepare(frame, stage, stem_of(path.string()), path.string())});
            }
        });
    }

    void draw(const Frame &frame, const Stage &stage, const std::string &path) {
        const Values values = load(stage);
        const Picture picture = with_context(path, [&] { return write_picture(path, values, arguments_.picture); });
        if (!picture.note.empty()) {
            terminal_.warn(fmt::format("{}: {}", stage.name, picture.note));
        }
        listing_.add({path, box_text(picture.region),
                      fmt::format("{} from {} to {}", picture.map, rounded(picture.range.low, 6),
                                  rounded(picture.range.high, 6))});
        written_.push_back(json_stage(frame, stage.name));
        written_.back().update({{"path", path},
                                {"region", json_region(picture.region)},
                                {"map", picture.map},
                                {"range", Json::array({picture.range.low, picture.range.high})}});
    }

    void write(const std::string &path, const std::vector<Tensor> &tensors) {
        for (const std::string &warning : write_tensors(path, tensors, options_)) {
            terminal_.warn(warning);
        }
    }

    Tensor prepare(const Frame &frame, const Stage &stage, std::string name, const std::string &path) {
        const Type type = arguments_.to_type ? arguments_.to_type->type : *stage.type;
        if (arguments_.complex && !format_->has_complex) {
            fail("{} has no complex types; npy, npz, mat and h5 do", options_.format);
        }
        if (arguments_.complex && !can_be_complex(type, stage.region)) {
            fail("--complex needs float32 or float64 with an extent of 2 in dimension 0, but {} is {} of {}",
                 stage.name, name_of(type), box_text(stage.region));
        }
        const bool complex =
            (arguments_.complex || stage.complex) && can_be_complex(type, stage.region) && format_->has_complex;
        if (!format_->has_mins && mins_of(stage.region) != Coord(stage.region.size(), 0)) {
            lost_mins_.insert(stage.name);
        }
        listing_.add(
            {format_->holds_several ? fmt::format("{}:{}", path, name) : path, name_of(type), box_text(stage.region)});
        written_.push_back(json_stage(frame, stage.name));
        written_.back().update({{"path", path}, {"type", name_of(type)}, {"region", json_region(stage.region)}});
        return {std::move(name), type, stage.region, complex, [this, &stage] { return load_converted(stage); }};
    }

    Array load_converted(const Stage &stage) const {
        const Values values = load(stage);
        const auto warn_of = [&](uint64_t count, const std::string &what) {
            if (count != 0) {
                terminal_.warn(fmt::format("{}: {} {}", stage.name, counted(count, "value"), what));
            }
        };
        warn_of(count_of(stage.region) - values.computed, "never computed, and written as 0");
        if (!arguments_.to_type) {
            return values.array;
        }
        CastLosses losses;
        Array result =
            cast(values.array, arguments_.to_type->type, losses, arguments_.to_type->fraction_bits.value_or(0));
        warn_of(losses.saturated, "saturated");
        warn_of(losses.nans, "went from NaN to 0");
        warn_of(losses.overflowed, "overflowed to Inf");
        return result;
    }

    const ConvertArguments &arguments_;
    Terminal &terminal_;
    const Dump dump_;
    WriteOptions options_;
    const OutputFormat *format_ = nullptr;
    std::set<std::string> lost_mins_;
    Table listing_{"<<<"};
    Json written_ = Json::array();
};

} // namespace

Command convert_command() {
    const auto arguments = std::make_shared<ConvertArguments>();
    Command command{
        "convert",
        "Write a dump, or a capture's stitched stages, in another format",
        "  hldump convert blur.tiff blur.npy\n"
        "  hldump convert run.tar stages --format npy     a file for each stage\n"
        "  hldump convert run.tar run.h5 --compress 1     one file of them all\n"
        "  hldump convert w.npy w.raw.gz --to-type fixed16:2\n"
        "  hldump convert run.tar:blur blur.png           a picture; NaN is magenta\n"
        "\n"
        "A cast to a float rounds to nearest, halves to even, and overflows to Inf. A cast to an\n"
        "integer or fixed16 rounds halves away from zero, saturates, and turns NaN into 0.",
        {text_option("OUT", "OUT", "A file, whose extension picks the format, or a directory", arguments->output),
         {"--format", "EXT", "One of " + output_format_list() + ", png",
          [arguments](const std::string &text) {
              arguments->write.format = extension_of("x." + text.substr(starts_with(text, ".") ? 1 : 0));
          }},
         {"--to-type", "TYPE", "Cast to this type",
          [arguments](const std::string &text) { arguments->to_type = parse_encoding(text); }},
         {"--compress", "LEVEL", "Deflate level, 1 to 9, for tiff, mat, h5, npz and raw.gz",
          [arguments](const std::string &text) {
              arguments->write.compress = static_cast<int>(integer_argument(text, 1, 9));
          }},
         {"--range", "LOW,HIGH", "For png: the values at the ends of the colour map",
          [arguments](const std::string &text) { arguments->picture.range = parse_range(text); }},
         {"--slice", "I,J,...", "For png: the coordinates in the dimensions that are not drawn; ':' keeps colour",
          [arguments](const std::string &text) { arguments->picture.slice = parse_slice(text); }},
         flag_option("--complex", "Write dimension 0, of extent 2, as real and imaginary parts", arguments->complex)},
        [arguments](Terminal &terminal) {
            if (arguments->output == "-") {
                fail("convert does not write to standard output; name a file, or ./- for one called -");
            }
            Converter(*arguments, terminal).run();
            return exit_clean;
        }};
    arguments->input.declare(command);
    return command;
}

} // namespace hldump::tool
