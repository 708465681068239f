// The short tables that follow Google Benchmark's own output.

#include <cmath>
#include <cstdio>
#include <regex>

#include "contest.h"

namespace bench {
namespace {

using Figure = std::function<double(const Medians &)>;

double entry(const Medians &medians, const std::string &name) {
    const auto found = medians.find(name);
    return found != medians.end() ? found->second : NAN;
}

Figure ratio(const std::string &numerator, const std::string &denominator) {
    return [=](const Medians &m) { return entry(m, numerator) / entry(m, denominator); };
}

double best_peer_over_hldump(const Medians &medians) {
    double best = NAN;
    for (const char *peer : {"Halide", "image_io", "libtiff", "matio", "numpy", "tifffile"}) {
        best = std::fmin(best, entry(medians, peer));
    }
    return best / entry(medians, "hldump");
}

// The least and the most over the contests whose names match.
std::string range_over(const std::string &pattern, const Figure &figure) {
    double least = NAN, most = NAN;
    for (const auto &[name, medians] : results) {
        if (std::regex_search(name, std::regex(pattern))) {
            least = std::fmin(least, figure(medians));
            most = std::fmax(most, figure(medians));
        }
    }
    char text[64];
    std::snprintf(text, sizeof text, least == most ? "%.2f" : "%.2f-%.2f", least, most);
    return std::isnan(least) ? "" : text;
}

using Named = std::vector<std::pair<std::string, std::string>>;

void print_table(const std::string &title, const Named &rows,
                 const std::vector<std::pair<std::string, Figure>> &columns) {
    bool has_heading = false;
    for (const auto &[label, pattern] : rows) {
        if (range_over(pattern, [](const Medians &) { return 0.0; }).empty()) {
            continue;
        }
        if (!std::exchange(has_heading, true)) {
            std::printf("\n%-36s", title.c_str());
            for (const auto &column : columns) {
                std::printf("%18s", column.first.c_str());
            }
            std::printf("\n");
        }
        std::printf("  %-34s", label.c_str());
        for (const auto &column : columns) {
            std::printf("%18s", range_over(pattern, column.second).c_str());
        }
        std::printf("\n");
    }
}

void print_dump_tables(const std::string &place) {
    const std::string large = "dump/" + place + "/48MB/";
    print_table("48 MB to a new file, " + place,
                {{"dense", large + "dense/(?!f16).*new"},
                 {"padded, cropped or flipped in y", large + "(padded|cropped|narrow_rows|flipped_y)"},
                 {"flipped in x", large + "flipped_x"},
                 {"float16 widened", large + "dense/f16"},
                 {"interleaved", large + "interleaved"},
                 {"transposed", large + "transposed"},
                 {"permuted", large + "permuted"}},
                {{"hldump/limit", ratio("hldump", "limit")},
                 {"2 threads/limit", ratio("hldump_2", "limit")},
                 {"best peer/hldump", best_peer_over_hldump}});
    print_table("Against Halide's own, " + place,
                {{"dense u8", large + "dense/u8"},
                 {"dense u16", large + "dense/u16"},
                 {"dense f32", large + "dense/f32/odd/tiff/new"},
                 {"16 KiB, new file", "dump/" + place + "/16KiB.*new"},
                 {"16 KiB, existing file", "dump/" + place + "/16KiB.*existing"}},
                {{"Halide/hldump", ratio("Halide", "hldump")}, {"best peer/hldump", best_peer_over_hldump}});
    print_table("Being atomic, " + place, {{"16 KiB, new file", "dump/" + place + "/16KiB.*new"}},
                {{"atomic/limit", ratio("atomic", "limit")}, {"hldump/atomic", ratio("hldump", "atomic")}});
    print_table("Replacing a file, " + place, {{"dense, 48 MB", large + ".*existing"}},
                {{"replace/new", ratio("hldump", "hldump_new")}});
}

double over_48_megabytes(const Medians &large) {
    const std::map<std::string, Medians> by_name(results.begin(), results.end());
    const auto own = std::find_if(results.begin(), results.end(), [&](const auto &r) { return &r.second == &large; });
    const auto small = by_name.find(std::regex_replace(own->first, std::regex("480MB"), "48MB"));
    return small != by_name.end() ? entry(large, "hldump") / entry(small->second, "hldump") : NAN;
}

} // namespace

void print_tables() {
    print_dump_tables("disk");
    print_dump_tables("tmpfs");
    print_table("480 MB, disk",
                {{"dense", "480MB/dense"}, {"interleaved", "480MB/inter"}, {"transposed", "480MB/trans"}},
                {{"480 MB/48 MB", over_48_megabytes},
                 {"hldump/limit", ratio("hldump", "limit")},
                 {"best peer/hldump", best_peer_over_hldump}});
    print_table("Compression, level 1",
                {{"HDF5 u16, against h5py", "compress/h5/u16"},
                 {"HDF5 f32, against h5py", "compress/h5/f32"},
                 {"TIFF u16, against tifffile", "compress/tiff/u16"},
                 {"TIFF f32, against tifffile", "compress/tiff/f32"}},
                {{"peer/hldump", ratio("peer", "hldump")}, {"bytes/peer's", ratio("hldump_bytes", "peer_bytes")}});

    const auto added = [](const Medians &m, const std::string &name) { return entry(m, name) - entry(m, "plain"); };
    print_table("Capture",
                {{"camera", "off/camera|camera/all"},
                 {"corners", "off/corners|corners/all"},
                 {"corners, large records", "large_records"},
                 {"corners, window rows", "window_rows"},
                 {"layer", "off/layer|layer/all"},
                 {"convolution", "/convolution"},
                 {"pyramid", "/pyramid"},
                 {"recursive filter", "/recursive"},
                 {"1,000 Funcs", "/thousand"}},
                {{"off/plain", ratio("off", "plain")},
                 {"added/limit", [=](const Medians &m) { return added(m, "on") / entry(m, "limit"); }},
                 {"traced/added", [=](const Medians &m) { return added(m, "trace_stores") / added(m, "on"); }},
                 {"MB", [](const Medians &m) { return entry(m, "megabytes"); }},
                 {"% bytes changed", [](const Medians &m) { return entry(m, "changed"); }}});
    print_table("Lowering",
                {{"10 Funcs", "lowering/10$"}, {"100 Funcs", "lowering/100$"}, {"1,000 Funcs", "lowering/1000$"}},
                {{"instrumented/plain", ratio("instrumented", "plain")}});
}

} // namespace bench
