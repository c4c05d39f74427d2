/* The ROM copies the first 256 bytes of flash to RAM and runs them, to set up the flash. */
MEMORY {
    BOOT2 : ORIGIN = 0x10000000, LENGTH = 256
    FLASH : ORIGIN = 0x10000100, LENGTH = 2M - 256
    RAM   : ORIGIN = 0x20000000, LENGTH = 264K
}

SECTIONS {
    .boot2 : { KEEP(*(.boot2)); } > BOOT2
} INSERT BEFORE .text;
