// The frame that plain debug_to_file calls are recorded in. Nothing tells when a pipeline returns,
// so each record is written at once.
#pragma once

#include "destination.h"
#include "frame.h"

namespace {

// Its lock is taken before the destination's.
class PlainFrame {
public:
    uint32_t lock = 0;

    // Starts the capture that `key` stands for, or for 0 ends the present one.
    void follow(void *user_context, uint64_t key) {
        bool is_current = false;
        with_lock(destination.lock, [&] { is_current = destination.is_current(key); });
        if (!is_current) {
            end();
            with_lock(destination.lock, [&] { destination.begin(user_context, key); });
        }
    }

    void record(void *user_context, Text path, uint64_t number, const Source &source) {
        if (!begun) {
            begin(user_context, number);
        }
        if (frame.stream == nullptr) {
            return;
        }
        frame.user_context = user_context;
        const Text stem = stem_of(path);
        const Text stage = stem.size > 0 && owners.claim(stem, path) ? stem : path;
        auto count = uint32_t(counts.next(stage));
        if (count == 0 && source.array.type.kind == Kind::BFloat) {
            frame.append_json([&](ByteWriter &out) { write_escaped(out, stage), out.text("/@type.json"); },
                              [](ByteWriter &out) { out.text(R"({"type": "bfloat16"})"); });
        }
        frame.append_record(stage, count, source.array, npy_view_of(source));
        if (destination.has_exited()) {
            end();
        }
    }

    void end() {
        if (begun && frame.stream != nullptr) {
            frame.user_context = nullptr;
            frame.end(0);
            with_lock(destination.lock, [&] { destination.leave(nullptr, frame.stream); });
        }
        begun = false;
    }

    void forget_parent() {
        lock = 0;
        begun = false;
    }

private:
    bool begun = false;
    Frame frame = {};
    NameTable counts, owners;

    void begin(void *user_context, uint64_t number) {
        begun = true;
        counts.clear();
        frame = {nullptr, user_context, "debug_to_file", number, true};
        with_lock(destination.lock, [&] { frame.stream = destination.enter(user_context, number); });
        if (frame.stream != nullptr) {
            frame.append_json([](ByteWriter &out) { out.text("@begin.json"); },
                              [](ByteWriter &out) { out.text(R"({"whole_allocations": true, "stages": []})"); });
        }
    }
};

PlainFrame plain_frame;

} // namespace
