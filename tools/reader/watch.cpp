#include "reader/watch.h"

#include <list>
#include <mutex>
#include <sys/stat.h>

namespace hldump::tool {
namespace {

struct MappedFile {
    Bytes bytes;
    int descriptor;
    std::string path;
};

struct Watch {
    std::mutex mutex;
    std::list<MappedFile> files;
    std::string shrunken;

    void look_at(const MappedFile &file) {
        struct stat status {};
        if (fstat(file.descriptor, &status) == 0 && static_cast<uint64_t>(status.st_size) < file.bytes.size) {
            shrunken = file.path;
        }
    }
};

Watch *the_watch = nullptr; // never freed, so that it outlives every file

} // namespace

void watch_mapped_files() {
    the_watch = new Watch();
}

std::shared_ptr<const void> watched(const Bytes &bytes, int descriptor, const std::string &path) {
    if (the_watch == nullptr) {
        return bytes.owner;
    }
    const std::lock_guard lock(the_watch->mutex);
    const auto place = the_watch->files.insert(the_watch->files.end(), {bytes, descriptor, path});
    return {&*place, [place](const MappedFile *) {
                const std::lock_guard again(the_watch->mutex);
                the_watch->look_at(*place);
                the_watch->files.erase(place);
            }};
}

std::string shrunken_file_text() {
    if (the_watch == nullptr) {
        return "";
    }
    const std::lock_guard lock(the_watch->mutex);
    for (const MappedFile &file : the_watch->files) {
        the_watch->look_at(file);
    }
    return the_watch->shrunken.empty() ? "" : the_watch->shrunken + " was cut short while it was being read";
}

} // namespace hldump::tool
