// Where frames go: HLDUMP_CAPTURE or the caller's sink. A capture lasts until that changes, and is
// one stream unless its path has {n}.
#pragma once

#include "../base/name_table.h"
#include "../base/part_path.h"
#include "../settings/path_template.h"
#include "../settings/settings.h"
#include "stream.h"

namespace {

// More than one only for calls at the same time with a file each, or that outlast their capture.
constexpr size_t stream_count = HLDUMP_POOL_SLOTS > 0 ? 256 : 1;
constexpr size_t fast_stream_count = HLDUMP_POOL_SLOTS > 0 ? 16 : 1;
constexpr size_t fast_buffer_bytes = HLDUMP_POOL_SLOTS > 0 ? 1 << 20 : 512;
constexpr size_t slow_buffer_bytes = HLDUMP_POOL_SLOTS > 0 ? 4 << 10 : 1;
constexpr uint64_t default_capture_limit = uint64_t(8) << 30;
constexpr int path_is_taken = 17, path_is_too_long = 36; // EEXIST everywhere, and ENAMETOOLONG on Linux
constexpr char sink_name[] = "the capture's sink";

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
        // {n} counts on after hldump_end_capture.
        if (key != 0 && key != latest) {
            latest = key;
            calls = last_part = 0;
        }
        current = key;
        if (key != 0 && sink.write == nullptr) {
            with_setting(Setting::Capture, [&](Text pattern) { keeps = files_to_keep(pattern); });
        }
        __atomic_store_n(&begun, key != 0 ? 1 : 0, __ATOMIC_RELAXED);
    }

    void end(void *user_context) {
        for (Slot &slot : slots) {
            slot.shared = false;
            close_if_unused(user_context, slot);
        }
        frame_numbers.clear();
        current = spent = 0;
        capture_number++;
        stopped = false;
        __atomic_store_n(&begun, 0, __ATOMIC_RELAXED);
    }

    void forget_parent() {
        lock = 0;
        for (Slot &slot : slots) {
            if (slot.open) {
                streams[&slot - slots].forget_parent();
            }
            slot = {};
        }
    }

    // Nothing will end a capture after this, so each later call ends its own. These two need no lock.
    void note_exit() {
        __atomic_store_n(&exited, 1, __ATOMIC_RELAXED);
    }
    bool has_exited() const {
        return __atomic_load_n(&exited, __ATOMIC_RELAXED) != 0;
    }

    void set_sink(const hldump_sink *given) {
        __atomic_store_n(&has_capture_sink, given != nullptr ? 1 : 0, __ATOMIC_RELAXED);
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
            if (progress() == Progress::NoCall) {
                hldump::run::leave_note(Note::FramesLeftOut);
            }
            note_progress(Progress::FrameLeftOut);
            return nullptr;
        }
        note_progress(Progress::CallBegun);
        Slot *chosen = nullptr;
        for (Slot &slot : slots) {
            chosen = slot.shared || (chosen == nullptr && !slot.open) ? &slot : chosen;
        }
        chosen = chosen != nullptr ? chosen : slot_to_join(user_context);
        if (chosen == nullptr) {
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
        bool open, shared, to_sink;
        uint32_t users, capture;
    };

    uint32_t begun = 0, exited = 0, sink_number = 0, capture_number = 0, last_part = 0;
    int32_t keeps = 0;
    hldump_sink sink = {};
    uint64_t current = 0, latest = 0, calls = 0, spent = 0;
    bool stopped = false;
    NameTable frame_numbers, writers;
    char given_path[max_path_bytes] = {};
    Slot slots[stream_count] = {};
    Stream streams[stream_count];
    uint8_t fast_buffers[fast_stream_count][2 * fast_buffer_bytes] = {};
    uint8_t slow_buffers[stream_count][2 * slow_buffer_bytes] = {};

    // Who last wrote to a path: this process, and which hldump_set, if any, named it.
    static uint64_t this_naming() {
        const uint32_t naming = is_overridden(Setting::Capture) ? times_overridden(Setting::Capture) : 0;
        return uint64_t(hldump_platform_process_id()) << 32 | naming << 1 | 1;
    }

    // A program that names its own capture's path again asks for it to be replaced.
    int32_t files_to_keep(Text pattern) {
        const uint64_t *writer = writers.find(pattern);
        if (writer == nullptr || *writer == 0) {
            return HLDUMP_KEEP_THIS_RUN;
        }
        if (is_overridden(Setting::Capture) && *writer != this_naming() && *writer >> 32 == this_naming() >> 32) {
            return HLDUMP_KEEP_OPEN;
        }
        return is_one_file(pattern) ? HLDUMP_KEEP_ANY : HLDUMP_KEEP_THIS_RUN;
    }

    static bool is_one_file(Text pattern) {
        return pattern.find('{') == pattern.size;
    }

    void note_path_written() {
        with_setting(Setting::Capture, [&](Text pattern) {
            if (uint64_t *writer = writers.find(pattern)) {
                *writer = this_naming();
            }
            keeps = is_one_file(pattern) ? HLDUMP_KEEP_ANY : keeps;
        });
    }

    // Opens `given_path`, or else its first free part: whoever has the path has removed any older parts.
    // Returns the platform's error.
    int open_file(void *user_context, Stream &stream) {
        __builtin_memcpy(stream.path, given_path, length_of(given_path) + 1);
        int error = stream.open_path(keeps);
        if (error == 0) {
            note_path_written();
        }
        if (error != path_is_taken) {
            last_part = 0;
            return error;
        }
        uint32_t part = keeps == HLDUMP_KEEP_ANY ? larger(last_part + 1, first_part) : first_part;
        for (const uint32_t end = part + 100000; error == path_is_taken && part < end; part++) {
            ByteWriter path(stream.path, sizeof stream.path);
            write_part_path(path, given_path, last_part = part);
            path.terminated();
            error = path.position() < sizeof stream.path ? stream.open_path(HLDUMP_KEEP_ANY) : path_is_too_long;
        }
        if (error == 0) {
            tell_of_move(user_context, given_path, " holds another capture of this run, so this one goes to ",
                         stream.path);
        }
        return error;
    }

    static void tell_of_move(void *user_context, Text from, const char *why, Text to) {
        log_line(user_context, Channel::StandardError, [&](ByteWriter &line) {
            write_printable(line, from, max_line_bytes / 3);
            line.text(why);
            write_printable(line, to, max_line_bytes / 3);
        });
    }

    void open(void *user_context, Slot &slot, uint64_t call) {
        const size_t index = size_t(&slot - slots);
        Stream &stream = streams[index];
        const bool to_sink = sink.write != nullptr;
        slot = {true, !has_exited(), to_sink, 0, capture_number};
        const uint64_t limit = parsed_setting(Setting::Limit, parse_size, default_capture_limit);
        const Scratch memory = index < fast_stream_count ? Scratch{fast_buffers[index], sizeof fast_buffers[index]}
                                                         : Scratch{slow_buffers[index], sizeof slow_buffers[index]};
        if (to_sink) {
            __builtin_memcpy(stream.path, sink_name, sizeof sink_name);
            return stream.start(user_context, &sink, 0, memory, limit, spent);
        }
        ByteWriter path(given_path, sizeof given_path);
        with_setting(Setting::Capture, [&](Text pattern) {
            slot.shared = slot.shared && !has_call_number(pattern);
            write_expanded(path, pattern, call);
        });
        // A path that was cut short might name some other file.
        if (path.position() >= sizeof given_path) {
            stream.path[0] = 0;
            note_progress(Progress::Settled);
            report(user_context, failure(HLDUMP_BAD_ARGUMENT, "not capturing: HLDUMP_CAPTURE is too long"));
            return;
        }
        path.terminated();
        stream.start(user_context, nullptr, open_file(user_context, stream), memory, limit, spent);
    }

    // For a call that finds every slot in use. An ended capture's sink is not kept alive for it.
    Slot *slot_to_join(void *user_context) {
        Slot *chosen = nullptr;
        for (Slot &slot : slots) {
            const bool fits = !slot.to_sink && streams[&slot - slots].is_running();
            chosen = fits && (chosen == nullptr || slot.capture >= chosen->capture) ? &slot : chosen;
        }
        if (chosen == nullptr) {
            report(user_context, success("too many captures are open at once, so a call was left out"));
        } else {
            tell_of_move(user_context, "", "too many captures are open at once, so a call goes to ",
                         streams[chosen - slots].path);
        }
        return chosen;
    }

    void close_if_unused(void *user_context, Slot &slot) {
        if (!slot.open || slot.shared || slot.users > 0) {
            return;
        }
        Stream &stream = streams[&slot - slots];
        stream.release(user_context);
        spent += slot.capture == capture_number ? stream.size() : 0;
        slot.open = false;
    }
};

Destination destination;

} // namespace
