# The runtime for every kind of machine, as a user's project would ask for it.
cmake_minimum_required(VERSION 3.22)
project(runtimes C)
include(../../../../cmake/AddRuntime.cmake)

set(strict -Wall -Wextra -Werror)

hldump_add_runtime(x86-64-linux TARGET x86-64-linux-avx2 OPTIONS ${strict})
hldump_add_runtime(arm-64-linux TARGET arm-64-linux OPTIONS ${strict})
hldump_add_runtime(arm-32-linux TARGET arm-32-linux OPTIONS ${strict})
hldump_add_runtime(riscv-64-linux TARGET riscv-64-linux OPTIONS ${strict} --sysroot=/usr/riscv64-linux-gnu)
hldump_add_runtime(x86-64-mingw TRIPLE x86_64-w64-mingw32 PLATFORM stdio OPTIONS ${strict})

# There is no SDK for these.
foreach (target arm-64-android arm-32-android arm-64-osx x86-64-osx x86-64-windows)
    hldump_add_runtime(${target} TARGET ${target} PLATFORM none OPTIONS ${strict})
endforeach ()

hldump_add_runtime(riscv-32-noos TARGET riscv-32-noos OPTIONS ${strict})
hldump_add_runtime(hexagon-32-qurt TARGET hexagon-32-qurt OPTIONS ${strict})
hldump_add_runtime(wasm-32-wasmrt TARGET wasm-32-wasmrt-wasm_simd128 OPTIONS ${strict})
hldump_add_runtime(cortex-m TRIPLE thumbv7m-none-eabi OPTIONS ${strict} -Os)

add_executable(program ../../../support/ramp_main.c "${PIPELINE}")
target_include_directories(program PRIVATE "${HALIDE_INCLUDE}")
target_link_libraries(program PRIVATE x86-64-linux pthread dl)
