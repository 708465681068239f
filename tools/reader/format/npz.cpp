// npz: a zip of npy files, read through libzip.
#include <zip.h>

#include "core/error.h"
#include "core/text.h"
#include "reader/format/formats.h"

namespace hldump::tool {
namespace {

using ZipArchive = std::shared_ptr<zip_t>;

ZipArchive open_zip(const Bytes &bytes) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_buffer_create(bytes.data, bytes.size, 0, &error);
    zip_t *archive = source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, &error);
    if (archive == nullptr) {
        const std::string cause = zip_error_strerror(&error);
        zip_source_free(source);
        zip_error_fini(&error);
        fail("cut short or damaged: {}", cause);
    }
    return {archive, [owner = bytes.owner](zip_t *opened) { zip_discard(opened); }};
}

// The member's first `size` bytes. Its checksum is verified if that is all of them.
Bytes read_zip_member(const ZipArchive &archive, uint64_t index, uint64_t size) {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t *)> member(zip_fopen_index(archive.get(), index, 0),
                                                                    zip_fclose);
    if (!member) {
        fail("{}", zip_strerror(archive.get()));
    }
    const NewArray buffer(Type::u8, box_with_extents({static_cast<int64_t>(size) + 1}));
    const zip_int64_t got = zip_fread(member.get(), buffer.data, size);
    if (got < 0 || zip_fread(member.get(), buffer.data + size, 1) < 0) {
        fail("damaged: {}", zip_file_strerror(member.get()));
    }
    return {buffer.data, static_cast<uint64_t>(got), buffer.array.owner};
}

Stage npz_stage(const ZipArchive &archive, const zip_stat_t &member, const std::string &name) {
    constexpr uint64_t longest_header = 1 << 14;
    const Bytes start = read_zip_member(archive, member.index, std::min(member.size, longest_header));
    NpyHeader header;
    try {
        header = NpyHeader::parse(start);
    } catch (const Error &error) {
        return absent_stage(name, error.what());
    }
    if (header.file_size() != member.size) {
        fail("damaged: it holds {} bytes, but its header calls for {}", member.size, header.file_size());
    }
    Stage stage = single_record_stage(name, header.type, header.box, [archive, header, index = member.index] {
        return header.array(read_zip_member(archive, index, header.file_size()));
    });
    stage.complex = header.complex;
    return stage;
}

} // namespace

void read_npz(const File &file, Found &found) {
    const ZipArchive archive = open_zip(file.bytes);
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); i++) {
        zip_stat_t member;
        if (zip_stat_index(archive.get(), i, 0, &member) != 0) {
            fail("damaged: {}", zip_strerror(archive.get()));
        }
        const std::string path = member.name;
        if (ends_with(path, ".npy")) {
            with_context(path, [&] {
                require_plausible(member.size, file.bytes.size, max_deflate_ratio);
                found.stages.push_back(npz_stage(archive, member, path.substr(0, path.size() - 4)));
            });
        }
    }
    if (found.stages.empty() && zip_get_num_entries(archive.get(), 0) != 0) {
        fail("this zip holds no .npy files; save a PyTorch checkpoint as .safetensors or .npz, and unpack any other");
    }
}

} // namespace hldump::tool
