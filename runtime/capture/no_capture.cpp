// Stands in for capture.cpp under HLDUMP_NO_CAPTURE. An instrumented pipeline then fails to link.

#include "../settings/settings.h"

namespace {

constexpr const char *no_capture = "capture was left out when hldump was compiled";

bool is_capturing(void *user_context) {
    if (has_setting(Setting::Capture)) {
        report(user_context, success(no_capture));
    }
    return false;
}

hldump_status record_plain_dump(void *, const char *, const uint32_t &, halide_buffer_t *) {
    return failure(HLDUMP_UNSUPPORTED, no_capture);
}

void note_filtered_dump() {
}

void advance_plain_frame(uint32_t &frame) {
    __atomic_fetch_add(&frame, 1, __ATOMIC_RELAXED);
}

} // namespace

HLDUMP_PUBLIC hldump_status hldump_capture_to_sink(const hldump_sink * /*sink*/) {
    return failure(HLDUMP_UNSUPPORTED, no_capture);
}

HLDUMP_PUBLIC void hldump_end_capture() {
}
