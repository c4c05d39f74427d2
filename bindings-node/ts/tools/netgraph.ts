import type { ClientStats } from "../core/generated.js";

const COLUMN_MS = 50;
const COLUMNS = 160;
const COLOURS = {
  rtt: "#5cc8ff",
  delay: "#ffcf5c",
  loss: "#ff6b81",
  correction: "#c792ff",
  text: "#9aa7bd",
  grid: "#ffffff14",
};

interface Column {
  at: number;
  stats: ClientStats;
}

/** A live graph of a client's last eight seconds. Put its `element` in the page, and call `update` every frame. */
export class NetGraph {
  /** A canvas that takes the size that CSS gives it. */
  readonly element: HTMLCanvasElement = document.createElement("canvas");
  readonly #client: { stats(): ClientStats };
  readonly #columns: Column[] = [];

  constructor(client: { stats(): ClientStats }) {
    this.#client = client;
    this.element.style.cssText =
      "width:100%;height:170px;display:block;background:#0d121c;border-radius:8px";
    this.element.setAttribute("role", "img");
    this.element.setAttribute(
      "aria-label",
      "Round trip, drawn delay, loss and corrections over time",
    );
  }

  update(now: number = performance.now()): void {
    if (now - (this.#columns.at(-1)?.at ?? -Infinity) < COLUMN_MS) return;
    if (this.#columns.push({ at: now, stats: this.#client.stats() }) > COLUMNS)
      this.#columns.shift();
    const { clientWidth: width, clientHeight: height } = this.element;
    [this.element.width, this.element.height] = [
      width * devicePixelRatio,
      height * devicePixelRatio,
    ];
    const pen = this.element.getContext("2d")!;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px ui-monospace, monospace";
    this.#plot(pen, width, height);
    this.#legend(pen, width);
  }

  #plot(pen: CanvasRenderingContext2D, width: number, height: number): void {
    const [top, bottom, columns] = [62, height - 12, this.#columns];
    const most =
      100 *
      Math.ceil(
        Math.max(
          1,
          ...columns.flatMap(({ stats }) => [stats.rtt ?? 0, stats.drawnDelay]),
        ) / 100,
      );
    const x = (at: number): number =>
      width *
      (1 - (columns[columns.length - 1].at - at) / (COLUMNS * COLUMN_MS));
    const y = (ms: number): number =>
      bottom - ((bottom - top) * Math.max(0, ms)) / most;
    for (const ms of [0, most / 2, most]) {
      pen.fillStyle = COLOURS.grid;
      pen.fillRect(0, y(ms), width, 1);
      pen.fillStyle = COLOURS.text;
      if (ms > 0) pen.fillText(`${ms} ms`, 8, y(ms) + 12);
    }
    for (const [colour, figure] of [
      [COLOURS.rtt, "rtt"],
      [COLOURS.delay, "drawnDelay"],
    ] as const) {
      pen.beginPath();
      for (const { at, stats } of columns)
        if (stats.rtt !== undefined) pen.lineTo(x(at), y(stats[figure] ?? 0));
      [pen.strokeStyle, pen.lineWidth] = [colour, 1.5];
      pen.stroke();
    }
    pen.fillStyle = COLOURS.correction;
    columns.forEach(
      ({ at, stats }, n) =>
        n > 0 &&
        stats.corrections > columns[n - 1].stats.corrections &&
        pen.fillRect(x(at), bottom + 3, 1.5, 6),
    );
  }

  #legend(pen: CanvasRenderingContext2D, width: number): void {
    const [first, last] = [
      this.#columns.at(-21) ?? this.#columns[0],
      this.#columns[this.#columns.length - 1],
    ];
    const rate = (bytes: "sentBytes" | "receivedBytes"): string =>
      (
        (last.stats[bytes] - first.stats[bytes]) /
        (last.at - first.at || 1)
      ).toFixed(1);
    const { rtt = 0, drawnDelay, loss, corrections } = last.stats;
    const labels = [
      [COLOURS.rtt, `round trip ${rtt.toFixed(0)} ms`],
      [COLOURS.delay, `drawn delay ${drawnDelay.toFixed(0)} ms`],
      [COLOURS.loss, `loss ${(100 * loss).toFixed(0)}%`],
      [COLOURS.correction, `corrections ${corrections}`],
      [COLOURS.text, `down ${rate("receivedBytes")} kB/s`],
      [COLOURS.text, `up ${rate("sentBytes")} kB/s`],
    ];
    labels.forEach(([colour, label], n) => {
      pen.fillStyle = colour;
      pen.fillText(label, 8 + ((n % 2) * (width - 12)) / 2, 18 + 15 * (n >> 1));
    });
  }
}
