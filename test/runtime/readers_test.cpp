// TIFF through libtiff, MAT through matio, and npy through Halide's own loader.

#include <fcntl.h>

#include <gmock/gmock.h>

#define HALIDE_NO_PNG
#define HALIDE_NO_JPEG
#include "HalideBuffer.h"
#include "halide_image_io.h"

#include "support/memory_sink.h"
#include "support/other_readers.h"
#include "support/scratch_directory.h"
#include "support/test_buffer.h"

namespace test {
namespace {

using Readers = InScratchDirectory;
using testing::ElementsAre;

void write(const std::string &path, halide_buffer_t *buffer, const hldump_options *options = nullptr) {
    const hldump_status status = hldump_write(path.c_str(), buffer, options);
    ASSERT_EQ(status.code, HLDUMP_OK) << text_of(status);
}

TEST_F(Readers, LibtiffAndMatioReadEveryType) {
    for (const halide_type_t type : all_types) {
        for (const int level : {int(HLDUMP_COMPRESS_OFF), 1, 9}) {
            hldump_options options = HLDUMP_OPTIONS_INIT;
            options.compress = level;
            TestBuffer buffer(type, {{-1, 7, 3}, {2, 5, -24}, {0, 3, 1}});
            write("x.tiff", buffer, &options);
            const TiffFile tiff = read_tiff("x.tiff");
            EXPECT_EQ(tiff.elements, buffer.elements(true));
            EXPECT_EQ(tiff.sample_format, type.code == halide_type_int    ? SAMPLEFORMAT_INT
                                          : type.code == halide_type_uint ? SAMPLEFORMAT_UINT
                                                                          : SAMPLEFORMAT_IEEEFP);
            write("x.mat", buffer, &options);
            const auto mat = read_mat("x.mat");
            ASSERT_EQ(mat.size(), 2U);
            EXPECT_THAT(mat[0].shape, ElementsAre(7, 5, 3));
            EXPECT_EQ(mat[0].elements, buffer.elements(true));
            EXPECT_EQ(mat[0].logical, type == boolean);
            EXPECT_THAT(values_of<int32_t>(mat[1].elements), ElementsAre(-1, 2, 0));
        }
    }
}

TEST_F(Readers, PlanesBecomeGreyPagesUnlessThereAreThreeOrFour) {
    struct Case {
        std::vector<int> extents;
        int pages, samples;
    };
    for (const Case &c : std::vector<Case>{{{4, 3}, 1, 1},
                                           {{7, 5, 2}, 2, 1},
                                           {{7, 5, 3}, 1, 3},
                                           {{7, 5, 4}, 1, 4},
                                           {{7, 5, 5}, 5, 1},
                                           {{7, 5, 3, 2}, 6, 1},
                                           {{2, 3, 2, 2, 2}, 8, 1}}) {
        for (const halide_type_t type : {u8, u16}) {
            TestBuffer buffer(type, dense(c.extents));
            write("x.tiff", buffer);
            const TiffFile tiff = read_tiff("x.tiff");
            EXPECT_EQ(tiff.pages, c.pages);
            EXPECT_EQ(tiff.samples, c.samples);
            EXPECT_EQ(tiff.planar_configuration, c.samples == 1 ? PLANARCONFIG_CONTIG : PLANARCONFIG_SEPARATE);
            EXPECT_EQ(tiff.photometric, c.samples == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
            EXPECT_EQ(tiff.elements, buffer.elements());
        }
    }
}

TEST_F(Readers, PaddedRowsMakeAMatOfTheRightSize) {
    TestBuffer buffer(u8, {{0, 7, 1}, {0, 5, 10}});
    write("pad.mat", buffer);
    const auto mat = read_mat("pad.mat");
    ASSERT_EQ(mat.size(), 1U);
    EXPECT_THAT(mat[0].shape, ElementsAre(7, 5));
    EXPECT_EQ(mat[0].elements, buffer.elements());
}

TEST_F(Readers, MatVariablesGetLegalNames) {
    const std::string long_stem(300, 'a');
    const std::vector<std::pair<std::string, std::string>> names = {
        {"1-blur.x", "v1_blur_x"}, {"f$1", "f_1"}, {"end", "vend"}, {"", "v"}, {long_stem, long_stem.substr(0, 59)}};
    TestBuffer buffer(u8, {{1, 2, 1}});
    for (const auto &[stem, name] : names) {
        std::ofstream("x.mat") << dump_of("some.folder/" + stem + ".mat", buffer);
        const auto mat = read_mat("x.mat");
        ASSERT_EQ(mat.size(), 2U);
        EXPECT_EQ(mat[0].name, name);
        EXPECT_EQ(mat[1].name, name + "_min");
    }
    buffer.dims[0].min = 0;
    std::ofstream("x.mat") << dump_of(long_stem + ".mat", buffer);
    EXPECT_EQ(read_mat("x.mat").at(0).name, long_stem.substr(0, 63));
}

TEST_F(Readers, OffsetsPastFourGibibytesMakeABigTiff) {
    TestBuffer buffer(u8, {{0, 1 << 20, 1}, {0, 1024, 0}, {0, 5, 0}});
    int file = open("big.tiff", O_WRONLY | O_CREAT, 0600);
    // Only the first row of the last page is kept.
    const hldump_sink sink = {&file,
                              [](void *context, const void *data, size_t size) {
                                  const int descriptor = *static_cast<int *>(context);
                                  const off_t start = lseek(descriptor, off_t(size), SEEK_CUR) - off_t(size);
                                  const bool kept = start == 0 || start >> 20 == 4096;
                                  return kept ? int64_t(pwrite(descriptor, data, size, start)) : int64_t(size);
                              },
                              nullptr, nullptr};
    ASSERT_EQ(hldump_write_to_sink(&sink, "big.tiff", buffer, nullptr).code, HLDUMP_OK);
    ASSERT_EQ(ftruncate(file, lseek(file, 0, SEEK_CUR)), 0);
    close(file);

    TIFF *tiff = open_tiff("big.tiff");
    ASSERT_NE(tiff, nullptr);
    EXPECT_TRUE(TIFFIsBigTIFF(tiff));
    ASSERT_TRUE(TIFFSetDirectory(tiff, 4));
    std::string row(1 << 20, 0);
    EXPECT_EQ(TIFFReadScanline(tiff, row.data(), 0, 0), 1);
    EXPECT_TRUE(row == std::string(reinterpret_cast<char *>(buffer.raw.host), row.size()));
    TIFFClose(tiff);
}

TEST_F(Readers, HalidesLoadersAreRightOrRefuse) {
    TestBuffer buffer(u16, {{-1, 3, 2}, {0, 2, 1}});
    const auto loads_right = [&](const std::string &path, const hldump_options *options = nullptr) {
        write(path, buffer, options);
        Halide::Runtime::Buffer<> loaded;
        const bool read = Halide::Tools::load(path, &loaded);
        if (read) {
            EXPECT_EQ(loaded.width(), 3);
            EXPECT_EQ(std::string(static_cast<char *>(loaded.data()), loaded.size_in_bytes()), buffer.elements());
        }
        return read;
    };
    EXPECT_TRUE(loads_right("x.mat"));
    EXPECT_TRUE(loads_right("x.tmp"));
    EXPECT_FALSE(loads_right("x.npy"));
#if defined(HALIDE_VERSION_MAJOR) && HALIDE_VERSION_MAJOR >= 18
    hldump_options options = HLDUMP_OPTIONS_INIT;
    options.npy = HLDUMP_NPY_HALIDE;
    EXPECT_TRUE(loads_right("x.npy", &options));
#endif
}

} // namespace
} // namespace test
