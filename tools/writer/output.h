// Output that nobody sees half written.
#pragma once

#include <exception>
#include <functional>
#include <string>
#include <string_view>

#include "hldump.h"

namespace hldump::tool {

// Takes the place of `path` on commit(), through the runtime's platform hooks. Otherwise it leaves
// nothing behind.
class OutputFile {
public:
    explicit OutputFile(std::string path);
    OutputFile(const OutputFile &) = delete;
    OutputFile &operator=(const OutputFile &) = delete;
    ~OutputFile();

    void append(std::string_view bytes);
    // For a writer that goes back to patch its headers. Do not mix it with append().
    void write_at(uint64_t offset, std::string_view bytes);
    // Puts what there is so far at the path, and keeps it there whatever follows.
    void publish();
    void commit();

    uint64_t size() const {
        return size_;
    }

private:
    std::string path_;
    uint64_t size_ = 0;
    hldump_file file_{};
    bool open_ = false;
};

// Lets the runtime, which no exception may pass through, write to a function that may refuse.
class CallbackSink {
public:
    explicit CallbackSink(std::function<void(std::string_view)> write);
    CallbackSink(const CallbackSink &) = delete;
    CallbackSink &operator=(const CallbackSink &) = delete;

    const hldump_sink *get() const {
        return &sink_;
    }
    // Throws the function's refusal, if it made one.
    void rethrow() const;

private:
    std::function<void(std::string_view)> write_;
    std::exception_ptr failure_;
    hldump_sink sink_{};
};

} // namespace hldump::tool
