// An ST7789 behind a 240 × 240 panel, as far as a picture needs it.
import { PNG } from "pngjs";

export const SIDE = 240;
const MEMORY_ROWS = 320;
const [
  SLPIN,
  SLPOUT,
  INVOFF,
  INVON,
  DISPOFF,
  DISPON,
  CASET,
  RASET,
  RAMWR,
  MADCTL,
] = [0x10, 0x11, 0x20, 0x21, 0x28, 0x29, 0x2a, 0x2b, 0x2c, 0x36];
const [MIRROR_ROWS, MIRROR_COLUMNS, EXCHANGE, BGR] = [0x80, 0x40, 0x20, 0x08];

export class Lcd {
  isLit = false;
  #memory = new Uint16Array(SIDE * MEMORY_ROWS);
  #switches = { isAwake: false, isOn: false, isInverted: false };
  #madctl = 0;
  #window = { [CASET]: [0, SIDE - 1], [RASET]: [0, MEMORY_ROWS - 1] };
  #command = 0;
  #data = [];
  #x = 0;
  #y = 0;
  #highByte = -1;

  command(byte) {
    [this.#command, this.#data, this.#highByte] = [byte, [], -1];
    if (byte === RAMWR)
      [this.#x, this.#y] = [this.#window[CASET][0], this.#window[RASET][0]];
    if (byte === SLPIN || byte === SLPOUT)
      this.#switches.isAwake = byte === SLPOUT;
    if (byte === DISPOFF || byte === DISPON)
      this.#switches.isOn = byte === DISPON;
    if (byte === INVOFF || byte === INVON)
      this.#switches.isInverted = byte === INVON;
  }

  data(byte) {
    if (this.#command === RAMWR) {
      if (this.#highByte >= 0) this.#put((this.#highByte << 8) | byte);
      this.#highByte = this.#highByte >= 0 ? -1 : byte;
    } else if (this.#command === MADCTL) {
      this.#madctl = byte;
    } else if (this.#command in this.#window && this.#data.push(byte) === 4) {
      const [a, b, c, d] = this.#data;
      this.#window[this.#command] = [(a << 8) | b, (c << 8) | d];
    }
  }

  #put(colour) {
    const madctl = this.#madctl;
    let column = madctl & EXCHANGE ? this.#y : this.#x;
    let row = madctl & EXCHANGE ? this.#x : this.#y;
    if (madctl & MIRROR_COLUMNS) column = SIDE - 1 - column;
    if (madctl & MIRROR_ROWS) row = MEMORY_ROWS - 1 - row;
    if (column >= 0 && column < SIDE)
      this.#memory[row * SIDE + column] = colour;
    if (this.#x++ < this.#window[CASET][1]) return;
    this.#x = this.#window[CASET][0];
    if (this.#y++ >= this.#window[RASET][1]) this.#y = this.#window[RASET][0];
  }

  /** What a player sees, as RGBA. The panel lies on its side, and shows true colours only when inverted. */
  pixels() {
    const [out, { isAwake, isOn, isInverted }] = [
      new Uint8Array(SIDE * SIDE * 4).fill(255),
      this.#switches,
    ];
    const [red, blue] = this.#madctl & BGR ? [2, 0] : [0, 2];
    for (let at = 0; at < SIDE * SIDE; at++) {
      const stored =
        this.#memory[(at % SIDE) * SIDE + SIDE - 1 - Math.floor(at / SIDE)];
      const colour =
        isAwake && isOn && this.isLit ? stored ^ (isInverted ? 0 : 0xffff) : 0;
      out[4 * at + red] = ((colour >> 11) * 255) / 31;
      out[4 * at + 1] = (((colour >> 5) & 63) * 255) / 63;
      out[4 * at + blue] = ((colour & 31) * 255) / 31;
    }
    return out;
  }
}

const GAP = 12;

/** The screens side by side. */
export function png(lcds) {
  const out = new PNG({
    width: lcds.length * (SIDE + GAP) - GAP,
    height: SIDE,
  });
  lcds.forEach((lcd, n) =>
    PNG.bitblt(
      { width: SIDE, height: SIDE, data: Buffer.from(lcd.pixels()) },
      out,
      0,
      0,
      SIDE,
      SIDE,
      n * (SIDE + GAP),
      0,
    ),
  );
  return PNG.sync.write(out);
}
