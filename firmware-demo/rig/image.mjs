// The firmware's files: the UF2 that is flashed, and the ELF for the names of addresses.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const built = (name) =>
  fileURLToPath(new URL(`../../target/${name}`, import.meta.url));
export const UF2 = built("handheld.uf2");
export const ELF = built("handheld/thumbv6m-none-eabi/release/handheld");

const [FLASH, UF2_MAGIC, RP2040_FAMILY] = [
  0x1000_0000, 0x0a32_4655, 0xe48b_ff56,
];

/** Does the boot ROM's part: writes the blocks, and refuses a second stage with a wrong checksum. */
export function flash(memory, uf2) {
  const file = readFileSync(uf2);
  for (let at = 0; at < file.length; at += 512) {
    const word = (n) => file.readUInt32LE(at + 4 * n);
    if (word(0) !== UF2_MAGIC || word(7) !== RP2040_FAMILY)
      throw new Error(`${uf2} is not a UF2 for the RP2040`);
    memory.set(file.subarray(at + 32, at + 32 + word(4)), word(3) - FLASH);
  }
  let crc = -1;
  for (const byte of memory.subarray(0, 252)) {
    crc ^= byte << 24;
    for (let bit = 0; bit < 8; bit++)
      crc = (crc << 1) ^ (crc < 0 ? 0x04c1_1db7 : 0);
  }
  if (crc !== new DataView(memory.buffer).getInt32(252, true))
    throw new Error("boot2 has a wrong checksum, so a board would not start");
}

function sections(file) {
  const header = (n) =>
    Array.from({ length: 10 }, (_, word) =>
      file.readUInt32LE(file.readUInt32LE(32) + 40 * n + 4 * word),
    );
  return Array.from({ length: file.readUInt16LE(48) }, (_, n) => header(n)).map(
    ([, type, flags, , offset, size, link]) => ({
      type,
      flags,
      offset,
      size,
      link,
    }),
  );
}

/** Each symbol's address, by its name as the linker has it. */
export function symbolsOf(elf) {
  const file = readFileSync(elf);
  const all = sections(file);
  const table = all.find(({ type }) => type === 2);
  const symbols = new Map();
  for (let at = table.offset; at < table.offset + table.size; at += 16) {
    const text = all[table.link].offset + file.readUInt32LE(at);
    const name = file.toString("latin1", text, file.indexOf(0, text));
    // The lowest bit of a function's address only says that it is Thumb code.
    symbols.set(name, (file.readUInt32LE(at + 4) & ~1) >>> 0);
  }
  return symbols;
}

export function addressOf(name, elf = ELF) {
  const address = symbolsOf(elf).get(name);
  if (address === undefined)
    throw new Error(`the firmware has no symbol ${name}`);
  return address;
}

/** The bytes of an ELF that go to flash, and those that take RAM. */
export function sizeOf(path) {
  const loaded = sections(readFileSync(path)).filter(({ flags }) => flags & 2);
  const total = (isCounted) =>
    loaded.filter(isCounted).reduce((sum, { size }) => sum + size, 0);
  return {
    flash: total(({ type }) => type !== 8),
    ram: total(({ flags }) => flags & 1),
  };
}
