// npz: a zip of npy files, read through libzip.
#include <algorithm>
#include <cstdlib>

#include <lzma.h>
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
Bytes read_through_libzip(const ZipArchive &archive, uint64_t index, uint64_t size, zip_flags_t flags) {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t *)> member(zip_fopen_index(archive.get(), index, flags),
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

// Most builds of libzip lack LZMA. The stream follows a version, the size of its properties, and those.
Bytes expand_zip_lzma(const Bytes &packed, const zip_stat_t &member, uint64_t size) {
    const Bytes properties = packed.slice(4, packed.number(2, 2), "the LZMA header");
    lzma_filter filters[] = {{LZMA_FILTER_LZMA1, nullptr}, {LZMA_VLI_UNKNOWN, nullptr}};
    if (lzma_properties_decode(filters, nullptr, properties.data, properties.size) != LZMA_OK) {
        fail("damaged: its LZMA header is not valid");
    }
    const std::unique_ptr<lzma_options_lzma, void (*)(void *)> options(
        static_cast<lzma_options_lzma *>(filters[0].options), std::free);
    options->dict_size = std::min<uint64_t>(options->dict_size, size);
    lzma_stream stream = LZMA_STREAM_INIT;
    const std::unique_ptr<lzma_stream, void (*)(lzma_stream *)> closer(&stream, lzma_end);
    if (lzma_raw_decoder(&stream, filters) != LZMA_OK) {
        throw std::bad_alloc();
    }
    const NewArray buffer(Type::u8, box_with_extents({static_cast<int64_t>(size)}));
    stream.next_in = properties.data + properties.size;
    stream.avail_in = packed.data + packed.size - stream.next_in;
    stream.next_out = buffer.data;
    stream.avail_out = size;
    for (lzma_ret result = LZMA_OK; result == LZMA_OK && stream.avail_out != 0;) {
        result = lzma_code(&stream, LZMA_RUN);
    }
    if (stream.avail_out != 0 || (size == member.size && lzma_crc32(buffer.data, size, 0) != member.crc)) {
        fail("damaged: its LZMA data is cut short, or fails its checksum");
    }
    return {buffer.data, size, buffer.array.owner};
}

Bytes read_zip_member(const ZipArchive &archive, const zip_stat_t &member, uint64_t size) {
    if (member.comp_method != ZIP_CM_LZMA) {
        return read_through_libzip(archive, member.index, size, 0);
    }
    const uint64_t needed = size == member.size ? member.comp_size : std::min(member.comp_size, 2 * size + 64);
    return expand_zip_lzma(read_through_libzip(archive, member.index, needed, ZIP_FL_COMPRESSED), member, size);
}

// How many times its size a member can expand to, or 0 for a method that is not read.
uint64_t zip_max_ratio(uint16_t method) {
    switch (method) {
    case ZIP_CM_STORE:
    case ZIP_CM_DEFLATE:
        return max_deflate_ratio;
    case ZIP_CM_LZMA:
        return 1 << 13;
    case ZIP_CM_BZIP2:
        return 1 << 21;
    default:
        return 0;
    }
}

Stage npz_stage(const ZipArchive &archive, const zip_stat_t &member, const std::string &name, uint64_t file_size) {
    constexpr uint64_t longest_header = 1 << 14;
    if (member.encryption_method != ZIP_EM_NONE) {
        return absent_stage(name, "it is encrypted; unpack it first");
    }
    if (zip_max_ratio(member.comp_method) == 0) {
        return absent_stage(name, fmt::format("zip compression method {} is not read; save it with savez_compressed",
                                              member.comp_method));
    }
    require_plausible(member.comp_size, file_size, 1);
    require_plausible(member.size, member.comp_size, zip_max_ratio(member.comp_method));
    const Bytes start = read_zip_member(archive, member, std::min(member.size, longest_header));
    NpyHeader header;
    try {
        header = NpyHeader::parse(start);
    } catch (const Error &error) {
        return absent_stage(name, error.what());
    }
    if (header.file_size() != member.size) {
        fail("damaged: it holds {} bytes, but its header calls for {}", member.size, header.file_size());
    }
    Stage stage = single_record_stage(name, header.type, header.box, [archive, header, member] {
        return header.array(read_zip_member(archive, member, header.file_size()));
    });
    stage.complex = header.complex;
    return stage;
}

// libzip reads one of several zips that are joined, and does not say so. A lone zip's last record
// ends the file, and follows the directory that it points to.
void note_other_zips(const Bytes &bytes, Found &found) {
    constexpr uint64_t last_record_size = 22, zip64_locator_size = 20, zip64_record_size = 56;
    const uint64_t last = bytes.text().rfind("PK\5\6", bytes.size - last_record_size);
    found.ends_at(bytes, last + last_record_size + bytes.number(last + 20, 2), "the zip");
    const uint64_t locator = last - std::min(last, zip64_locator_size);
    const uint64_t expected = starts_with(bytes.text().substr(locator), "PK\6\7")
                                  ? bytes.number(locator + 8, 8) + zip64_record_size + zip64_locator_size
                                  : bytes.number(last + 16, 4) + bytes.number(last + 12, 4);
    if (expected != last) {
        found.gaps.push_back({GapKind::unread,
                              fmt::format("the zip that ends at offset {} does not start the file", grouped(last)),
                              "only one zip was read; if files were joined, give each by itself"});
    }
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
            const std::string name = path.substr(0, path.size() - 4);
            found.add(name, [&] { return npz_stage(archive, member, name, file.bytes.size); });
        } else if (member.size != 0) {
            found.gaps.push_back({GapKind::unread, path + " was not read", "it is not an .npy file", path});
        }
    }
    if (found.stages.empty() && zip_get_num_entries(archive.get(), 0) != 0) {
        fail("this zip holds no .npy files; save a PyTorch checkpoint as .safetensors or .npz, and unpack any other");
    }
    note_other_zips(file.bytes, found);
}

} // namespace hldump::tool
