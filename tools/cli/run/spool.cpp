#include "cli/run/spool.h"

#include <cstring>
#include <fstream>
#include <map>

#include "../../../runtime/base/run_protocol.h"
#include "core/error.h"
#include "core/text.h"
#include "reader/format/tar.h"
#include "writer/formats.h"

namespace hldump::tool {
namespace {

namespace fs = std::filesystem;

// A program that crashed may have written anywhere, so nothing in a spool is trusted.
void require(bool holds) {
    if (!holds) {
        fail("the program wrote over it");
    }
}

template<size_t size>
std::string text_of(const char (&field)[size]) {
    return {field, strnlen(field, size)};
}

// What lies past the `written` bytes of the file.
std::string unwritten_members(const run::Spool &spool, uint64_t written) {
    std::string bytes;
    const int newer = spool.starts[1] > spool.starts[0] ? 1 : 0;
    for (const int buffer : {1 - newer, newer}) {
        const uint64_t start = spool.starts[buffer], from = written + bytes.size();
        const uint64_t end = buffer == newer ? spool.end : std::min(spool.end, spool.starts[newer]);
        if (from < end) {
            require(start <= from && end - start <= sizeof spool.buffers[buffer]);
            bytes.append(spool.buffers[buffer] + (from - start), spool.buffers[buffer] + (end - start));
        }
    }
    return bytes;
}

// The whole lines as one array, and what there is of the next as another.
std::vector<Array> arrays_of(const run::SpooledBatch &batch) {
    const std::optional<Type> type = type_named(text_of(batch.type));
    require(type && batch.rank >= 0 && size_t(batch.rank) <= std::size(batch.min) && batch.line >= 0);
    Box first;
    uint64_t size = size_of(*type);
    for (int d = 0; d < batch.rank; d++) {
        first.push_back({batch.min[d], batch.extent[d]});
        size *= batch.extent[d];
        require(batch.extent[d] > 0 && size <= sizeof batch.values);
    }
    require(size * batch.records <= sizeof batch.values);
    const auto record = [&](int32_t index) {
        Box box = first;
        for (int d = 0; d < batch.rank; d++) {
            const int32_t line = batch.line > 0 ? batch.line : batch.records;
            box[d].min += box[d].extent * (d == batch.along ? index % line : d == batch.across ? index / line : 0);
        }
        return Array::dense(*type, box, batch.values + index * size, nullptr);
    };
    std::vector<Array> arrays;
    const int32_t in_lines = batch.line > 0 ? batch.records / batch.line * batch.line : 0;
    for (const auto &[from, to] : {std::pair(0, in_lines), std::pair(in_lines, batch.records)}) {
        if (from < to) {
            const NewArray merged(*type, bounding_box(record(from).box, record(to - 1).box));
            for (int32_t index = from; index < to; index++) {
                merged.paste(record(index));
            }
            arrays.push_back(merged.array);
        }
    }
    return arrays;
}

std::string batch_members(const run::Spool &spool, const fs::path &capture) {
    std::map<std::string, int64_t, std::less<>> counts;
    for (const run::SpooledBatch &batch : spool.batches) {
        if (batch.records > 0) {
            counts[text_of(batch.folder)] = 0;
        }
    }
    if (counts.empty()) {
        return "";
    }
    walk_tar(map_file(capture).bytes, [&](std::string_view name, uint64_t /*offset*/, uint64_t /*size*/) {
        const auto count = counts.find(name.substr(0, name.rfind('/') + 1));
        if (count != counts.end() && ends_with(name, ".npy")) {
            count->second++;
        }
        return true;
    });
    std::string members;
    for (const run::SpooledBatch &batch : spool.batches) {
        for (const Array &array : batch.records > 0 ? arrays_of(batch) : std::vector<Array>()) {
            std::string npy;
            encode_tensor({"", array.type, array.box, false, [&] { return array; }}, "npy",
                          [&](std::string_view bytes) { npy += bytes; });
            const std::string folder = text_of(batch.folder);
            members += tar_member(
                fmt::format("{}{}@{}.npy", folder, counts[folder]++, fmt::join(mins_of(array.box), ",")), npy);
        }
    }
    return members;
}

} // namespace

void finish_from_spool(const fs::path &capture, const fs::path &spool_path) {
    const File file = map_file(spool_path);
    const auto *spool = reinterpret_cast<const run::Spool *>(file.bytes.data);
    if (file.bytes.size != sizeof *spool || spool->mark != run::spool_mark) {
        return;
    }
    std::ofstream out(capture, std::ios::binary | std::ios::app);
    const uint64_t written = fs::file_size(capture);
    if (written > spool->end) {
        fs::resize_file(capture, spool->end); // it died in the middle of a member
    }
    out << unwritten_members(*spool, written) << std::flush;
    out << batch_members(*spool, capture) << std::string(2 * tar_block_size, '\0');
}

} // namespace hldump::tool
