#include "hldump_golden.h"

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "analysis/explain.h"
#include "core/error.h"
#include "core/halide_buffer.h"
#include "core/text.h"
#include "writer/write.h"

namespace hldump {
namespace {

using namespace tool;

std::string difference_text(Dump golden, const Array &array, const Tolerances &tolerances) {
    // The whole golden was asked about, and not only the array that pairs with the buffer.
    golden.gaps = all_gaps(golden);
    for (Gap &gap : golden.gaps) {
        gap.array.clear();
    }
    Dump actual;
    actual.path = actual.format = "buffer";
    Stage &stage =
        actual.frames.emplace_back().stages.emplace_back(single_record_stage(only_stage(golden).name, array));
    stage.has_mins = stage.output = true;
    const DiffResult result = diff(golden, actual, pair_dumps(golden, actual, {}), {tolerances, false, {}});
    Text text;
    explain(result, text);
    return result.verdict.is_sound() ? "" : text.str();
}

void rewrite(const std::string &golden, const Array &array) {
    write_tensors(golden, {{stem_of(golden), array.type, array.box, false, [&] { return array; }}},
                  {extension_of(golden)});
    std::fprintf(stderr, "hldump: wrote the golden %s\n", printable(golden).c_str());
}

} // namespace

std::string diff_with_golden(const halide_buffer_t &buffer, const std::string &golden, const Tolerance &tolerance) {
    const char *update = std::getenv("HLDUMP_UPDATE_GOLDEN");
    const bool updates = update != nullptr && std::string_view(update) == "1";
    const Array array = view_of(buffer);
    const bool names_stage = std::filesystem::path(golden).filename().string().find(':') != std::string::npos;
    if (!names_stage && !std::filesystem::exists(golden)) {
        if (!updates) {
            fail("the golden {} does not exist; HLDUMP_UPDATE_GOLDEN=1 writes it", golden);
        }
        rewrite(golden, array);
        return "";
    }
    Dump dump = open_dump(golden, starts_with(extension_of(golden), "raw")
                                      ? RawLayout{name_of(array.type), extents_of(array.box)}
                                      : RawLayout());
    const bool is_alone = dump.is_lone_array() && all_gaps(dump).empty();
    select(dump, {});
    const std::string difference = difference_text(dump, array, {tolerance.atol, tolerance.rtol, tolerance.ulp});
    if (difference.empty() || !updates) {
        return difference.empty() ? "" : difference + "\nHLDUMP_UPDATE_GOLDEN=1 accepts the buffer as the new golden.";
    }
    if (!is_alone) {
        fail("cannot update {}: the file holds other arrays too", golden);
    }
    rewrite(dump.path, array);
    return "";
}

} // namespace hldump
