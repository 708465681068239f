// hldump convert: one array to a file, or many to a container or a directory.
#include "writer/convert.h"

#include "cli/json_output.h"
#include "cli/options.h"
#include "core/text.h"
#include "recording/recomputed.h"
#include "viewer/pixels/picture.h"

namespace hldump::tool {
namespace {

struct ConvertArguments {
    OneInput input;
    ConvertOptions options;
    PictureOptions picture;
};

// What was written, for the text and for the JSON.
class Listing : public ConvertListener {
public:
    Listing(const PictureOptions &picture, Terminal &terminal) : picture_(picture), terminal_(terminal) {
    }

    void warn(const std::string &warning) override {
        terminal_.warn(warning);
    }

    void add(const Frame &frame, const Stage &stage, Type type, const std::string &path,
             const std::string &place) override {
        list(frame, stage, {place, name_of(type), box_text(stage.region)},
             {{"path", path}, {"type", name_of(type)}, {"region", json_region(stage.region)}});
    }

    void draw(const Frame &frame, const Stage &stage, const std::string &path) override {
        const Values values = load(stage);
        const Picture picture = with_context(path, [&] { return write_picture(path, values, picture_); });
        if (!picture.note.empty()) {
            warn(fmt::format("{}: {}", stage.name, picture.note));
        }
        list(frame, stage,
             {path, box_text(picture.region),
              fmt::format("{} from {} to {}", picture.map, rounded(picture.range.low, 6),
                          rounded(picture.range.high, 6))},
             {{"path", path},
              {"region", json_region(picture.region)},
              {"map", picture.map},
              {"range", Json::array({picture.range.low, picture.range.high})}});
    }

    void print() {
        table_.write(terminal_.text);
        if (count_ > max_rows) {
            terminal_.text.line(fmt::format("And {} more, which --json lists.", grouped(count_ - max_rows)));
        }
        print_result(terminal_, Json::object(), {&written_});
    }

private:
    static constexpr size_t max_rows = 40;

    void list(const Frame &frame, const Stage &stage, std::vector<std::string> cells, const Json &details) {
        if (count_++ < max_rows) {
            cells.push_back(recomputed_text(stage));
            table_.add(std::move(cells));
        }
        if (terminal_.wants_json) {
            Json entry = json_stage(frame, stage.name);
            entry["recomputed"] = stage.recompute != nullptr;
            entry.update(details);
            written_.push_back(entry);
        }
    }

    const PictureOptions &picture_;
    Terminal &terminal_;
    Table table_{"<<<<"};
    JsonList written_{"written"};
    size_t count_ = 0;
};

ExitStatus run_convert(const ConvertArguments &arguments, Terminal &terminal) {
    ConvertOptions options = arguments.options;
    if (options.output == "-") {
        fail("convert does not write to standard output; name a file, or ./- for one called -");
    }
    options.wants_picture = arguments.picture.range || !arguments.picture.slice.empty();
    Listing listing(arguments.picture, terminal);
    convert(arguments.input.open(terminal), options, listing);
    listing.print();
    return exit_clean;
}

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
        {text_option("OUT", "OUT", "A file, whose extension picks the format, or a directory",
                     arguments->options.output),
         {"--format", "EXT", "One of " + output_format_list() + ", png",
          [arguments](const std::string &text) {
              arguments->options.write.format = extension_of("x." + text.substr(starts_with(text, ".") ? 1 : 0));
          }},
         {"--to-type", "TYPE", "Cast to this type",
          [arguments](const std::string &text) { arguments->options.to_type = parse_encoding(text); }},
         {"--compress", "LEVEL", "Deflate level, 1 to 9, for tiff, mat, h5, npz and raw.gz",
          [arguments](const std::string &text) {
              arguments->options.write.compress = static_cast<int>(integer_argument(text, 1, 9));
          }},
         {"--range", "LOW,HIGH", "For png: the values at the ends of the colour map",
          [arguments](const std::string &text) { arguments->picture.range = parse_range(text); }},
         {"--slice", "I,J,...", "For png: the coordinates in the dimensions that are not drawn; ':' keeps colour",
          [arguments](const std::string &text) { arguments->picture.slice = parse_slice(text); }},
         flag_option("--complex", "Write dimension 0, of extent 2, as real and imaginary parts",
                     arguments->options.complex)},
        [arguments](Terminal &terminal) { return run_convert(*arguments, terminal); }};
    arguments->input.declare(command);
    return command;
}

} // namespace hldump::tool
