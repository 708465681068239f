// A sink that collects a dump in a string, and can be made to misbehave.
#pragma once

#include <cerrno>
#include <functional>
#include <mutex>
#include <string>

#include <gtest/gtest.h>

#include "hldump.h"

namespace test {

class MemorySink {
public:
    explicit MemorySink(bool can_seek = true, bool takes_spans = true)
        : sink{this, append, can_seek ? put_at : nullptr, takes_spans ? append_spans : nullptr} {
    }

    hldump_sink sink;
    std::string bytes;
    int calls = 0;
    // Given the call's number and the size on offer, returns what the sink is to.
    std::function<int64_t(int call, size_t size)> answer = [](int, size_t size) { return int64_t(size); };

private:
    std::mutex mutex;
    bool has_seeked = false;

    int64_t put(const void *data, size_t size, uint64_t offset) {
        const int64_t taken = answer(calls++, size);
        if (taken > 0 && size_t(taken) <= size) {
            bytes.resize(std::max<size_t>(bytes.size(), offset + taken));
            bytes.replace(offset, taken, static_cast<const char *>(data), taken);
        }
        return taken;
    }

    static int64_t append(void *context, const void *data, size_t size) {
        auto &self = *static_cast<MemorySink *>(context);
        EXPECT_FALSE(self.has_seeked) << "an append followed a positioned write";
        return self.put(data, size, self.bytes.size());
    }

    static int64_t put_at(void *context, const void *data, size_t size, uint64_t offset) {
        auto &self = *static_cast<MemorySink *>(context);
        const std::lock_guard<std::mutex> lock(self.mutex);
        self.has_seeked = true;
        return self.put(data, size, offset);
    }

    static int64_t append_spans(void *context, const hldump_span *spans, size_t count) {
        EXPECT_LE(count, 1024U);
        std::string joined;
        for (size_t i = 0; i < count; i++) {
            joined.append(static_cast<const char *>(spans[i].data), spans[i].size);
        }
        return append(context, joined.data(), joined.size());
    }
};

inline std::string text_of(const hldump_status &status) {
    char text[1024];
    return hldump_status_text(&status, text, sizeof text);
}

// The file that `buffer` makes, which must succeed.
inline std::string dump_of(const std::string &name, halide_buffer_t *buffer, const hldump_options *options = nullptr) {
    MemorySink memory;
    const hldump_status status = hldump_write_to_sink(&memory.sink, name.c_str(), buffer, options);
    EXPECT_EQ(status.code, HLDUMP_OK) << text_of(status);
    return memory.bytes;
}

inline const std::vector<std::string> all_extensions = {"tiff", "mat", "tmp",    "npy",
                                                        "h5",   "raw", "raw.gz", "safetensors"};

} // namespace test
