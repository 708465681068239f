// The examples at 12 megapixels, and tuned pipelines: plain, instrumented but off, capturing, and tracing stores.

#include <fstream>
#include <numeric>

#include "camera_instrumented.h"
#include "camera_plain.h"
#include "camera_traced.h"
#include "contestant.h"
#include "corners_instrumented.h"
#include "corners_plain.h"
#include "corners_traced.h"
#include "layer_instrumented.h"
#include "layer_plain.h"
#include "layer_traced.h"
#include "peers.h"

namespace bench {
namespace {

template<typename T>
Halide::Runtime::Buffer<T> filled(const std::vector<int> &extents) {
    Halide::Runtime::Buffer<T> buffer(extents);
    std::copy_n(arena(), buffer.number_of_elements(), buffer.data());
    return buffer;
}

// The last argument is the output.
template<typename Function, typename... Arguments>
Contestant pipeline_of(Function *plain, Function *instrumented, Function *traced, Arguments... arguments) {
    return [=](Build build) mutable {
        check((build == Build::Plain    ? plain
               : build == Build::Traced ? traced
                                        : instrumented)(arguments...) == 0,
              "the pipeline");
        const auto &output = std::get<sizeof...(arguments) - 1>(std::tie(arguments...));
        return std::string_view(reinterpret_cast<const char *>(output.data()), output.size_in_bytes());
    };
}

bool is_example(const std::string &name) {
    return name == "camera" || name == "corners" || name == "layer";
}

Contestant contestant(const std::string &name) {
    if (!is_example(name)) {
        static std::pair<std::string, Contestant> latest; // compiling takes longer than a contest
        if (latest.first != name) {
            latest = {name, tuned_pipeline(name)};
        }
        return latest.second;
    }
    if (name == "camera") {
        return pipeline_of(camera_plain, camera_instrumented, camera_traced, filled<uint16_t>({4000, 3000}), 64, 512,
                           384, filled<uint8_t>({4000, 3000, 3}));
    }
    if (name == "corners") {
        return pipeline_of(corners_plain, corners_instrumented, corners_traced, filled<uint8_t>({4000, 3000}), 16.0F,
                           filled<float>({4000, 3000}));
    }
    // 12 million activations. The trace grows with the input channels, by 250 MB for each.
    return pipeline_of(layer_plain, layer_instrumented, layer_traced, filled<float>({8, 250, 250, 3}),
                       filled<float>({8, 64}), filled<float>({8, 64}), filled<float>({64}),
                       filled<float>({64, 250, 250, 3}));
}

// The size of the records and the inputs, less their npy headers.
size_t bytes_of_values(const std::string &capture) {
    std::ifstream tar(capture, std::ios::binary);
    size_t total = 0;
    for (char header[512]; tar.read(header, sizeof header) && header[0] != 0;) {
        const size_t size = std::stoull(header + 124, nullptr, 8);
        total += std::string(header).find(".npy") != std::string::npos ? size - 128 : 0;
        tar.seekg(std::streamoff((size + 511) / 512 * 512), std::ios::cur);
    }
    return total;
}

double percent_changed(std::string_view before, std::string_view after) {
    const size_t same =
        std::inner_product(before.begin(), before.end(), after.begin(), size_t(0), std::plus<>(), std::equal_to<>());
    return 100.0 * double(before.size() - same) / double(before.size());
}

void add_capture(const std::string &name, const std::string &what, const std::string &filter) {
    add_contest("capture/" + name + "/" + what, 2 * settings.rounds + 1, [=](Medians &figures) {
        const Contestant pipeline = contestant(name);
        const std::string plain_output(pipeline(Build::Plain));
        std::string_view output;
        const std::string folder = settings.folders.at("disk"), path = folder + "/run";
        const auto capture = [=](std::string_view *result = nullptr) {
            std::string_view bytes;
            hldump_set("HLDUMP_CAPTURE", path.c_str());
            hldump_set("HLDUMP_FILTER", filter.c_str());
            const double seconds = timed([&] { bytes = pipeline(Build::Instrumented), hldump_end_capture(); });
            if (result != nullptr) {
                *result = bytes;
            }
            hldump_set("HLDUMP_CAPTURE", nullptr);
            hldump_set("HLDUMP_FILTER", nullptr);
            return seconds;
        };
        const auto trace = [=] {
            // Halide opens it once and for all, so it is emptied and not removed.
            const std::string file = folder + "/trace";
            setenv("HL_TRACE_FILE", file.c_str(), 1);
            const double seconds = timed([&] { pipeline(Build::Traced); });
            std::filesystem::resize_file(file, 0);
            return seconds;
        };
        capture(&output);
        figures["changed"] = percent_changed(plain_output, output);
        figures["megabytes"] = double(std::filesystem::file_size(path)) / 1e6;
        const size_t size = bytes_of_values(path);
        std::filesystem::remove(path);

        std::vector<Entrant> entrants = {{"on", [=] { return timed_write(path, capture); }},
                                         {"plain", [=] { return timed([&] { pipeline(Build::Plain); }); }},
                                         {"limit", [=] { return time_limit(folder, arena(), size); }}};
        if (filter.empty() && settings.peers && is_example(name)) {
            entrants.push_back({"trace_stores", trace, 1});
        }
        return entrants;
    });
}

} // namespace

void add_capture_contests() {
    for (const std::string name : {"camera", "corners", "layer", "convolution", "pyramid", "recursive", "thousand"}) {
        add_contest("off/" + name, 10 * settings.rounds + 1, [=](Medians &figures) {
            const Contestant pipeline = contestant(name);
            const std::string plain_output(pipeline(Build::Plain));
            figures["changed"] = percent_changed(plain_output, pipeline(Build::Instrumented));
            return std::vector<Entrant>{{"off", [=] { return timed([&] { pipeline(Build::Instrumented); }); }},
                                        {"plain", [=] { return timed([&] { pipeline(Build::Plain); }); }}};
        });
        add_capture(name, "all", "");
    }
    add_capture("corners", "large_records", "grey,response");
    add_capture("corners", "window_rows", "gradient*");
    for (const int funcs : {10, 100, 1000}) {
        add_contest("lowering/" + std::to_string(funcs), funcs < 1000 ? settings.rounds : 1, [=](Medians &) {
            return std::vector<Entrant>{
                {"instrumented", [=] { return timed(lowering_of(funcs, Build::Instrumented)); }},
                {"plain", [=] { return timed(lowering_of(funcs, Build::Plain)); }}};
        });
    }
}

} // namespace bench
