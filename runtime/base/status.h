// Building and describing an hldump_status.
#pragma once

#include "../include/hldump.h"
#include "byte_writer.h"

namespace {

constexpr hldump_status success(const char *warning = nullptr) {
    return {HLDUMP_OK, 0, nullptr, warning, nullptr};
}

constexpr hldump_status failure(hldump_code code, const char *cause, int32_t error = 0) {
    return {code, error, cause, nullptr, nullptr};
}

constexpr bool failed(const hldump_status &status) {
    return status.code != HLDUMP_OK;
}

// Keeps a message on one line, and leaves room for what follows a very long text.
inline void write_printable(ByteWriter &out, Text text, size_t room) {
    const size_t kept = text.size > room ? room / 2 : text.size;
    for (size_t i = 0; i < text.size; i++) {
        if (i == kept) {
            out.text("...");
            i = text.size - kept - 1;
        } else {
            out.u8(uint8_t(text.data[i]) < ' ' ? '?' : text.data[i]);
        }
    }
}

// `error_text` may be null.
inline void describe(ByteWriter &out, const hldump_status &status, const char *error_text, size_t room) {
    if (status.path != nullptr) {
        write_printable(out, status.path, room > 512 ? room - 256 : room / 2);
        out.text(": ");
    }
    if (!failed(status)) {
        out.text(status.warning != nullptr ? "warning: " : "ok");
        out.text(status.warning != nullptr ? status.warning : "");
        return;
    }
    out.text(status.cause != nullptr ? status.cause : "failed");
    if (error_text != nullptr) {
        out.text(": ");
        out.text(error_text);
    } else if (status.error != 0) {
        out.text(": error ");
        out.decimal(status.error);
    }
}

} // namespace
