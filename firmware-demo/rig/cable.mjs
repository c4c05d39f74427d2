// Serial lines at their true speed, and two boards on a cable.

const [FIFO, TX_FULL, TX_EMPTY, FLAGS, BITS_A_BYTE] = [
  32,
  1 << 5,
  1 << 7,
  0x18,
  10,
];
const [ERRORS, DMA, TX_INTERRUPT] = [0x04, 0x48, 1 << 5];
/** How far, in milliseconds, one board may run ahead of the other. */
const SLICE = 0.25;

/** One of a board's UARTs. The emulator alone would send each byte at once. */
export class Uart {
  /** Bytes that came while its FIFO was full. */
  overruns = 0;
  #board;
  #uart;
  /** Each byte on its way out, with when its last bit has left. */
  #leaving = [];

  constructor(board, number) {
    [this.#board, this.#uart] = [board, board.mcu.uart[number]];
    const uart = this.#uart;
    uart.onByte = (byte) =>
      this.#leaving.push({
        byte,
        at:
          Math.max(board.now, this.#leaving.at(-1)?.at ?? 0) +
          (1000 * BITS_A_BYTE) / uart.baudRate,
      });
    // The emulator's interrupt for sending never ends. A chip raises it once, as its FIFO drains.
    uart.checkInterrupts = () =>
      board.mcu.setInterrupt(
        uart.irq,
        (uart.interruptStatus & uart.interruptMask) !== 0,
      );
    const read = uart.readUint32.bind(uart);
    uart.readUint32 = (offset) => {
      // The emulator lacks these, and would read them as all ones.
      if (offset === ERRORS || offset === DMA) return 0;
      if (offset !== FLAGS) return read(offset);
      const isLeaving = (back) => this.#leaving.at(-back)?.at > board.now;
      return (
        (read(offset) & ~TX_EMPTY) |
        (isLeaving(FIFO) ? TX_FULL : 0) |
        (isLeaving(1) ? 0 : TX_EMPTY)
      );
    };
  }

  get baud() {
    return this.#uart.baudRate;
  }

  get room() {
    return FIFO - this.#uart.rxFIFO.itemCount;
  }

  /** Takes up to `most` of the bytes that have left. */
  take(most = Infinity) {
    const gone =
      this.#leaving.findLastIndex(({ at }) => at <= this.#board.now) + 1;
    const taken = this.#leaving.splice(0, Math.min(gone, most));
    if (taken.length > 0 && this.#leaving.length === 0) {
      this.#uart.interruptStatus |= TX_INTERRUPT;
      this.#uart.checkInterrupts();
    }
    return taken.map(({ byte }) => byte);
  }

  give(bytes) {
    for (const byte of this.#uart.enabled ? bytes : []) {
      if (this.room > 0) this.#uart.feedByte(byte);
      else this.overruns++;
    }
  }
}

/** Two boards whose first UARTs are crossed. It runs and skips as one board does. */
export class Cable {
  isPlugged = true;
  /** Turns the bytes on a wire into those that arrive. */
  disturb = (bytes) => bytes;
  ends = [];
  #hasSkipped = false;

  constructor(...boards) {
    boards.forEach((board, side) => this.put(side, board, 0));
  }

  get boards() {
    return this.ends.map(({ board }) => board);
  }

  get now() {
    return Math.min(...this.ends.map(({ board, began }) => board.now + began));
  }

  /** Powers a board on at one end, in place of any other. */
  put(side, board, began = this.now) {
    this.ends[side] = { board, began, uart: new Uart(board, 0) };
  }

  run(until, most = Infinity) {
    do {
      const end = most === Infinity ? Math.min(until, this.now + SLICE) : until;
      for (const { board, began } of this.ends) board.run(end - began, most);
      for (const [{ uart: from }, { uart: to }] of [
        this.ends,
        this.ends.toReversed(),
      ]) {
        // A chip whose time was skipped had no chance to empty its FIFO, so the line waits for it.
        const bytes = from.take(
          this.#hasSkipped && this.isPlugged ? to.room : Infinity,
        );
        if (this.isPlugged) to.give(this.disturb(bytes));
      }
    } while (most === Infinity && this.now < until - 1e-6);
  }

  skip(until) {
    this.#hasSkipped = true;
    for (const { board, began } of this.ends) board.skip(until - began);
  }
}
