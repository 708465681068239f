// run_layer PREFIX FEATURES [EXPONENT]: runs the network layer on raw weights, and so dumps
// layer_activations.npy. FEATURES is any float32 file of channel, x, y and batch. EXPONENT is the E
// of fixed16:E, which a raw file cannot say.

#include <cstdio>
#include <filesystem>

#include "hldump_reader.h"
#include "layer.h"

namespace {

using Halide::Runtime::Buffer;

// "" where neither form exists.
std::string find_raw(const std::string &stem) {
    for (const char *extension : {".raw", ".raw.gz"}) {
        if (std::filesystem::exists(stem + extension)) {
            return stem + extension;
        }
    }
    return "";
}

Buffer<float> read_raw(const std::string &stem, const std::string &type, const std::vector<int64_t> &shape) {
    const std::string path = find_raw(stem);
    if (path.empty()) {
        throw std::runtime_error("there is no " + stem + ".raw or .raw.gz");
    }
    hldump::ReadOptions options;
    options.type = type;
    options.shape = shape;
    return hldump::read(path, options).values;
}

Buffer<float> read_weights(const std::string &prefix, int rows, const char *exponent) {
    if (!find_raw(prefix + "weights").empty() || find_raw(prefix + "fixed16_weights").empty()) {
        return read_raw(prefix + "weights", "float32", {-1, rows});
    }
    if (exponent == nullptr) {
        throw std::runtime_error("fixed16 weights need their EXPONENT");
    }
    return read_raw(prefix + "fixed16_weights", std::string("fixed16:") + exponent, {-1, rows});
}

Buffer<float> read_features(const std::string &path, int channels) {
    Buffer<> features = hldump::read(path).values;
    if (features.type() != halide_type_of<float>() || features.dimensions() < 1 || features.dimensions() > 4 ||
        features.dim(0).extent() != channels) {
        throw std::runtime_error(path + " must be float32, of rank 1 to 4, with " + std::to_string(channels) +
                                 " channels in dimension 0");
    }
    while (features.dimensions() < 4) {
        features.add_dimension();
    }
    features.set_min(0, 0, 0, 0);
    return features;
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        std::fputs("usage: run_layer PREFIX FEATURES [EXPONENT]\n", stderr);
        return 2;
    }
    try {
        const std::string prefix = argv[1];
        Buffer<float> bias = read_raw(prefix + "bias", "float32", {-1});
        Buffer<float> weights = read_weights(prefix, bias.width(), argv[3]);
        Buffer<float> mask = read_raw(prefix + "mask", "float32", {weights.width(), bias.width()});
        Buffer<float> features = read_features(argv[2], weights.width());
        Buffer<float> activations(bias.width(), features.dim(1).extent(), features.dim(2).extent(),
                                  features.dim(3).extent());
        return layer(features, weights, mask, bias, activations) == 0 ? 0 : 1;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "run_layer: %s\n", error.what());
        return 2;
    }
}
