// An open file, which may be a temporary one with no name.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace hldump::tool {

class Descriptor {
public:
    using Opener = std::function<void(const std::string &)>;

    // Refuses a negative one, giving errno as the cause.
    explicit Descriptor(int number);
    Descriptor(const Descriptor &) = delete;
    Descriptor &operator=(const Descriptor &) = delete;
    ~Descriptor();

    // An empty file in TMPDIR, which is gone once it is neither open nor mapped.
    static std::shared_ptr<Descriptor> temporary();
    // The same in the folder of `path`. It has a name
    // only during `open_by_name`, for a library that must open files itself.
    static std::shared_ptr<Descriptor> temporary_beside(const std::string &path, const Opener &open_by_name = {});

    int number() const {
        return number_;
    }

    uint64_t size() const;

    // These two are for a temporary file, and say so when they refuse.
    void append(const uint8_t *data, size_t size) const;
    // Takes the disk's blocks now, since a write through a mapping to a full disk raises SIGBUS.
    void reserve(uint64_t size) const;

    // The first `size` bytes, which is not 0. The mapping may outlive the descriptor.
    std::shared_ptr<uint8_t> map(uint64_t size, bool writable) const;

private:
    // An empty folder stands for TMPDIR.
    static std::shared_ptr<Descriptor> temporary_in(const std::string &folder, const Opener &open_by_name);

    int number_;
    std::string folder_; // of a temporary file
};

} // namespace hldump::tool
