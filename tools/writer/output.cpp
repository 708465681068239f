#include "writer/output.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

#include "core/error.h"

namespace hldump::tool {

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
    while (!bytes.empty()) {
        const int64_t taken = file_.sink.write(file_.sink.context, bytes.data(), bytes.size());
        if (taken <= 0) {
            fail("cannot write: {}", std::strerror(taken == 0 ? EIO : static_cast<int>(-taken)));
        }
        bytes.remove_prefix(taken);
    }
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

TemporarySibling::TemporarySibling(const std::string &path) {
    namespace fs = std::filesystem;
    std::error_code error;
    // A link stays a link, to the new file.
    const fs::path resolved = fs::weakly_canonical(path, error);
    const fs::path destination = error ? fs::path(path) : resolved;
    if (fs::exists(destination, error) && !fs::is_regular_file(destination, error)) {
        fail("this format can only be written to a regular file");
    }
    destination_ = destination.string();
    static int serial = 0;
    for (int descriptor = -1; descriptor < 0 || close(descriptor) != 0;) {
        temporary_ = (destination.parent_path() / fmt::format(".hldump-{}-{}", getpid(), serial++)).string();
        descriptor = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno != EEXIST) {
            fail("cannot create the file: {}", std::strerror(errno));
        }
    }
}

TemporarySibling::~TemporarySibling() {
    if (!temporary_.empty()) {
        unlink(temporary_.c_str());
    }
}

void TemporarySibling::commit() {
    if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) {
        fail("cannot finish the file: {}", std::strerror(errno));
    }
    temporary_.clear();
}

} // namespace hldump::tool
