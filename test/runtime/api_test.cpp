// Refusals, options, device buffers and statuses.

#include <gmock/gmock.h>

#include "../../runtime/base/halide_buffer.h"
#include "support/debug_to_file.h"
#include "support/memory_sink.h"
#include "support/scratch_directory.h"
#include "support/test_buffer.h"

namespace test {
namespace {

#define SAME_OFFSET(ours, halides, field) static_assert(offsetof(ours, field) == offsetof(halides, field))
static_assert(sizeof(HalideBuffer) == sizeof(halide_buffer_t) && sizeof(HalideDimension) == sizeof(halide_dimension_t));
SAME_OFFSET(HalideBuffer, halide_buffer_t, device);
SAME_OFFSET(HalideBuffer, halide_buffer_t, device_interface);
SAME_OFFSET(HalideBuffer, halide_buffer_t, host);
SAME_OFFSET(HalideBuffer, halide_buffer_t, flags);
SAME_OFFSET(HalideBuffer, halide_buffer_t, dimensions);
SAME_OFFSET(HalideBuffer, halide_buffer_t, dim);
SAME_OFFSET(HalideDimension, halide_dimension_t, min);
SAME_OFFSET(HalideDimension, halide_dimension_t, extent);
SAME_OFFSET(HalideDimension, halide_dimension_t, stride);
SAME_OFFSET(HalideDeviceInterface, halide_device_interface_t, copy_to_host);
static_assert(offsetof(HalideBuffer, type_code) == offsetof(halide_buffer_t, type.code));
static_assert(offsetof(HalideBuffer, type_bits) == offsetof(halide_buffer_t, type.bits));
static_assert(halide_device_dirty == halide_buffer_flag_device_dirty);
static_assert(int(halide_dump_failed) == halide_error_code_debug_to_file_failed);
static_assert(int(halide_no_device_interface) == halide_error_code_no_device_interface);

using Api = InScratchDirectory;
using testing::HasSubstr;

// A refusal names its cause and leaves the old file alone.
void expect_refusal(const std::string &path, halide_buffer_t *buffer, hldump_code code, const std::string &cause,
                    const hldump_options *options = nullptr) {
    std::ofstream(path) << "old";
    const hldump_status status = hldump_write(path.c_str(), buffer, options);
    EXPECT_EQ(status.code, code) << cause;
    EXPECT_THAT(text_of(status), testing::AllOf(testing::StartsWith(path + ": "), HasSubstr(cause)));
    EXPECT_EQ(read_file(path), "old");
}

TEST_F(Api, RefusesBuffersThatMakeNoSense) {
    const auto refused = [](const std::string &cause, const std::function<void(halide_buffer_t &)> &spoil) {
        TestBuffer buffer(u8, dense({2, 2, 2}));
        spoil(buffer.raw);
        expect_refusal("x.npy", buffer, HLDUMP_BAD_BUFFER, cause);
    };
    refused("neither host nor device", [](auto &b) { b.host = nullptr; });
    refused("no host memory", [](auto &b) { b.host = nullptr, b.device = 1; });
    refused("element type", [](auto &b) { b.type = halide_type_t(halide_type_handle, 64); });
    refused("element type", [](auto &b) { b.type.bits = 12; });
    refused("rank", [](auto &b) { b.dimensions = 17; });
    refused("rank", [](auto &b) { b.dimensions = -1; });
    refused("dim pointer", [](auto &b) { b.dim = nullptr; });
    refused("negative extent", [](auto &b) { b.dim[1].extent = -1; });
    refused("overflow", [](auto &b) { b.dim[0] = b.dim[1] = b.dim[2] = {0, INT32_MAX, 0}; });
    refused("overflow", [](auto &b) { b.dim[0] = {0, INT32_MAX, INT32_MIN}; });
    expect_refusal("x.npy", nullptr, HLDUMP_BAD_BUFFER, "null");
}

TEST_F(Api, RefusesBadArguments) {
    TestBuffer buffer(u8, dense({2}));
    EXPECT_EQ(hldump_write(nullptr, buffer, nullptr).code, HLDUMP_BAD_ARGUMENT);
    EXPECT_EQ(hldump_write("", buffer, nullptr).code, HLDUMP_BAD_ARGUMENT);
    EXPECT_EQ(hldump_write_to_sink(nullptr, "x.npy", buffer, nullptr).code, HLDUMP_BAD_ARGUMENT);

    hldump_options options = {};
    expect_refusal("x.npy", buffer, HLDUMP_BAD_ARGUMENT, "HLDUMP_OPTIONS_INIT", &options);
    options = HLDUMP_OPTIONS_INIT;
    options.compress = 10;
    expect_refusal("x.npy", buffer, HLDUMP_BAD_ARGUMENT, "out of range", &options);
    options = HLDUMP_OPTIONS_INIT;
    options.format = "jpeg";
    expect_refusal("x.npy", buffer, HLDUMP_BAD_ARGUMENT, "unknown format", &options);
    options = HLDUMP_OPTIONS_INIT;
    options.as_complex = 1;
    expect_refusal("x.npy", buffer, HLDUMP_BAD_BUFFER, "float32 or float64", &options);
    expect_refusal("x.tiff", buffer, HLDUMP_UNSUPPORTED, "complex", &options);
}

TEST_F(Api, TakesOptionsFromOlderAndNewerHeaders) {
    TestBuffer buffer(u8, dense({2}));
    struct {
        hldump_options options = HLDUMP_OPTIONS_INIT;
        int64_t newer_field = 0;
    } grown;
    grown.options.format = ".NPY";
    grown.options.struct_size = sizeof grown;
    EXPECT_EQ(dump_of("x", buffer, &grown.options), dump_of("x.npy", buffer));
    grown.newer_field = 1;
    expect_refusal("x.npy", buffer, HLDUMP_UNSUPPORTED, "newer", &grown.options);

    grown.options.struct_size = offsetof(hldump_options, scratch);
    grown.options.compress = 99;
    EXPECT_EQ(dump_of("x", buffer, &grown.options), dump_of("x.npy", buffer));
}

TEST_F(Api, MoreThanFourGibibytesFromOneElement) {
    TestBuffer buffer(u8, {{0, 65536, 0}, {0, 65537, 0}});
    struct Counter {
        std::string start;
        uint64_t size = 0;
    };
    const auto count = [&](const char *name) {
        Counter counter;
        const hldump_sink sink = {&counter,
                                  [](void *context, const void *data, size_t size) {
                                      auto &self = *static_cast<Counter *>(context);
                                      self.start.append(static_cast<const char *>(data), self.size == 0 ? size : 0);
                                      self.size += size;
                                      return int64_t(size);
                                  },
                                  nullptr, nullptr};
        EXPECT_EQ(hldump_write_to_sink(&sink, name, buffer, nullptr).code, HLDUMP_OK);
        EXPECT_EQ(counter.size - counter.start.size(), 65536ULL * 65537);
        return counter.start;
    };
    EXPECT_THAT(count("x.tiff"), testing::StartsWith("II+"));
    EXPECT_THAT(count("x.npy"), HasSubstr("(65537, 65536)"));
    expect_refusal("x.mat", buffer, HLDUMP_UNSUPPORTED, "use .npy");

    TestBuffer deep(u8, {{0, 1, 0}, {0, 1, 0}, {0, 1, 0}, {0, 65536, 0}, {0, 32768, 0}});
    expect_refusal("x.tmp", deep, HLDUMP_UNSUPPORTED, "use .npy");
}

TEST_F(Api, CopiesADirtyDeviceBufferBackFirst) {
    halide_device_interface_t device = {};
    device.copy_to_host = [](void *, halide_buffer_t *buffer) {
        std::memset(buffer->host, 1, 4);
        buffer->set_device_dirty(false);
        return 0;
    };
    TestBuffer buffer(u8, dense({4}));
    buffer.fill(0);
    buffer.raw.device = 1;
    buffer.raw.device_interface = &device;
    EXPECT_EQ(dump_of("x.raw", buffer), std::string(4, 0));
    buffer.raw.set_device_dirty(true);
    EXPECT_EQ(dump_of("x.raw", buffer), std::string(4, 1));

    device.copy_to_host = [](void *, halide_buffer_t *) { return int(halide_error_code_copy_to_host_failed); };
    buffer.raw.set_device_dirty(true);
    testing::internal::CaptureStderr();
    EXPECT_EQ(debug_to_file("new/x.raw", buffer), halide_error_code_copy_to_host_failed);
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "hldump: new/x.raw: cannot copy the buffer from its device: error -14\n");
    EXPECT_TRUE(files_in(".").empty());
}

TEST_F(Api, StatusTextIsOneLineAndFitsItsBuffer) {
    const std::string path = "a\nb" + std::string(5000, 'c') + "/end.npy";
    const hldump_status status = {HLDUMP_IO_ERROR, ENOSPC, "cannot write", nullptr, path.c_str()};
    EXPECT_THAT(text_of(status),
                testing::MatchesRegex("a\\?bc+\\.\\.\\.c+/end.npy: cannot write: No space left on device"));
    const GuardedMemory small(4);
    EXPECT_EQ(std::strlen(hldump_status_text(&status, reinterpret_cast<char *>(small.data), 4)), 3U);
}

TEST_F(Api, SaysSoWhenHandedTheOldSignature) {
    for (const uintptr_t type_code : {0, 2, 9}) {
        testing::internal::CaptureStderr();
        EXPECT_EQ(hldump_debug_to_file(nullptr, "x.tmp", reinterpret_cast<halide_buffer_t *>(type_code)), -13);
        EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("Halide 17 or older"));
    }
}

} // namespace
} // namespace test
