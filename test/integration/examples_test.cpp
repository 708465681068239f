// The example pipelines' dumps, read by libtiff and matio, against values computed here.

#include <gmock/gmock.h>

#include "HalideBuffer.h"
#include "camera.h"
#include "corners.h"
#include "layer.h"
#include "support/memory_sink.h"
#include "support/other_readers.h"
#include "support/scratch_directory.h"
#include "support/test_buffer.h"

namespace test {
namespace {

using Examples = InScratchDirectory;
using Halide::Runtime::Buffer;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

template<typename T>
Buffer<T> noise(const std::vector<int> &extents, int range, T scale = 1) {
    Buffer<T> buffer(extents);
    std::minstd_rand random(extents[0]);
    buffer.for_each_value([&](T &value) { value = T(random() % range * scale); });
    return buffer;
}

template<typename T>
std::vector<T> values_in(const Buffer<T> &planar) {
    return {planar.begin(), planar.end()};
}

// What follows an npy header that declares `shape`.
template<typename T>
std::vector<T> npy_values(const std::string &path, const std::string &shape) {
    const std::string file = read_file(path);
    EXPECT_THAT(file.substr(0, 128), HasSubstr("'shape': " + shape));
    return values_of<T>(file.substr(128));
}

int mirrored(int i, int size) {
    return i < 0 ? -i : i >= size ? 2 * size - 2 - i : i;
}

TEST_F(Examples, HldumpWonTheLink) {
    EXPECT_EQ(hldump_is_active(), 1);
}

TEST_F(Examples, Camera) {
    constexpr int width = 75, height = 41;
    Buffer<uint16_t> raw = noise<uint16_t>({width, height}, 4096);
    Buffer<uint8_t> output(width, height, 3);
    ASSERT_EQ(camera(raw, 64, 512, 384, output), 0);

    Buffer<uint16_t> denoised(width + 2, height + 2), demosaiced(width, height, 3);
    denoised.set_min(-1, -1);
    denoised.for_each_element([&](int x, int y) {
        const auto at = [&](int dx, int dy) { return int(raw(mirrored(x + dx, width), mirrored(y + dy, height))); };
        denoised(x, y) = std::max(std::min(at(0, 0), std::max({at(-2, 0), at(2, 0), at(0, -2), at(0, 2)})) - 64, 0);
    });
    // A missing colour is the mean of its neighbours.
    demosaiced.for_each_element([&](int x, int y, int c) {
        int sum = 0, count = 0;
        for (int i = 0; i < 9; i++) {
            const int u = x + i % 3 - 1, v = y + i / 3 - 1;
            if ((u & 1) + (v & 1) == c) {
                sum += denoised(u, v);
                count++;
            }
        }
        demosaiced(x, y, c) = x % 2 + y % 2 == c ? denoised(x, y) : (sum + count / 2) / count;
    });
    Buffer<int16_t> corrected(width, height, 3);
    Buffer<uint8_t> rgb(width, height, 3);
    corrected.for_each_element([&](int x, int y, int c) {
        const int matrix[3][3] = {{20, -3, -1}, {-2, 20, -2}, {-1, -3, 20}}, gains[] = {512, 256, 384};
        int sum = 0;
        for (int k = 0; k < 3; k++) {
            sum += matrix[c][k] * (demosaiced(x, y, k) * gains[k] / 256);
        }
        corrected(x, y, c) = int16_t(sum >> 4);
        rgb(x, y, c) = uint8_t(std::sqrt(16.0 * std::clamp(sum >> 4, 0, 4095)));
    });

    const TiffFile first = read_tiff("camera_denoised.tiff");
    EXPECT_THAT(first.description, HasSubstr("\"halide_min\": [-1, -1]"));
    EXPECT_EQ(first.width, width + 2U);
    EXPECT_EQ(values_of<uint16_t>(first.elements), values_in(denoised));
    EXPECT_EQ(npy_values<uint16_t>("camera_demosaiced.npy", "(3, 41, 75)"), values_in(demosaiced));
    const auto mat = read_mat("camera_corrected.mat");
    EXPECT_THAT(mat.at(0).shape, ElementsAre(width, height, 3));
    EXPECT_EQ(values_of<int16_t>(mat.at(0).elements), values_in(corrected));
    const std::string curve = read_file("camera_curve.tmp");
    EXPECT_THAT(values_of<int32_t>(curve.substr(0, 20)), ElementsAre(4096, 1, 1, 1, 2));
    EXPECT_EQ(curve.at(20 + 625), 100);
    EXPECT_EQ(values_of<uint8_t>(read_tiff("camera_rgb.tiff").elements), values_in(rgb));
}

TEST_F(Examples, Corners) {
    constexpr int width = 150, height = 70;
    Buffer<uint8_t> image = noise<uint8_t>({width, height}, 256);
    Buffer<float> output(width, height), response(width, height), grey(width + 4, height + 4);
    ASSERT_EQ(corners(image, 16, output), 0);

    grey.set_min(-2, -2);
    grey.for_each_element([&](int x, int y) {
        const int pixel = image(std::clamp(x, 0, width - 1), std::clamp(y, 0, height - 1));
        grey(x, y) = std::sqrt(float(std::max(pixel - 16, 0)) / 255);
    });
    response.for_each_element([&](int x, int y) {
        double xx = 0, xy = 0, yy = 0;
        for (int i = 0; i < 9; i++) {
            const int u = x + i % 3 - 1, v = y + i / 3 - 1;
            double dx = 0, dy = 0;
            for (int k = -1; k <= 1; k++) {
                dx += (k == 0 ? 2 : 1) * (grey(u + 1, v + k) - grey(u - 1, v + k)) / 8.0;
                dy += (k == 0 ? 2 : 1) * (grey(u + k, v + 1) - grey(u + k, v - 1)) / 8.0;
            }
            xx += dx * dx;
            xy += dx * dy;
            yy += dy * dy;
        }
        response(x, y) = float(xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy));
    });

    const TiffFile tiff = read_tiff("corners_grey.tiff");
    EXPECT_THAT(tiff.description, HasSubstr("\"halide_min\": [-2, -2]"));
    EXPECT_THAT(values_of<float>(tiff.elements), Pointwise(FloatNear(1e-6F), values_in(grey)));
    EXPECT_THAT(npy_values<float>("corners_response.npy", "(70, 150)"),
                Pointwise(FloatNear(1e-6F), values_in(response)));
}

TEST_F(Examples, Layer) {
    // A multiple of every vector width, so that the allocation is no larger than the weights.
    constexpr int channels = 19, rows = 64;
    auto features = noise<float>({channels, 5, 3, 2}, 16, 0.25F), weights = noise<float>({channels, rows}, 9, -0.5F),
         mask = noise<float>({channels, rows}, 2), bias = noise<float>({rows}, 80);
    Buffer<float> output(rows, 5, 3, 2), activations(rows, 5, 3, 2), pruned(channels, rows);
    ASSERT_EQ(layer(features, weights, mask, bias, output), 0);

    pruned.for_each_element([&](int c, int row) { pruned(c, row) = weights(c, row) * mask(c, row); });
    activations.for_each_element([&](int row, int x, int y, int n) {
        float sum = bias(row);
        for (int c = 0; c < channels; c++) {
            sum += pruned(c, row) * features(c, x, y, n);
        }
        activations(row, x, y, n) = std::max(sum, 0.0F);
    });
    EXPECT_EQ(values_of<float>(read_mat("layer_pruned.mat").at(0).elements), values_in(pruned));
    EXPECT_EQ(npy_values<float>("layer_activations.npy", "(2, 3, 5, 64)"), values_in(activations));
}

TEST_F(Examples, AFailedDumpPrintsThroughHalideAndFailsThePipeline) {
    static std::string printed, raised;
    const auto old_print = halide_set_custom_print([](void *, const char *text) { printed += text; });
    const auto old_error = halide_set_error_handler([](void *, const char *text) { raised += text; });
    std::filesystem::create_directory("corners_grey.tiff");
    Buffer<uint8_t> image = noise<uint8_t>({40, 40}, 256);
    Buffer<float> output(40, 40);
    EXPECT_EQ(corners(image, 16, output), halide_error_code_debug_to_file_failed);
    EXPECT_EQ(printed, "hldump: corners_grey.tiff: cannot open for writing: Is a directory\n");
    EXPECT_THAT(raised, HasSubstr("corners_grey.tiff"));
    halide_set_custom_print(old_print);
    halide_set_error_handler(old_error);
}

TEST_F(Examples, ThreadsComeFromHalidesPoolAndOnlyOnRequest) {
    static int loops = 0;
    const auto previous =
        halide_set_custom_do_par_for([](void *context, halide_task_t task, int min, int size, uint8_t *closure) {
            loops++;
            return halide_default_do_par_for(context, task, min, size, closure);
        });
    TestBuffer buffer(f64, {{0, 1001, 700}, {0, 699, 1}});
    const std::string serial = dump_of("x.npy", buffer);
    EXPECT_EQ(loops, 0);
    hldump_set("HLDUMP_THREADS", "2");
    EXPECT_TRUE(dump_of("x.npy", buffer) == serial);
    EXPECT_EQ(loops, 1);
    hldump_set("HLDUMP_THREADS", nullptr);
    halide_set_custom_do_par_for(previous);
}

} // namespace
} // namespace test
