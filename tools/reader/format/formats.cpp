// Tells a file's format by its content.
#include "reader/format/formats.h"

#include "core/error.h"
#include "core/text.h"
#include "reader/format/tar.h"

namespace hldump::tool {
namespace {

using namespace std::string_view_literals;

struct Format {
    const char *name = nullptr;
    void (*read)(const File &, Found &) = nullptr;
};

bool has_magic(const Bytes &bytes, std::initializer_list<std::string_view> magics, size_t offset = 0) {
    for (const std::string_view magic : magics) {
        if (offset <= bytes.size && starts_with(bytes.text().substr(offset), magic)) {
            return true;
        }
    }
    return false;
}

bool looks_like_json(const Bytes &bytes) {
    std::string_view text = bytes.text().substr(0, 4096);
    text = trimmed(text.substr(starts_with(text, "\xef\xbb\xbf") ? 3 : 0));
    return (starts_with(text, "[") || starts_with(text, "{")) && text.find('\0') == std::string_view::npos;
}

Format format_by_signature(const Bytes &bytes) {
    // First, since a tmp file's width can spell the start of any signature.
    if (is_tmp(bytes)) {
        return {"tmp", read_tmp};
    }
    if (has_magic(bytes, {"\x93NUMPY"})) {
        return {"npy", read_npy};
    }
    if (has_magic(bytes, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})) {
        return {"TIFF", read_tiff};
    }
    if (has_magic(bytes, {"\x89PNG\r\n\x1a\n"})) {
        return {"PNG", read_png};
    }
    if (has_magic(bytes, {"PK\3\4", "PK\5\6"})) {
        return {"npz", read_npz};
    }
    if (has_magic(bytes, {"\0\1IM"sv, "\1\0MI"sv}, 124)) {
        return {"MAT", read_mat};
    }
    if (has_magic(bytes, {"\0\0\0\0{"sv}, 4)) {
        return {"safetensors", read_safetensors};
    }
    if (has_magic(bytes, {"\xff\xd8\xff"})) {
        return {"JPEG", read_jpeg};
    }
    if (is_hdf5(bytes)) {
        return {has_magic(bytes, {"MATLAB"}) ? "MAT 7.3" : "HDF5", read_hdf5};
    }
    return {};
}

// Why a file with this extension cannot be read, if the extension promises a dump at all.
const char *broken_promise(const Bytes &bytes, const std::string &extension) {
    if (has_magic(bytes, {"# Created by Octave", "# name: ", "Octave-1-"})) {
        return "this is Octave's own format; save it with `save -v7`";
    }
    if (has_magic(bytes, {"\xff\xfe", "\xfe\xff"}) && extension == "json") {
        return "this JSON is UTF-16; save it as UTF-8";
    }
    if (extension == "raw") {
        return "a raw file does not say what it holds; give --type and --shape";
    }
    if (extension == "mat" && bytes.size != 0) {
        return "this is not a MAT file of level 5 or 7.3, or it is cut short; save it with `save -v7`";
    }
    for (const char *known : {"npy", "npz", "tif", "tiff", "png", "jpg", "jpeg", "h5", "hdf5", "safetensors", "mat"}) {
        if (extension == known) {
            return bytes.size == 0 ? "the file is empty"
                                   : "its content is not what its extension says, nor any other known format; it may "
                                     "be cut short or damaged";
        }
    }
    return nullptr;
}

} // namespace

void Found::add(const std::string &name, const std::function<Stage()> &make) {
    try {
        stages.push_back(make());
    } catch (const Error &error) {
        stages.push_back(absent_stage(name, error.what(), Absence::damaged));
    }
}

void Found::ends_at(const Bytes &bytes, uint64_t end, std::string_view what) {
    if (const std::optional<Gap> gap = gap_after(bytes, end, what)) {
        gaps.push_back(*gap);
    }
}

std::optional<Dump> read_dump_if_known(File file, const std::string &name, const RawLayout &raw) {
    std::string extension = extension_of(name);
    const bool named_gzip = ends_with(extension, "gz");
    extension = extension.substr(0, extension.find('.'));
    const bool told_raw = extension == "raw" && !raw.type.empty();
    if (is_gzip(file.bytes) && !is_tmp(file.bytes)) {
        // Raw values may start like gzip by chance.
        const bool may_be_plain = told_raw && !named_gzip;
        try {
            File expanded = expand_gzip(file.bytes);
            file = may_be_plain && expanded.bytes.size == 0 && expanded.gzip_was_cut ? file : expanded;
        } catch (const Error &) {
            if (!may_be_plain) {
                throw;
            }
        }
    }
    if (!told_raw && is_tar(file.bytes)) {
        Dump capture = read_capture(file.bytes);
        capture.gaps.insert(capture.gaps.end(), file.gaps.begin(), file.gaps.end());
        if (file.gzip_was_cut) {
            capture.gaps.push_back({GapKind::unfinished, "the gzip stream is cut short"});
        }
        return capture;
    }
    if (file.gzip_was_cut) {
        fail("the gzip stream is cut short");
    }
    Format format = told_raw ? Format() : format_by_signature(file.bytes);
    const char *broken = format.read != nullptr || told_raw ? nullptr : broken_promise(file.bytes, extension);
    if (broken != nullptr) {
        fail("{}", broken);
    }
    if (format.read == nullptr && extension == "tmp") {
        format = {"tmp", read_tmp};
    } else if (format.read == nullptr && (extension == "json" || (raw.type.empty() && looks_like_json(file.bytes)))) {
        format = {"JSON", read_json};
    }

    Found found{stem_of(name), {}, {}, file.gaps};
    if (format.read != nullptr) {
        format.read(file, found);
    } else if (!raw.type.empty()) {
        read_raw(file, raw, found);
    } else {
        return std::nullopt;
    }
    Dump dump;
    dump.format = format.read != nullptr ? format.name : "raw";
    dump.warnings = std::move(found.warnings);
    dump.gaps = std::move(found.gaps);
    dump.frames = frames_of(std::move(found.stages));
    for (Frame &frame : dump.frames) {
        for (Stage &stage : frame.stages) {
            stage.output = true;
        }
    }
    return dump;
}

Dump read_dump(File file, const std::string &name, const RawLayout &raw) {
    const uint64_t size = file.bytes.size;
    std::optional<Dump> dump = read_dump_if_known(std::move(file), name, raw);
    if (!dump && size == 0) {
        fail("the file is empty");
    }
    if (!dump && extension_of(name) == "tar") {
        fail("this is not a capture, or it is cut before its first member");
    }
    if (!dump) {
        fail("its content is no capture, npy, npz, TIFF, MAT, tmp, HDF5, safetensors, JSON, PNG or JPEG; convert it "
             "to one of those, or give --type and --shape to read it as raw values");
    }
    return std::move(*dump);
}

} // namespace hldump::tool
