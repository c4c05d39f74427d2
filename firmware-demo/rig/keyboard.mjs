// A person's keys, for a chip that is emulated more slowly than they type.
import { KEYS } from "./board.mjs";

const GPIO_IN = 4;
/** After so many readings of a pin, the firmware has looked at every key. */
const READINGS = 2 * Object.keys(KEYS).length;
/** A little longer than the firmware ignores a key that has changed, in milliseconds. */
const BOUNCE = 12;

/** Holds back each change of a key until the firmware has seen the one before. So no tap is lost. */
export class Keyboard {
  #board;
  #keys = Object.keys(KEYS).map((name) => ({
    name,
    isDown: false,
    waiting: [],
    /** Those that have yet to happen before the key may change again. */
    readings: 0,
    settlesAt: 0,
  }));

  constructor(board) {
    this.#board = board;
    const { sio } = board.mcu;
    const read = sio.readUint32.bind(sio);
    sio.readUint32 = (offset) => {
      if (offset === GPIO_IN) this.#keys.forEach((key) => this.#advance(key));
      return read(offset);
    };
  }

  set(name, isDown) {
    const key = this.#keys.find((it) => it.name === name);
    if (key && isDown !== (key.waiting.at(-1) ?? key.isDown))
      key.waiting.push(isDown);
  }

  #advance(key) {
    if (key.readings > 0) {
      key.readings--;
      key.settlesAt = this.#board.now + BOUNCE;
    } else if (key.waiting.length > 0 && this.#board.now >= key.settlesAt) {
      key.isDown = key.waiting.shift();
      key.readings = READINGS;
      this.#board.hold(key.name, key.isDown);
    }
  }
}
