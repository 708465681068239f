// Level 1 against h5py and tifffile, on smooth shapes with sensor-like noise.

#include <cmath>
#include <random>

#include "peers.h"

namespace bench {
namespace {

template<typename T>
Buffer noisy_image() {
    Halide::Runtime::Buffer<T> image(reinterpret_cast<T *>(arena() + arena_size / 2), 4000, 3000);
    std::minstd_rand random(1);
    std::normal_distribution<float> noise(0, 4);
    image.for_each_element([&](int x, int y) {
        image(x, y) = T(2000 + 1500 * std::sin(x / 300.0F) * std::cos(y / 200.0F) + noise(random));
    });
    return image;
}

} // namespace

void add_compression_contests() {
    for (const std::string format : {"h5", "tiff"}) {
        for (const std::string type : {"u16", "f32"}) {
            add_contest(std::string("compress/").append(format).append("/").append(type), 5, [=](Medians &figures) {
                const Buffer image = type == "u16" ? noisy_image<uint16_t>() : noisy_image<float>();
                const std::string path = settings.folders.at("disk") + "/x." + format;
                const auto sized = [=, &figures](const std::string &name, const std::function<double()> &write) {
                    return Entrant{name, [=, &figures] {
                                       return timed_write(path, [&] {
                                           const double seconds = write();
                                           figures[name + "_bytes"] = double(std::filesystem::file_size(path));
                                           return seconds;
                                       });
                                   }};
                };
                const auto ours = [=] {
                    hldump_options options = HLDUMP_OPTIONS_INIT;
                    options.compress = 1;
                    return timed([&] { check(hldump_write(path.c_str(), Buffer(image), &options)); });
                };
                const auto theirs = [=] {
                    return write_with_python(format == "h5" ? "h5py_gzip" : "tifffile_zlib", path, image);
                };
                return std::vector<Entrant>{sized("hldump", ours), sized("peer", theirs)};
            });
        }
    }
}

} // namespace bench
