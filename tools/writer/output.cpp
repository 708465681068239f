#include "writer/output.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/error.h"

namespace hldump::tool {
namespace {

void write_all(std::string_view bytes, const std::function<int64_t(std::string_view)> &write) {
    while (!bytes.empty()) {
        const int64_t taken = write(bytes);
        if (taken <= 0) {
            fail("cannot write: {}", std::strerror(taken == 0 ? EIO : static_cast<int>(-taken)));
        }
        bytes.remove_prefix(taken);
    }
}

} // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
    if (const int error = hldump_platform_open(&file_, path_.c_str(), HLDUMP_SIZE_UNKNOWN)) {
        fail("cannot create the file: {}", std::strerror(error));
    }
    open_ = true;
}

OutputFile::~OutputFile() {
    if (open_) {
        hldump_platform_discard(&file_);
    }
}

void OutputFile::append(std::string_view bytes) {
    size_ += bytes.size();
    write_all(bytes,
              [&](std::string_view rest) { return file_.sink.write(file_.sink.context, rest.data(), rest.size()); });
}

void OutputFile::write_at(uint64_t offset, std::string_view bytes) {
    if (file_.sink.write_at == nullptr) {
        fail("this format can only be written to a regular file");
    }
    size_ = std::max<uint64_t>(size_, offset + bytes.size());
    write_all(bytes, [&](std::string_view rest) {
        return file_.sink.write_at(file_.sink.context, rest.data(), rest.size(), offset + bytes.size() - rest.size());
    });
}

void OutputFile::publish() {
    if (const int error = hldump_platform_publish(&file_)) {
        fail("cannot create the file: {}", std::strerror(error));
    }
}

void OutputFile::commit() {
    open_ = false;
    if (const int error = hldump_platform_close(&file_)) {
        fail("cannot finish the file: {}", std::strerror(error));
    }
}

CallbackSink::CallbackSink(std::function<void(std::string_view)> write) : write_(std::move(write)) {
    sink_.context = this;
    sink_.write = [](void *context, const void *data, size_t size) -> int64_t {
        auto &self = *static_cast<CallbackSink *>(context);
        try {
            self.write_({static_cast<const char *>(data), size});
            return static_cast<int64_t>(size);
        } catch (const std::exception &) {
            self.failure_ = std::current_exception();
            return -EIO;
        }
    };
}

void CallbackSink::rethrow() const {
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

} // namespace hldump::tool
