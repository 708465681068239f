#include "board.h"

// From board.ld.
extern "C" uint32_t zeroed_start[], zeroed_end[], stack_bottom[], stack_top[];

namespace {

struct Uart {
    uint32_t data, state, control, interrupts, divisor;
};
volatile Uart &uart() {
    return *reinterpret_cast<volatile Uart *>(0x40004000);
}

enum HostCall {
    host_call_open = 1,
    host_call_close = 2,
    host_call_print = 4,
    host_call_write = 5,
    host_call_exit = 32
};

int call_host(HostCall call, const void *arguments) {
    int result = 0;
    asm volatile("mov r0, %1; mov r1, %2; bkpt 0xab; mov %0, r0"
                 : "=r"(result)
                 : "r"(int(call)), "r"(arguments)
                 : "r0", "r1", "memory");
    return result;
}

void stop(int status) {
    const uintptr_t application_exit = 0x20026;
    const uintptr_t arguments[] = {application_exit, uintptr_t(status)};
    call_host(host_call_exit, arguments);
}

void fault() {
    host_print("the processor faulted\n");
    stop(2);
}

constexpr uint32_t paint = 0xC5A3E197;

} // namespace

extern "C" void reset() {
    for (uint32_t *word = zeroed_start; word < zeroed_end; word++) {
        *word = 0;
    }
    uart().divisor = 16;
    uart().control = 1; // transmit
    stop(run_firmware());
}

struct VectorTable {
    const void *stack;
    void (*handlers[3])();
};
__attribute__((used, section(".vectors"))) const VectorTable vectors = {stack_top, {reset, fault, fault}};

void uart_send(const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        while ((uart().state & 1) != 0) { // full
        }
        uart().data = static_cast<const uint8_t *>(data)[i];
    }
}

void host_print(const char *text) {
    call_host(host_call_print, text);
}

int host_create(const char *path) {
    const uintptr_t write_binary = 5;
    uintptr_t length = 0;
    while (path[length] != 0) {
        length++;
    }
    const uintptr_t arguments[] = {uintptr_t(path), write_binary, length};
    return call_host(host_call_open, arguments);
}

size_t host_write(int file, const void *data, size_t size) {
    const uintptr_t arguments[] = {uintptr_t(file), uintptr_t(data), size};
    return size - size_t(call_host(host_call_write, arguments));
}

bool host_close(int file) {
    return call_host(host_call_close, &file) == 0;
}

void paint_stack() {
    const uint32_t *in_use = nullptr;
    asm volatile("mov %0, sp" : "=r"(in_use));
    for (volatile uint32_t *word = stack_bottom; word < in_use; word++) {
        *word = paint;
    }
}

size_t stack_used_below(const void *top) {
    const volatile uint32_t *word = stack_bottom;
    while (*word == paint) {
        word++;
    }
    return uintptr_t(top) - uintptr_t(word);
}
