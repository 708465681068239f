// Arm's MPS2 board with a Cortex-M4, and the debugger or emulator that it is attached to.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Called at reset. The result becomes the emulator's exit status.
int run_firmware();

void uart_send(const void *data, size_t size);

// Semihosting: the host does the work.
void host_print(const char *text);
int host_create(const char *path); // negative on failure
size_t host_write(int file, const void *data, size_t size);
bool host_close(int file);

// Marks the stack below the caller, and later tells how far down from `top` it was used.
void paint_stack();
size_t stack_used_below(const void *top);
