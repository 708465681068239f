// Sends a view's elements to an output by the cheapest route that both allow.
#pragma once

#include "../io/lock.h"
#include "../io/output.h"
#include "../io/scratch.h"
#include "../walk/blocks.h"

namespace {

struct Threads {
    int count = 1;
    hldump_parallel_for parallel_for = nullptr;
    void *user_context = nullptr;
    bool share_scratch = false; // it is the caller's, who may not want the pool touched
};

// Shorter rows are cheaper to copy together than to list for the system.
constexpr size_t shortest_listed_row = 2048;
constexpr size_t shortest_row_written_alone = 256 << 10;

inline void write_listed_rows(Output &out, const View &view, Scratch scratch) {
    auto *const spans = reinterpret_cast<hldump_span *>(scratch.data);
    const size_t capacity = smaller<size_t>(scratch.size / sizeof *spans, 1024);
    const auto row_size = size_t(view.row_size());
    size_t count = 0;
    for_each_row(view, [&](const uint8_t *row) {
        spans[count++] = {row, row_size};
        if (count == capacity) {
            out.send(spans, count);
            count = 0;
        }
        return out.ok();
    });
    out.send(spans, count);
}

inline void write_runs(Output &out, uint64_t start, const Runs &runs, const uint8_t *scratch) {
    for (size_t run = 0; run < runs.count; run++) {
        out.send_at(start + runs.offset + run * runs.apart, scratch + run * runs.size, runs.size);
    }
}

// Each task takes the next block until none is left, so it is enough that one of them runs.
struct SharedBlocks {
    Output &out;
    uint64_t start;
    const Blocks &blocks;
    Scratch scratch; // the first task's
    bool share_scratch;
    uint32_t next = 0, turn = 0;

    void work(Scratch memory) {
        const uint64_t count = blocks.count();
        for (uint32_t index; out.ok() && (index = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED)) < count;) {
            const Runs runs = blocks.gather(index, memory.data, memory.size);
            // A file takes one write at a time. Without turns, tasks fall into step and all wait at once.
            with_lock(turn, [&] { write_runs(out, start, runs, memory.data); });
        }
    }

    static int task(void * /*user_context*/, int index, uint8_t *closure) {
        auto &self = *reinterpret_cast<SharedBlocks *>(closure);
        if (index == 0 || self.share_scratch) {
            self.work({self.scratch.data + index * self.scratch.size, self.scratch.size});
        } else {
            with_pool_slot([&](Scratch slot) { self.work(slot); });
        }
        return 0;
    }
};

// A thread that waits in Halide's pool runs other loops' tasks meanwhile, and those may dump too. So
// that dumps do not pile up on its stack, only one at a time uses the pool. The mark is the process's
// own, since a forked child does not inherit the dump that left it.
template<typename Use>
bool with_thread_pool(Use use) {
    static uint32_t user;
    const uint32_t mark = hldump_platform_process_id() + 1;
    if (__atomic_exchange_n(&user, mark, __ATOMIC_RELAXED) == mark) {
        return false;
    }
    use();
    __atomic_store_n(&user, 0, __ATOMIC_RELAXED);
    return true;
}

inline bool try_write_in_parallel(Output &out, const View &view, Scratch scratch, const Threads &threads) {
    if (threads.count < 2 || threads.parallel_for == nullptr || !out.can_seek()) {
        return false;
    }
    if (threads.share_scratch) {
        scratch.size = scratch.size / threads.count / 64 * 64;
    }
    // Scratch memory on the stack means that the pool has none for other threads either.
    if (scratch.size <= (threads.share_scratch ? 0 : stack_scratch_bytes)) {
        return false;
    }
    const Blocks blocks(view, scratch.size, true);
    if (blocks.count() < 2 || blocks.count() > INT32_MAX) {
        return false;
    }
    return with_thread_pool([&] {
        SharedBlocks shared = {out, out.position(), blocks, scratch, threads.share_scratch};
        out.skip(view.written_size());
        threads.parallel_for(threads.user_context, SharedBlocks::task, 0, threads.count,
                             reinterpret_cast<uint8_t *>(&shared));
        shared.work(scratch); // all that is left if parallel_for failed
    });
}

inline void write_blocks(Output &out, const View &view, Scratch scratch) {
    const Blocks blocks(view, scratch.size, out.can_seek());
    const uint64_t start = out.position();
    if (!blocks.in_order()) {
        out.skip(view.written_size());
    }
    for (uint64_t index = 0, count = blocks.count(); index < count && out.ok(); index++) {
        if (blocks.in_order()) {
            out.send(scratch.data, blocks.gather(index, scratch.data, scratch.size).size);
        } else {
            write_runs(out, start, blocks.gather(index, scratch.data, scratch.size), scratch.data);
        }
    }
}

// `to` has room for the whole view.
inline void gather_all(const View &view, uint8_t *to) {
    if (view.rank <= 1 && view.row_size() > 0) {
        __builtin_memcpy(to, view.base, size_t(view.row_size()));
        return;
    }
    const Blocks blocks(view, size_t(view.written_size()), false);
    for (uint64_t index = 0, count = blocks.count(); index < count; index++) {
        to += blocks.gather(index, to).size;
    }
}

// Linux fills a file's pages with `rep movsb`, which AMD's Zen runs at a third of its speed when the
// destination is 1 to 31 bytes further into its page than the source. A page-aligned buffer behind
// tmp's header is such a case.
inline bool is_copied_slowly([[maybe_unused]] const Output &out, [[maybe_unused]] const uint8_t *data) {
#if defined(__x86_64__) && defined(__linux__)
    return out.takes_spans() && (out.position() - uintptr_t(data) - 1) % 4096 < 31;
#else
    return false;
#endif
}

inline void write_view(Output &out, const View &view, Scratch scratch, const Threads &threads = {}) {
    const uint64_t size = view.written_size();
    const uint64_t row_size = view.row_size();
    if (out.can_reserve(size)) {
        gather_all(view, out.reserve(size_t(size)));
    } else if (row_size == size && scratch.size >= shortest_row_written_alone && is_copied_slowly(out, view.base)) {
        scratch.take(is_copied_slowly(out, scratch.data) ? cache_line : 0);
        write_blocks(out, view, scratch);
    } else if (row_size >= shortest_listed_row && row_size < shortest_row_written_alone && out.takes_spans()) {
        write_listed_rows(out, view, scratch);
    } else if (row_size == size || row_size >= smaller(shortest_row_written_alone, scratch.size)) {
        for_each_row(view, [&](const uint8_t *row) {
            out.send(row, size_t(row_size));
            return out.ok();
        });
    } else if (!try_write_in_parallel(out, view, scratch, threads)) {
        write_blocks(out, view, scratch);
    }
}

} // namespace
