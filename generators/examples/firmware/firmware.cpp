// Runs a Halide pipeline with no operating system, C library or heap. The pipeline's debug_to_file
// calls reach the host's files through the platform hooks, and its picture goes down the serial line.

#include "board.h"
#include "hldump.h"
#include "thermal.h"

namespace {

constexpr int io_error = 5;
constexpr int width = 32, height = 24;

int64_t write_to_host(void *file, const void *data, size_t size) {
    return host_write(int(intptr_t(file)), data, size);
}

int64_t write_to_uart(void * /*context*/, const void *data, size_t size) {
    uart_send(data, size);
    return size;
}

halide_buffer_t describe(void *values, int bits, int rank, halide_dimension_t *shape) {
    halide_buffer_t buffer = {};
    buffer.host = static_cast<uint8_t *>(values);
    buffer.type = halide_type_t(halide_type_uint, bits);
    buffer.dimensions = rank;
    buffer.dim = shape;
    return buffer;
}

void print_number(size_t value) {
    if (value >= 10) {
        print_number(value / 10);
    }
    const char digit[] = {char('0' + value % 10), 0};
    host_print(digit);
}

size_t most_stack = 0;
int failures = 0;

template<typename Dump>
__attribute__((noinline)) int measured(Dump dump) {
    paint_stack();
    const int result = dump();
    const size_t used = stack_used_below(__builtin_dwarf_cfa());
    most_stack = used > most_stack ? used : most_stack;
    failures += result != 0 ? 1 : 0;
    return result;
}

} // namespace

// ---- The hooks, in place of the runtime's weak ones ----

int hldump_platform_open(hldump_file *file, const char *path, uint64_t /*size*/) {
    const int handle = host_create(path);
    file->sink = {reinterpret_cast<void *>(intptr_t(handle)), write_to_host, nullptr, nullptr};
    return handle < 0 ? io_error : 0;
}

int hldump_platform_close(hldump_file *file) {
    return host_close(int(intptr_t(file->sink.context))) ? 0 : io_error;
}

void hldump_platform_discard(hldump_file *file) {
    hldump_platform_close(file);
}

void hldump_platform_log(const char *line) {
    host_print(line);
}

// ---- Only to measure the stack: the linker's --wrap sends the pipeline's calls here ----

extern "C" int32_t __real_hldump_debug_to_file(void *user_context, const char *path, halide_buffer_t *buffer);

extern "C" int32_t __wrap_hldump_debug_to_file(void *user_context, const char *path, halide_buffer_t *buffer) {
    return measured([&] { return __real_hldump_debug_to_file(user_context, path, buffer); });
}

int run_firmware() {
    // A warm spot, in place of a sensor.
    static uint16_t count_values[height][width];
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            count_values[y][x] = uint16_t(2400 - 3 * ((x - 20) * (x - 20) + (y - 9) * (y - 9)));
        }
    }
    static uint8_t picture_values[3][height][width];
    halide_dimension_t shape[] = {{0, width, 1}, {0, height, width}, {0, 3, width * height}};
    halide_buffer_t counts = describe(count_values, 16, 2, shape);
    halide_buffer_t picture = describe(picture_values, 8, 3, shape);
    failures += thermal(&counts, &picture) != 0 ? 1 : 0;

    // There is no environment, so settings come from here. This run makes a TIFF of one more stage.
    hldump_set("HLDUMP_FILTER", "smoothed");
    hldump_set("HLDUMP_FORMAT", "tiff");
    failures += thermal(&counts, &picture) != 0 ? 1 : 0;

    const hldump_sink uart = {nullptr, write_to_uart, nullptr, nullptr};
    measured([&] { return hldump_write_to_sink(&uart, "picture.tiff", &picture, nullptr).code; });

    host_print("hldump's stack: ");
    print_number(most_stack);
    host_print(" bytes\n");
    return failures == 0 ? 0 : 1;
}
