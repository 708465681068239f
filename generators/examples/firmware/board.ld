/* The emulator loads every section where it belongs, so nothing is copied at reset. */
ENTRY(reset)

SECTIONS {
    .text 0 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }
    .data 0x20000000 : { *(.data*) }
    .bss : ALIGN(4) {
        zeroed_start = .;
        *(.bss*)
        . = ALIGN(8);
        zeroed_end = .;
        stack_bottom = .;
        . += 32K;
        stack_top = .;
    }
    /DISCARD/ : { *(.ARM.exidx*) }
}
