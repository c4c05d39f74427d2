// The handheld in rp2040js: the chip, its keys, its display and its USB port.
import { GPIOPinState, Simulator, USBCDC } from "rp2040js";

import { addressOf, flash, UF2 } from "./image.mjs";
import { Lcd } from "./lcd.mjs";

export const KEYS = {
  up: 2,
  down: 18,
  left: 16,
  right: 20,
  stick: 3,
  a: 15,
  b: 17,
  x: 19,
  y: 21,
};
const [DC, CS, BACKLIGHT] = [8, 9, 13];
const [CYCLE_NANOS, ROM_END, VECTORS] = [8, 0x4000, 0x1000_0100];
const [ROSC, RANDOM_BIT, CONNECTED, LINE_IDLE] = [
  0x4006_0000,
  0x1c,
  1 << 16,
  1 << 2,
];
const WATCHDOG = 0x4005_8000;
/** The control words of the buffers of IN endpoints 1 to 15. */
const IN_BUFFERS = { first: 0x88, last: 0xf8 };

export class Board {
  lcd = new Lcd();
  /** Given the bytes that the handheld sends over USB. */
  onSerial = () => {};
  /** If set, called before each instruction. */
  onInstruction;
  #clock;
  #usb;
  #toSend = [];
  #heldWrites;
  #logAddress;
  /** Nanoseconds for which the chip has yet to wait for SPI. */
  #owed = 0;

  /** `seed` is for the noise of its ring oscillator. */
  constructor({ uf2 = UF2, seed = 1 } = {}) {
    const { rp2040: mcu, clock } = new Simulator();
    [this.mcu, this.#clock] = [mcu, clock];
    const fail = (why) => {
      throw new Error(`the firmware ${why}, at 0x${mcu.core.PC.toString(16)}`);
    };
    // The emulator only warns of a bad access. Registers that it lacks are harmless.
    const complain = (part, what) =>
      /^(RP2040|CortexM0Core)$/.test(part) &&
      fail(`did what a chip would not allow: ${what}`);
    mcu.logger = { debug() {}, info() {}, warn: complain, error: complain };
    mcu.onBreak = () => fail("panicked");
    mcu.findPeripheral(WATCHDOG).onWatchdogTrigger = () =>
      fail("let the watchdog run out");
    let noise = seed;
    mcu.findPeripheral(ROSC).readUint32 = (offset) =>
      offset === RANDOM_BIT
        ? Number((noise = (noise * 48_271) % 2_147_483_647) > 2 ** 30)
        : -1;
    // As a restart by a probe or the watchdog can leave them: all taken.
    mcu.sio.spinLock = -1;
    // The emulator would run the handler of an interrupt that ends a sleep, even while all are disabled.
    const takeInterrupt = mcu.core.checkForInterrupts.bind(mcu.core);
    mcu.core.checkForInterrupts = () => !mcu.core.PM && takeInterrupt();
    for (const key of Object.keys(KEYS)) this.hold(key, false);
    this.#wireDisplay();
    this.#wireUsb();
    flash(mcu.flash, uf2);
    mcu.core.VTOR = VECTORS;
    mcu.core.reset();
  }

  /** Milliseconds since power came on. */
  get now() {
    return this.#clock.nanos / 1e6;
  }

  hold(key, isDown = true) {
    this.mcu.gpio[KEYS[key]].setInputValue(!isDown);
  }

  /** Sends bytes to the handheld. */
  write(bytes) {
    for (const byte of bytes) this.#toSend.push(byte);
  }

  /** While off, the host takes nothing that the handheld sends. */
  set isHostReading(isReading) {
    const held = this.#heldWrites ?? [];
    this.#heldWrites = isReading ? undefined : held;
    if (isReading) held.forEach((finish) => finish());
  }

  /** Runs until the chip's clock reads `until`, or for `most` instructions. */
  run(until, most = Infinity) {
    const [{ core }, clock, end, { onInstruction }] = [
      this.mcu,
      this.#clock,
      until * 1e6,
      this,
    ];
    this.#feedUsb();
    while (clock.nanos < end && most-- > 0) {
      // The emulator would sleep on through an interrupt that is pending but masked.
      if (core.waiting && core.pendingInterrupts & core.enabledInterrupts)
        core.waiting = false;
      if (core.waiting) {
        clock.tick(
          Math.min(
            end - clock.nanos,
            clock.nextAlarm ? clock.nanosToNextAlarm : Infinity,
          ),
        );
        continue;
      }
      if (core.PC < ROM_END)
        throw new Error(
          "the firmware called the boot ROM, which is not emulated",
        );
      onInstruction?.(core);
      clock.tick(core.executeInstruction() * CYCLE_NANOS + this.#owed);
      this.#owed = 0;
    }
  }

  /** Lets the clock reach `until` with no work done, as if the chip were slower. */
  skip(until) {
    // The firmware has no chance to feed its watchdog meanwhile, so that stands still.
    const { timer } = this.mcu.findPeripheral(WATCHDOG);
    const wasRunning = timer.enable;
    timer.enable = false;
    this.#clock.tick(Math.max(0, until * 1e6 - this.#clock.nanos));
    timer.enable = wasRunning;
  }

  /** Takes the defmt frames that have been logged, as a probe would. */
  takeLog() {
    const { mcu } = this;
    this.#logAddress ??= addressOf("_SEGGER_RTT");
    const [, ring, size, written, read] = [0, 1, 2, 3, 4].map((word) =>
      mcu.readUint32(this.#logAddress + 24 + 4 * word),
    );
    if (written === read) return Buffer.alloc(0);
    mcu.writeUint32(this.#logAddress + 40, written);
    return Buffer.from(
      Array.from({ length: (written - read + size) % size }, (_, n) =>
        mcu.readUint8(ring + ((read + n) % size)),
      ),
    );
  }

  #wireDisplay() {
    const [
      {
        gpio,
        spi: [, spi],
      },
      { lcd },
    ] = [this.mcu, this];
    let [isData, isSelected] = [false, false];
    gpio[DC].addListener((state) => (isData = state === GPIOPinState.High));
    gpio[CS].addListener((state) => (isSelected = state === GPIOPinState.Low));
    gpio[BACKLIGHT].addListener(
      (state) => (lcd.isLit = state === GPIOPinState.High),
    );
    // The driver waits for each byte.
    spi.onTransmit = (byte) => {
      this.#owed += 8e9 / spi.clockFrequency;
      if (isSelected) lcd[isData ? "data" : "command"](byte);
      spi.completeTransmit(0);
    };
  }

  #wireUsb() {
    const { usbCtrl } = this.mcu;
    const cdc = new USBCDC(usbCtrl);
    cdc.onSerialData = (bytes) => this.onSerial(Buffer.from(bytes));
    // The emulator forgets an endpoint that is armed before it has read the descriptors, so reads are served here.
    this.#usb = { isConnected: false, armed: undefined };
    cdc.onDeviceConnected = () => (this.#usb.isConnected = true);
    usbCtrl.onEndpointRead = (endpoint, size) => {
      if (endpoint !== 0) this.#usb.armed = { endpoint, size };
      this.#feedUsb();
    };
    // It is an early chip on a busy bus: after a reset, it is not connected until the work-around has run.
    const [enumerate, reset] = [
      usbCtrl.onResetReceived,
      usbCtrl.resetDevice.bind(usbCtrl),
    ];
    usbCtrl.onResetReceived = () =>
      usbCtrl.sieStatus & CONNECTED && enumerate();
    usbCtrl.resetDevice = () => {
      usbCtrl.sieStatus = (usbCtrl.sieStatus & ~CONNECTED) | LINE_IDLE;
      reset();
    };
    const updated = usbCtrl.DPRAMUpdated.bind(usbCtrl);
    usbCtrl.DPRAMUpdated = (offset, value) => {
      const startsWrite =
        offset >= IN_BUFFERS.first &&
        offset <= IN_BUFFERS.last &&
        offset % 8 === 0;
      if (startsWrite && this.#heldWrites)
        this.#heldWrites.push(() => updated(offset, value));
      else updated(offset, value);
    };
  }

  #feedUsb() {
    const { isConnected, armed } = this.#usb;
    if (!isConnected || !armed || this.#toSend.length === 0) return;
    this.#usb.armed = undefined;
    this.mcu.usbCtrl.endpointReadDone(
      armed.endpoint,
      Uint8Array.from(this.#toSend.splice(0, armed.size)),
    );
  }
}
