// Where frames go: HLDUMP_CAPTURE or the caller's sink. A capture lasts until that changes, and is
// one stream unless its path has {n}.
#pragma once

#include "../base/name_table.h"
#include "../settings/path_template.h"
#include "../settings/settings.h"
#include "stream.h"

namespace {

// More than one only for calls at the same time with a file each, or that outlast their capture.
constexpr int stream_count = HLDUMP_POOL_SLOTS > 0 ? 16 : 1;
constexpr uint64_t default_capture_limit = uint64_t(8) << 30;

class Destination {
public:
    uint32_t lock = 0;

    // Not 0 while capturing, and different for each capture. It needs no lock.
    uint64_t wanted() const {
        uint64_t key = __atomic_load_n(&sink_number, __ATOMIC_RELAXED);
        if (key == 0) {
            with_setting(Setting::Capture, [&](Text path) {
                key = means_off(path) ? 0 : (path.hash() + 2 * times_overridden(Setting::Capture));
            });
        }
        // A forked child must not write into its parent's file.
        return key == 0 ? 0 : (key * 31 + 2 * uint64_t(hldump_platform_process_id())) | 1;
    }

    // Whether there is a capture to end. It needs no lock.
    bool is_begun() const {
        return __atomic_load_n(&begun, __ATOMIC_RELAXED) != 0;
    }

    bool is_current(uint64_t key) const {
        return key == current;
    }

    void begin(void *user_context, uint64_t key) {
        end(user_context);
        current = key;
        __atomic_store_n(&begun, key != 0 ? 1 : 0, __ATOMIC_RELAXED);
    }

    void end(void *user_context) {
        for (Slot &slot : slots) {
            slot.shared = false;
            close_if_unused(user_context, slot);
        }
        frame_numbers.clear();
        current = calls = spent = 0;
        capture_number++;
        stopped = false;
        __atomic_store_n(&begun, 0, __ATOMIC_RELAXED);
    }

    void set_sink(const hldump_sink *given) {
        sink = given != nullptr ? *given : hldump_sink{};
        __atomic_store_n(&sink_number, given != nullptr ? 2 * capture_number + 1 : 0, __ATOMIC_RELAXED);
    }

    uint64_t next_frame_of(Text pipeline) {
        return frame_numbers.next(pipeline);
    }

    // The stream for one call, to be given back to leave(). Null if the call is not recorded.
    Stream *enter(void *user_context, uint64_t frame) {
        const uint64_t call = calls++;
        bool off = false;
        with_setting(Setting::Filter, [&](Text filter) { off = filter_is_off(filter); });
        if (off || stopped || !is_frame_selected(frame)) {
            return nullptr;
        }
        Slot *chosen = nullptr;
        for (Slot &slot : slots) {
            chosen = slot.shared || (chosen == nullptr && !slot.open) ? &slot : chosen;
        }
        if (chosen == nullptr) {
            report(user_context, success("too many capture files are open at once, so a call was left out"));
            return nullptr;
        }
        if (!chosen->open) {
            open(user_context, *chosen, call);
        }
        chosen->users++;
        return &streams[chosen - slots];
    }

    void leave(void *user_context, Stream *stream) {
        Slot &slot = slots[stream - streams];
        slot.users--;
        if (slot.capture == capture_number) {
            stopped = stopped || !stream->is_running();
        }
        close_if_unused(user_context, slot);
    }

private:
    struct Slot {
        bool open, shared;
        uint32_t users, process, capture;
    };

    uint32_t begun = 0, sink_number = 0, capture_number = 0;
    hldump_sink sink = {};
    uint64_t current = 0, calls = 0, spent = 0;
    bool stopped = false;
    NameTable frame_numbers;
    Slot slots[stream_count] = {};
    Stream streams[stream_count];

    void open(void *user_context, Slot &slot, uint64_t call) {
        Stream &stream = streams[&slot - slots];
        slot = {true, true, 0, hldump_platform_process_id(), capture_number};
        ByteWriter path(stream.path, sizeof stream.path);
        if (sink.write != nullptr) {
            path.text("the capture's sink");
        } else {
            with_setting(Setting::Capture, [&](Text pattern) {
                slot.shared = !has_call_number(pattern);
                write_expanded(path, pattern, call);
            });
        }
        // A path that was cut short might name some other file.
        if (path.position() >= sizeof stream.path) {
            stream.path[0] = 0;
            report(user_context, failure(HLDUMP_BAD_ARGUMENT, "not capturing: HLDUMP_CAPTURE is too long"));
            return;
        }
        path.terminated();
        stream.open(user_context, sink.write != nullptr ? &sink : nullptr,
                    parsed_setting(Setting::Limit, parse_size, default_capture_limit), spent);
    }

    void close_if_unused(void *user_context, Slot &slot) {
        if (!slot.open || slot.shared || slot.users > 0) {
            return;
        }
        Stream &stream = streams[&slot - slots];
        if (slot.process == hldump_platform_process_id()) {
            stream.close(user_context);
        }
        spent += slot.capture == capture_number ? stream.size() : 0;
        slot.open = false;
    }
};

Destination destination;

} // namespace
