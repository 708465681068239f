#include "cli/run/strip_algorithms.h"

#include <filesystem>
#include <fstream>

#include "core/error.h"
#include "core/text.h"
#include "reader/format/tar.h"

namespace hldump::tool {

void strip_algorithms(const std::string &path) {
    const File file = map_file(path);
    const std::string_view bytes = file.bytes.text();
    std::vector<std::string_view> kept;
    size_t end = 0;
    bool has_algorithm = false;
    const std::vector<Gap> gaps = walk_tar(file.bytes, [&](std::string_view name, uint64_t offset, uint64_t size) {
        const size_t blocks = (size + tar_block_size - 1) / tar_block_size;
        const size_t next = std::min<size_t>(offset + blocks * tar_block_size, bytes.size());
        if (starts_with(name, "@algorithms/") || ends_with(name, "/@algorithm.json")) {
            has_algorithm = true;
        } else {
            kept.push_back(bytes.substr(end, next - end));
        }
        end = next;
        return true;
    });
    // A member that was cut short may be an algorithm.
    if (gaps.empty()) {
        kept.push_back(bytes.substr(end));
    }
    if (!has_algorithm && (gaps.empty() || end == bytes.size())) {
        return;
    }
    const std::string draft = path + ".new";
    std::ofstream out(draft, std::ios::binary);
    for (const std::string_view part : kept) {
        out << part;
    }
    out.close();
    if (!out) {
        fail("cannot write {}, so {} still holds its algorithm", draft, path);
    }
    std::filesystem::rename(draft, path);
}

} // namespace hldump::tool
