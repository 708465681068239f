// halide_debug_to_file, with the signature of the Halide in use.

#include "halide_signature.h"
#include "io/log.h"

namespace {

// hldump_is_active passes this as the path and as the user context. Being empty, it makes
// any other definition fail at once.
const char probe_path[1] = "";
constexpr int32_t probe_answer = 0x686c64;

int32_t refuse_other_signature(void *user_context, const char *path, const char *cause) {
    report(user_context, {HLDUMP_BAD_ARGUMENT, 0, cause, nullptr, path});
    return halide_dump_failed;
}

} // namespace

HLDUMP_PUBLIC int32_t hldump_debug_to_file(void *user_context, const char *path, halide_buffer_t *buffer) {
    // The probe may come from another copy of hldump, in another shared library.
    if (path != nullptr && path[0] == 0 && user_context == path) {
        return probe_answer;
    }
    if (is_type_code(buffer)) {
        return refuse_other_signature(user_context, path,
                                      "no buffer was passed. If the pipeline is from Halide 17 or older, its "
                                      "halide_debug_to_file has another signature: rebuild hldump for that Halide");
    }
    return halide_code_of(plain_dump(user_context, path, buffer));
}

#if HLDUMP_HALIDE_MAJOR == 0

HLDUMP_PUBLIC int32_t halide_debug_to_file(void *user_context, const char *filename, void *third, void *fourth) {
    return hldump_debug_to_file(user_context, filename, buffer_argument(third, fourth));
}

#elif HLDUMP_HALIDE_MAJOR >= 18

HLDUMP_PUBLIC int32_t halide_debug_to_file(void *user_context, const char *filename, halide_buffer_t *buf) {
    return hldump_debug_to_file(user_context, filename, buf);
}

#else

HLDUMP_PUBLIC int32_t halide_debug_to_file(void *user_context, const char *filename, int32_t type_code,
                                           halide_buffer_t *buf) {
    if (uint32_t(type_code) >= 256 && user_context != filename) {
        return refuse_other_signature(user_context, filename,
                                      "the type code is not one. If the pipeline is from Halide 18 or newer, its "
                                      "halide_debug_to_file has another signature: rebuild hldump for that Halide");
    }
    return hldump_debug_to_file(user_context, filename, buf);
}

#endif

// Asks whichever definition won, since addresses cannot be compared through a shim or a preload.
HLDUMP_PUBLIC int hldump_is_active() {
    uint8_t value = 0;
    const HalideDimension dimension = {0, 1, 1, 0};
    HalideBuffer layout = {0, nullptr, &value, 0, uint8_t(Kind::UInt), 8, 1, 1, &dimension, nullptr};
    auto *buffer = reinterpret_cast<halide_buffer_t *>(&layout);
    void *marker = const_cast<char *>(probe_path);
#if HLDUMP_HALIDE_MAJOR == 0
    return halide_debug_to_file(marker, probe_path, buffer, buffer) == probe_answer;
#elif HLDUMP_HALIDE_MAJOR >= 18
    return halide_debug_to_file(marker, probe_path, buffer) == probe_answer;
#else
    return halide_debug_to_file(marker, probe_path, 2, buffer) == probe_answer;
#endif
}
