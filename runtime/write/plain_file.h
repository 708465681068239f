// Joins a format to the walker and an output, for a file without compression.
#pragma once

#include "../format/encoder.h"
#include "elements.h"

namespace {

struct PlainBackend : Encoder::Backend {
    const Source &source;
    Output &out;
    Scratch scratch;
    Threads threads;

    PlainBackend(const Source &from, Output &to, Scratch memory, const Threads &workers = {})
        : Backend{write_elements, nullptr, nullptr}, source(from), out(to), scratch(memory), threads(workers) {
    }

    static void write_elements(Backend &backend, const Selection &selection) {
        auto &self = static_cast<PlainBackend &>(backend);
        if (selection.size_in_bytes(self.source.array) > 0) {
            write_view(self.out, view_of(self.source, selection), self.scratch, self.threads);
        }
    }
};

} // namespace
