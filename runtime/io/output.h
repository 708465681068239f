// A buffered writer over a sink. It finishes short writes and keeps the first error, after which
// it writes nothing.
#pragma once

#include "../base/status.h"

namespace {

class Output : public ByteWriter {
public:
    static constexpr int32_t took_none = -1, overstated = -2, data_changed = -3, no_compressor = -4;

    constexpr Output() = default;
    Output(const hldump_sink &to, void *memory, size_t size)
        : ByteWriter(memory, size, [](ByteWriter &self) { static_cast<Output &>(self).flush(); }), sink(to) {
    }

    bool ok() const {
        return __atomic_load_n(&error, __ATOMIC_RELAXED) == 0;
    }
    hldump_status status() const {
        switch (error) {
        case 0:
            return success();
        case took_none:
            return failure(HLDUMP_IO_ERROR, "cannot write: the sink took no bytes");
        case overstated:
            return failure(HLDUMP_IO_ERROR, "cannot write: the sink claims more bytes than it was given");
        case data_changed:
            return failure(HLDUMP_BAD_BUFFER, "the buffer changed while it was being compressed");
        case no_compressor:
            return failure(HLDUMP_UNSUPPORTED, "the compression library does not start");
        default:
            return failure(HLDUMP_IO_ERROR, "cannot write", error);
        }
    }

    // `cause` is an error number or one of the constants above.
    void fail(int32_t cause) {
        if (cause != 0 && ok()) {
            __atomic_store_n(&error, cause, __ATOMIC_RELAXED);
        }
    }

    const hldump_sink &destination() const {
        return sink;
    }
    bool can_seek() const {
        return sink.write_at != nullptr;
    }
    bool takes_spans() const {
        return sink.write_spans != nullptr && !positioned;
    }

    void flush() {
        const size_t size = used;
        used = 0;
        deliver(buffer, size, passed, positioned);
        passed += size;
    }

    // Appends without copying.
    void send(const void *data, size_t size) {
        flush();
        deliver(data, size, passed, positioned);
        passed += size;
    }

    // Appends without copying, and uses up `spans`.
    void send(hldump_span *spans, size_t count) {
        flush();
        uint64_t left = 0;
        for (size_t i = 0; i < count; i++) {
            left += spans[i].size;
        }
        passed += left;
        while (left > 0 && ok()) {
            uint64_t taken = accept(sink.write_spans(sink.context, spans, count), left);
            left -= taken;
            for (; left > 0 && taken >= spans->size; spans++, count--) {
                taken -= spans->size;
            }
            if (left > 0) {
                *spans = {static_cast<const uint8_t *>(spans->data) + taken, spans->size - size_t(taken)};
            }
        }
    }

    // Leaves a gap for send_at to fill. The sink can seek.
    void skip(uint64_t size) {
        flush();
        positioned = true;
        passed += size;
    }

    // Several threads may call this at once.
    void send_at(uint64_t offset, const void *data, size_t size) {
        deliver(data, size, offset, true);
    }

    bool can_reserve(uint64_t size) const {
        return size <= capacity;
    }
    // Appends `size` bytes for the caller to fill in.
    uint8_t *reserve(size_t size) {
        if (size > capacity - used) {
            flush();
        }
        used += size;
        return buffer + used - size;
    }

    // Goes on in `fresh`, a buffer of the same size. What was held is for the result to flush, before
    // this writes again.
    Output detach(uint8_t *fresh) {
        const Output held = *this;
        buffer = fresh;
        passed += used;
        used = 0;
        return held;
    }

    void adopt_error(const Output &other) {
        fail(other.error);
    }

private:
    static constexpr int32_t interrupted = 4; // EINTR, on every system

    hldump_sink sink = {};
    int32_t error = 0;
    bool positioned = false;

    // How many of the offered bytes a sink's result says that it took.
    uint64_t accept(int64_t result, uint64_t offered) {
        if (result > 0 && uint64_t(result) <= offered) {
            return result;
        }
        if (result != -interrupted) {
            fail(result == 0 ? took_none : result > 0 ? overstated : int32_t(-larger<int64_t>(result, -INT32_MAX)));
        }
        return 0;
    }

    void deliver(const void *data, size_t size, uint64_t offset, bool at_offset) {
        const auto *bytes = static_cast<const uint8_t *>(data);
        for (size_t done = 0; done < size && ok();) {
            const size_t part = smaller<size_t>(size - done, 1 << 30); // some systems refuse 2 GiB
            done += size_t(accept(at_offset ? sink.write_at(sink.context, bytes + done, part, offset + done)
                                            : sink.write(sink.context, bytes + done, part),
                                  part));
        }
    }
};

} // namespace
