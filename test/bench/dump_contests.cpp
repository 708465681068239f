// Dumps of every layout, named dump/<file system>/<size>/<layout>/<type>/<extents>/<format>/<new or existing>.

#include <cmath>

#include "peers.h"

namespace bench {
namespace {

const std::map<std::string, halide_type_t> types = {{"u8", halide_type_t(halide_type_uint, 8)},
                                                    {"u16", halide_type_t(halide_type_uint, 16)},
                                                    {"f16", halide_type_t(halide_type_float, 16)},
                                                    {"f32", halide_type_t(halide_type_float, 32)},
                                                    {"f64", halide_type_t(halide_type_float, 64)}};
const std::map<std::string, double> sizes = {{"16KiB", 16384}, {"48MB", 48e6}, {"480MB", 480e6}};

struct Case {
    std::string layout, type;
    std::string extents = "odd", format = "tiff", size = "48MB", place = "disk", state = "new";
};

// With "pow2", the extents that set the strides are powers of two.
Buffer buffer_for(const Case &c) {
    const halide_type_t type = types.at(c.type);
    const int channels = c.layout.rfind("interleaved", 0) == 0 ? c.layout.back() - '0'
                         : c.layout == "permuted"              ? 32 * 2
                                                               : 1;
    const double pixels = sizes.at(c.size) / (c.type == "f16" ? 4 : type.bytes()) / channels;
    const int side = int(std::sqrt(pixels));
    const int w = c.extents == "pow2" ? 1 << int(std::lround(std::log2(side))) : side | 1;
    const int rows = int(pixels / w);
    const int h = c.extents == "pow2" ? (rows + 256) / 512 * 512 : rows | 1;

    std::vector<halide_dimension_t> dims = {{0, w, 1}, {0, h, w}};
    size_t first = 0;
    if (c.layout == "padded" || c.layout == "cropped") {
        dims[1].stride = c.layout == "padded" ? (w + 64) / 64 * 64 : 2 * w;
    } else if (c.layout == "narrow_rows") {
        dims = {{0, 500 / type.bytes(), 1}, {0, int(sizes.at(c.size) / 500), 512 / type.bytes()}};
    } else if (c.layout == "flipped_y") {
        dims[1].stride = -w;
        first = size_t(h - 1) * w;
    } else if (c.layout == "flipped_x") {
        dims[0].stride = -1;
        first = w - 1;
    } else if (c.layout == "transposed") {
        dims = {{0, h, w}, {0, w, 1}};
    } else if (c.layout == "permuted") { // channels innermost, as a network layer has them
        dims = {{0, w, 32}, {0, h, 32 * w}, {0, 32, 1}, {0, 2, 32 * w * h}};
    } else if (channels > 1) {
        dims = {{0, w, channels}, {0, h, channels * w}, {0, channels, 1}};
    }
    return Buffer(type, arena() + first * type.bytes(), int(dims.size()), dims.data());
}

void add(const Case &c) {
    const bool is_small = c.size == "16KiB", is_large = c.size == "480MB";
    const std::string name = "dump/" + c.place + "/" + c.size + "/" + c.layout + "/" + c.type + "/" + c.extents + "/" +
                             c.format + "/" + c.state;
    add_contest(name,
                is_small   ? 1001
                : is_large ? 5
                           : settings.rounds,
                [=](Medians &) {
                    const std::string folder = settings.folders.at(c.place), path = folder + "/x." + c.format;
                    const Buffer buffer = buffer_for(c);
                    const size_t size = buffer.number_of_elements() * (c.type == "f16" ? 4 : buffer.type().bytes());
                    const auto dump = [=](int threads, bool over_existing) {
                        return [=] {
                            hldump_options options = HLDUMP_OPTIONS_INIT;
                            options.threads = threads;
                            Buffer source = buffer;
                            const auto write = [&] { check(hldump_write(path.c_str(), source, &options)); };
                            return timed_write(
                                path, [&] { return timed(write); }, over_existing);
                        };
                    };
                    const bool existing = c.state == "existing";
                    std::vector<Entrant> entrants = {{"hldump", dump(1, existing)},
                                                     {"limit", [=] { return time_limit(folder, arena(), size); }}};
                    if (existing) {
                        entrants.push_back({"hldump_new", dump(1, false)});
                    } else if (is_small) {
                        entrants.push_back({"atomic", [=] { return time_atomic_limit(folder, arena(), size); }});
                    } else if (buffer.dim(0).stride() != 1) {
                        entrants.push_back({"hldump_2", dump(2, false)});
                    }
                    if (settings.peers) {
                        // Peers that have to reorder take long, and are too far behind for noise to matter.
                        const int rounds = is_small ? 1001 : is_large || buffer.dim(0).stride() != 1 ? 1 : 3;
                        const auto peers = peers_for(buffer, folder, c.format, existing, rounds);
                        entrants.insert(entrants.end(), peers.begin(), peers.end());
                    }
                    return entrants;
                });
}

} // namespace

void add_dump_contests() {
    for (const std::string place : {"disk", "tmpfs"}) {
        for (const std::string layout : {"dense", "padded", "cropped", "narrow_rows", "flipped_y", "flipped_x",
                                         "interleaved2", "interleaved3", "interleaved4", "transposed", "permuted"}) {
            for (const std::string type : {"u8", "u16", "f32", "f64"}) {
                add({layout, type, "odd", "tiff", "48MB", place});
                if (layout == "transposed" || layout == "permuted" || layout == "interleaved4") {
                    add({layout, type, "pow2", "tiff", "48MB", place});
                }
            }
        }
        add({"dense", "f16", "odd", "tiff", "48MB", place});
        add({"dense", "f32", "odd", "tiff", "48MB", place, "existing"});
        for (const std::string state : {"new", "existing"}) {
            add({"dense", "u8", "odd", "tiff", "16KiB", place, state});
            add({"dense", "f32", "odd", "tiff", "16KiB", place, state});
        }
    }
    for (const std::string format : {"mat", "tmp", "npy", "h5", "raw", "safetensors"}) {
        add({"dense", "f32", "odd", format});
        add({"interleaved3", "u8", "odd", format});
    }
    for (const std::string layout : {"dense", "interleaved3", "transposed"}) {
        add({layout, "f32", "odd", "tiff", "480MB"});
    }
}

} // namespace bench
