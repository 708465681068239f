#include "reader/file.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/text.h"
#include "reader/inflate.h"
#include "reader/watch.h"

namespace hldump::tool {
namespace {

constexpr size_t stream_buffer_size = size_t{256} * 1024;

File map_whole(const std::shared_ptr<Descriptor> &source) {
    const uint64_t size = source->size();
    const std::shared_ptr<uint8_t> mapping = size > 0 ? source->map(size, false) : nullptr;
    const uint8_t *data = size > 0 ? mapping.get() : reinterpret_cast<const uint8_t *>("");
    // The path works only while the file is open.
    const auto owner =
        std::make_shared<std::pair<std::shared_ptr<Descriptor>, std::shared_ptr<uint8_t>>>(source, mapping);
    return {{data, size, owner}, fmt::format("/dev/fd/{}", source->number())};
}

} // namespace

File map_file(const std::string &path) {
    const auto source =
        std::make_shared<Descriptor>(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    if (fstat(source->number(), &status) == 0 && S_ISREG(status.st_mode)) {
        File file = map_whole(source);
        file.path = path == "-" ? file.path : path;
        file.temporary = false;
        file.bytes.owner = watched(file.bytes, source->number(), path);
        return file;
    }
    const std::shared_ptr<Descriptor> spool = Descriptor::temporary();
    std::vector<uint8_t> buffer(stream_buffer_size);
    while (const ssize_t size = ::read(source->number(), buffer.data(), buffer.size())) {
        if (size < 0) {
            fail("{}", std::strerror(errno));
        }
        spool->append(buffer.data(), size);
    }
    return map_whole(spool);
}

File expand_gzip(const Bytes &bytes, uint64_t enough) {
    const std::shared_ptr<Descriptor> spool = Descriptor::temporary();
    const std::optional<uint64_t> end = inflate_stream(
        bytes, [&](const uint8_t *data, size_t size) { spool->append(data, size); }, enough);
    File file = map_whole(spool);
    file.gzip_was_cut = !end;
    if (const std::optional<Gap> gap = gap_after(bytes, end.value_or(bytes.size), "the gzip stream")) {
        file.gaps.push_back(*gap);
    }
    return file;
}

std::optional<Gap> gap_after(const Bytes &bytes, uint64_t end, std::string_view what) {
    const size_t start = bytes.text().find_first_not_of('\0', end);
    if (start == std::string_view::npos) {
        return std::nullopt;
    }
    return Gap{GapKind::unread,
               fmt::format("{} from offset {} went unread", counted(bytes.size - start, "byte"), grouped(start)),
               fmt::format("{} ends before that; if files were joined, give each by itself", what)};
}

} // namespace hldump::tool
