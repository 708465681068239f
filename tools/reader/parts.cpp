#include "reader/parts.h"

#include "core/text.h"

namespace hldump::tool {
namespace {

std::string part_prefix(const std::filesystem::path &first) {
    return first.stem().string() + ".hldump-";
}

} // namespace

std::filesystem::path part_path(const std::filesystem::path &first, int64_t number) {
    return first.parent_path() / (part_prefix(first) + std::to_string(number) + first.extension().string());
}

std::map<int64_t, std::filesystem::path> later_parts(const std::filesystem::path &first) {
    const std::string prefix = part_prefix(first), suffix = first.extension().string();
    std::map<int64_t, std::filesystem::path> parts;
    std::error_code unused; // a folder that cannot be listed
    for (const auto &entry :
         std::filesystem::directory_iterator(first.has_parent_path() ? first.parent_path() : ".", unused)) {
        const std::string name = entry.path().filename().string();
        if (starts_with(name, prefix) && ends_with(name, suffix)) {
            if (const auto number =
                    parse_integer(name.substr(prefix.size(), name.size() - prefix.size() - suffix.size()))) {
                parts[*number] = first.parent_path() / name;
            }
        }
    }
    return parts;
}

} // namespace hldump::tool
