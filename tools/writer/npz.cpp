// npz, through libzip. The runtime first writes all the npy files into one temporary file, so that
// only one tensor is in memory at a time.
#include <tuple>

#include <zip.h>

#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"
#include "writer/formats.h"

namespace hldump::tool {
namespace {

// Whoever unpacks the zip must not be led out of its folder.
std::string npz_member_name(const std::string &name) {
    for (const std::string_view part : split(name, '/')) {
        if (part.empty() || part == ".." || part.find_first_of(std::string_view("\\\0", 2)) != std::string_view::npos) {
            return escape_name(name) + ".npy";
        }
    }
    return name + ".npy";
}

} // namespace

void write_npz(const std::string &path, const std::vector<Tensor> &tensors, int level) {
    const TemporarySibling members(path);
    std::vector<uint64_t> ends = {0};
    OutputFile file(members.path());
    for (const Tensor &tensor : tensors) {
        report_progress("writing", ends.size() - 1, tensors.size());
        append_tensor(file, tensor, "npy");
        ends.push_back(file.size());
    }
    file.commit();

    TemporarySibling output(path);
    std::unique_ptr<zip_t, void (*)(zip_t *)> archive(
        zip_open(output.path().c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
    if (!archive) {
        fail("cannot start a zip");
    }
    for (size_t i = 0; i < tensors.size(); i++) {
        zip_source_t *source = zip_source_file(archive.get(), members.path().c_str(), ends[i],
                                               static_cast<zip_int64_t>(ends[i + 1] - ends[i]));
        const zip_int64_t index =
            source == nullptr ? -1 : zip_file_add(archive.get(), npz_member_name(tensors[i].name).c_str(), source, 0);
        if (index < 0) {
            zip_source_free(source);
        }
        // A fixed date, 1980-01-01, makes equal tensors give equal files.
        if (index < 0 || zip_file_set_dostime(archive.get(), index, 0, 1 << 5 | 1, 0) != 0 ||
            zip_set_file_compression(archive.get(), index, level == 0 ? ZIP_CM_STORE : ZIP_CM_DEFLATE, level) != 0) {
            fail("{}: {}", tensors[i].name, zip_strerror(archive.get()));
        }
    }
    if (zip_close(archive.get()) != 0) {
        fail("{}", zip_strerror(archive.get()));
    }
    std::ignore = archive.release(); // zip_close freed it
    output.commit();
}

} // namespace hldump::tool
