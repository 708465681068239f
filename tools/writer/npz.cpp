// npz, through libzip. The runtime first writes all the npy files into one temporary file, so that
// only one tensor is in memory at a time.
#include <cerrno>
#include <tuple>

#include <zip.h>

#include "core/descriptor.h"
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

// Shows libzip an OutputFile as an archive that does not exist yet.
class ZipDestination {
public:
    explicit ZipDestination(OutputFile &file) : file_(file) {
    }

    // Null on failure. This must outlive the archive.
    zip_t *open() {
        const auto call = [](void *self, void *data, zip_uint64_t size, zip_source_cmd_t command) {
            return static_cast<ZipDestination *>(self)->answer(command, data, size);
        };
        zip_source_t *source = zip_source_function_create(call, this, nullptr);
        zip_t *archive = zip_open_from_source(source, ZIP_CREATE, nullptr);
        if (archive == nullptr) {
            zip_source_free(source);
        }
        return archive;
    }

    std::string failure; // why a write failed

private:
    zip_int64_t answer(zip_source_cmd_t command, void *data, zip_uint64_t size) {
        switch (command) {
        case ZIP_SOURCE_SUPPORTS:
            return ZIP_SOURCE_SUPPORTS_WRITABLE;
        case ZIP_SOURCE_STAT:
            zip_error_set(&error_, ZIP_ER_READ, ENOENT);
            return -1;
        case ZIP_SOURCE_ERROR:
            return zip_error_to_data(&error_, data, size);
        case ZIP_SOURCE_TELL_WRITE:
            return position_;
        case ZIP_SOURCE_SEEK_WRITE:
            position_ = zip_source_seek_compute_offset(position_, file_.size(), data, size, &error_);
            return position_ < 0 ? -1 : 0;
        case ZIP_SOURCE_WRITE:
            return write({static_cast<const char *>(data), size});
        default:
            return 0;
        }
    }

    zip_int64_t write(std::string_view bytes) {
        try {
            file_.write_at(position_, bytes);
        } catch (const Error &error) {
            failure = error.what();
            zip_error_set(&error_, ZIP_ER_WRITE, EIO);
            return -1;
        }
        position_ += static_cast<zip_int64_t>(bytes.size());
        return static_cast<zip_int64_t>(bytes.size());
    }

    OutputFile &file_;
    zip_int64_t position_ = 0;
    zip_error_t error_{};
};

} // namespace

void write_npz(const std::string &path, const std::vector<Tensor> &tensors, int level) {
    OutputFile output(path);
    const std::shared_ptr<Descriptor> draft = Descriptor::temporary_beside(path);
    std::vector<uint64_t> ends = {0};
    for (const Tensor &tensor : tensors) {
        report_progress("writing", ends.size() - 1, tensors.size());
        encode_tensor(tensor, "npy", [&](std::string_view bytes) {
            draft->append(reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size());
        });
        ends.push_back(draft->size());
    }
    const std::shared_ptr<uint8_t> members = draft->map(ends.back(), false);

    ZipDestination destination(output);
    std::unique_ptr<zip_t, void (*)(zip_t *)> archive(destination.open(), zip_discard);
    if (!archive) {
        fail("cannot start a zip");
    }
    for (size_t i = 0; i < tensors.size(); i++) {
        zip_source_t *source = zip_source_buffer(archive.get(), members.get() + ends[i], ends[i + 1] - ends[i], 0);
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
        fail("{}", destination.failure.empty() ? zip_strerror(archive.get()) : destination.failure);
    }
    std::ignore = archive.release(); // zip_close freed it
    output.commit();
}

} // namespace hldump::tool
