#include "core/descriptor.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/error.h"

namespace hldump::tool {
namespace {

const char *temporary_folder() {
    const char *folder = std::getenv("TMPDIR");
    return folder != nullptr && *folder != 0 ? folder : "/tmp";
}

[[noreturn]] void refuse_temporary(const std::string &folder, const char *verb, int error) {
    fail("cannot {} a temporary file in {}: {}{}", verb, folder.empty() ? temporary_folder() : folder,
         std::strerror(error), folder.empty() ? "; set TMPDIR to another folder" : "");
}

} // namespace

Descriptor::Descriptor(int number) : number_(number) {
    if (number < 0) {
        fail("{}", std::strerror(errno));
    }
}

Descriptor::~Descriptor() {
    close(number_);
}

std::shared_ptr<Descriptor> Descriptor::temporary() {
    return temporary_in("", {});
}

std::shared_ptr<Descriptor> Descriptor::temporary_beside(const std::string &path, const Opener &open_by_name) {
    return temporary_in(std::filesystem::absolute(path).parent_path().string(), open_by_name);
}

std::shared_ptr<Descriptor> Descriptor::temporary_in(const std::string &folder, const Opener &open_by_name) {
    std::string path = fmt::format("{}/.hldump-XXXXXX", folder.empty() ? temporary_folder() : folder);
    const int number = mkstemp(path.data());
    if (number < 0) {
        refuse_temporary(folder, "make", errno);
    }
    const std::unique_ptr<const char, int (*)(const char *)> name(path.c_str(), unlink);
    auto file = std::make_shared<Descriptor>(number);
    file->folder_ = folder;
    if (open_by_name) {
        open_by_name(path);
    }
    return file;
}

uint64_t Descriptor::size() const {
    const off_t size = lseek(number_, 0, SEEK_END);
    if (size < 0) {
        fail("cannot map the file: {}", std::strerror(errno));
    }
    return size;
}

void Descriptor::append(const uint8_t *data, size_t size) const {
    while (size != 0) {
        const ssize_t written = write(number_, data, size);
        if (written < 0) {
            refuse_temporary(folder_, "write", errno);
        }
        data += written;
        size -= written;
    }
}

void Descriptor::reserve(uint64_t size) const {
    // An attempt that is bound to fail would fill the disk for everybody first.
    struct statvfs disk {};
    if (fstatvfs(number_, &disk) == 0 && disk.f_blocks != 0 && size > uint64_t{disk.f_bavail} * disk.f_frsize) {
        refuse_temporary(folder_, "write", ENOSPC);
    }
    int error = EINTR;
    while (error == EINTR) {
#ifdef __APPLE__
        error = ftruncate(number_, static_cast<off_t>(size)) == 0 ? 0 : errno; // it has no posix_fallocate
#else
        error = posix_fallocate(number_, 0, static_cast<off_t>(size));
#endif
    }
    if (error != 0) {
        refuse_temporary(folder_, "write", error);
    }
}

std::shared_ptr<uint8_t> Descriptor::map(uint64_t size, bool writable) const {
    void *address = mmap(nullptr, size, writable ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED, number_, 0);
    if (address == MAP_FAILED) {
        fail("cannot map the file: {}", std::strerror(errno));
    }
    return {static_cast<uint8_t *>(address), [size](uint8_t *start) { munmap(start, size); }};
}

} // namespace hldump::tool
