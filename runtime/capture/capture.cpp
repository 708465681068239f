// Starting and ending captures, and recording plain dumps in them.

#include "pipeline_calls.cpp"

namespace {

hldump_status record_plain_dump(void *user_context, const char *path, const uint32_t &frame, halide_buffer_t *buffer) {
    Source source = {};
    hldump_status status = read_buffer(buffer, source);
    status = failed(status) ? status : copy_from_device(user_context, buffer);
    if (!failed(status)) {
        with_lock(plain_frame.lock, [&] { plain_frame.record(user_context, path, frame, source); });
    }
    status.path = path;
    return status;
}

// The number changes under the lock, so that no frame is begun twice.
void advance_plain_frame(uint32_t &frame) {
    with_lock(plain_frame.lock, [&] {
        plain_frame.end();
        __atomic_fetch_add(&frame, 1, __ATOMIC_RELAXED);
    });
}

void restart_capture(const hldump_sink *sink) {
    with_lock(plain_frame.lock, [&] {
        plain_frame.end();
        with_lock(destination.lock, [&] {
            destination.end(nullptr);
            destination.set_sink(sink);
        });
    });
}

#ifndef HLDUMP_PLATFORM_NONE
// A held lock means that the exit came in the middle of a dump, which is then rightly unfinished.
__attribute__((destructor)) void end_capture_at_exit() {
    if (destination.is_begun() && __atomic_load_n(&plain_frame.lock, __ATOMIC_RELAXED) == 0 &&
        __atomic_load_n(&destination.lock, __ATOMIC_RELAXED) == 0) {
        restart_capture(nullptr);
    }
}
#endif

} // namespace

HLDUMP_PUBLIC hldump_status hldump_capture_to_sink(const hldump_sink *sink) {
    if (sink == nullptr || sink->write == nullptr) {
        return failure(HLDUMP_BAD_ARGUMENT, "the sink has no write function");
    }
    restart_capture(sink);
    return success();
}

HLDUMP_PUBLIC void hldump_end_capture() {
    restart_capture(nullptr);
}
