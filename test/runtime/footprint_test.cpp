// What a dump takes from the process: no heap, and little stack.

#include <pthread.h>

#include <atomic>

#include "hldump_internal.h"
#include "support/debug_to_file.h"
#include "support/memory_sink.h"
#include "support/scratch_directory.h"
#include "support/test_buffer.h"

namespace {
std::atomic<int> allocations;
} // namespace

// These replace the C library's allocator for the whole program, the library itself included.
extern "C" {
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

void *malloc(size_t size) noexcept {
    return allocations++, __libc_malloc(size);
}
void *calloc(size_t nmemb, size_t size) noexcept {
    return allocations++, __libc_calloc(nmemb, size);
}
void *realloc(void *ptr, size_t size) noexcept {
    return allocations++, __libc_realloc(ptr, size);
}
void *aligned_alloc(size_t alignment, size_t size) noexcept {
    return allocations++, __libc_memalign(alignment, size);
}
int posix_memalign(void **memptr, size_t alignment, size_t size) noexcept {
    *memptr = aligned_alloc(alignment, size);
    return *memptr != nullptr ? 0 : ENOMEM;
}
}

namespace {
std::function<void()> other_task;
} // namespace

// Like Halide's, it runs another loop's task on the stack of the thread that waits.
extern "C" int halide_do_par_for(void *user_context, halide_task_t task, int min, int size, uint8_t *closure) {
    for (int index = min; index < min + size; index++) {
        task(user_context, index, closure);
    }
    other_task();
    return 0;
}

namespace test {
namespace {

using Footprint = InScratchDirectory;

// Runs `work` on a painted stack, and returns how much of it was overwritten.
size_t stack_used(std::function<void()> work) {
    constexpr size_t size = 256 << 10;
    const GuardedMemory stack(size, true);
    std::memset(stack.data, 0xA5, size);
    struct Call {
        std::function<void()> work;
        const uint8_t *top;
    } call = {std::move(work), nullptr};

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack.data, size);
    pthread_t thread;
    const auto start = [](void *argument) -> void * {
        static_cast<Call *>(argument)->top = static_cast<uint8_t *>(__builtin_frame_address(0));
        static_cast<Call *>(argument)->work();
        return nullptr;
    };
    EXPECT_EQ(pthread_create(&thread, &attributes, start, &call), 0);
    pthread_join(thread, nullptr);
    return call.top - std::find_if(stack.data, stack.data + size, [](uint8_t byte) { return byte != 0xA5; });
}

// Runs `work` inside so many other dumps that the pool has no slot left.
void with_empty_pool(std::function<void()> work, int depth = 8) {
    if (depth == 0) {
        return work();
    }
    TestBuffer buffer(u8, {});
    MemorySink memory;
    memory.answer = [&](int, size_t size) { return with_empty_pool(work, depth - 1), int64_t(size); };
    hldump_write_to_sink(&memory.sink, "x.raw", buffer, nullptr);
}

void expect_small_footprint(const std::string &what, const std::function<int()> &call, int expected = 0) {
    int result = 1, allocated = -1;
    const size_t stack = stack_used([&] {
        const int before = allocations;
        result = call();
        allocated = allocations - before;
    });
    EXPECT_EQ(result, expected) << what;
    EXPECT_EQ(allocated, 0) << what;
    EXPECT_LE(stack, 16U << 10) << what;
}

void expect_small_footprint(const std::string &path, TestBuffer &buffer, int expected = 0) {
    expect_small_footprint(
        path, [&] { return debug_to_file(path.c_str(), buffer); }, expected);
}

// As an instrumented pipeline would: rows that are merged, then a large transposed region.
int capture_a_call(const uint8_t *values) {
    static uint8_t memory[HLDUMP_CALL_BYTES + HLDUMP_CALL_BYTES_PER_STAGE];
    const hldump_stage stage = {"f", R"("type": "uint8", "rank": 2)"};
    void *call = hldump_begin_call(nullptr, memory, "pipeline", "host", &stage, 1, nullptr, 0);
    if (call == nullptr) {
        return 1;
    }
    for (int y = 0; y <= 700; y++) {
        const hldump_region_dimension region[] = {{0, 599, 0, 0, 700}, {y % 700, std::min(y, 699), 0, 0, 1}};
        hldump_record_region(call, 0, values, halide_type_uint, 8, 2, region);
    }
    hldump_end_call(nullptr, call);
    return 0;
}

void dump_in_every_way() {
    TestBuffer transposed(f16, {{-1, 300, 200}, {0, 200, 1}}), interleaved(u8, {{0, 9000, 3}, {0, 1, 0}, {0, 3, 1}});
    for (const char *level : {"off", "1", "6"}) {
        hldump_set("HLDUMP_COMPRESS", level);
        for (const std::string &extension : all_extensions) {
            expect_small_footprint("new/x." + extension, transposed);
            expect_small_footprint("new/x." + extension, interleaved);
        }
    }
    hldump_set("HLDUMP_COMPRESS", nullptr);
    expect_small_footprint("/dev/full", interleaved, -13);

    TestBuffer large(u8, {{0, 600, 700}, {0, 700, 1}});
    const std::string deep = std::string(200, 'a') + "/" + std::string(200, 'b');
    hldump_set("HLDUMP_DIR", "long");
    expect_small_footprint(deep + "/x.h5", transposed);
    EXPECT_TRUE(std::filesystem::exists("long/" + deep + "/x.h5"));
    for (const char *setting : {"HLDUMP_DIR", "HLDUMP_CAPTURE"}) {
        hldump_set(setting, setting);
        expect_small_footprint("x.tiff", large);
        expect_small_footprint("x.h5", transposed);
    }
    expect_small_footprint("a captured call", [&] { return capture_a_call(large.raw.host); });
    hldump_end_capture();
    hldump_set("HLDUMP_DIR", nullptr);
    hldump_set("HLDUMP_CAPTURE", nullptr);
}

TEST_F(Footprint, TheCounterSeesTheCLibrarysOwnAllocations) {
    const int before = allocations;
    std::fclose(std::fopen("x", "w"));
    EXPECT_GT(allocations, before);
}

TEST_F(Footprint, OfADump) {
    dump_in_every_way();
}

TEST_F(Footprint, OfDumpsFromAParallelLoopThatUseThreadsThemselves) {
    TestBuffer buffer(u8, {{0, 1001, 2200}, {0, 2199, 1}});
    const std::string expected = dump_of("x.h5", buffer);
    int left = 0, failures = 0;
    other_task = [&] {
        while (left-- > 0) {
            hldump_set("HLDUMP_COMPRESS", left == 1 ? "on" : "off");
            failures += int(debug_to_file(left == 1 ? "packed.h5" : "x.h5", buffer) != 0);
        }
    };
    const auto dump_from_a_loop = [&] {
        for (const char *folder : {".", "moved"}) {
            hldump_set("HLDUMP_DIR", folder[0] == '.' ? nullptr : folder);
            left = 9;
            expect_small_footprint(folder, [&] { return other_task(), failures; });
            EXPECT_TRUE(read_file(folder + std::string("/x.h5")) == expected);
        }
    };
    hldump_set("HLDUMP_THREADS", "2");
    for (const int slots_taken : {0, 7, 8}) {
        with_empty_pool(dump_from_a_loop, slots_taken);
    }
    for (const char *setting : {"HLDUMP_DIR", "HLDUMP_THREADS", "HLDUMP_COMPRESS"}) {
        hldump_set(setting, nullptr);
    }
}

TEST_F(Footprint, OfADumpThatFindsThePoolEmpty) {
    with_empty_pool(dump_in_every_way);
}

} // namespace
} // namespace test
