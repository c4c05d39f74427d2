// Draws the arena on a canvas.
import type * as ft from "foretick";

import {
  BALL_RADIUS,
  blocksOf,
  FULL_HP,
  GOAL_HALF_WIDTH,
  HALF_SIZE,
  plus,
  SHIP_RADIUS,
  towards,
  type Arena,
} from "./rules.js";

const [TEAMS, OWN, SHOT, BEAM] = [
  ["#5cc8ff", "#ff6b81"],
  "#6dffb0",
  "#ffcf5c",
  "#c792ff",
];
const [FLASH_MS, NEWS_MS, TRAIL_FRAMES] = [350, 3000, 22];

interface Flash {
  id: number;
  at: number;
  from?: ft.Vec2;
  to: ft.Vec2;
}

export class Painter {
  readonly #pen: CanvasRenderingContext2D;
  readonly #client: ft.Client<Arena>;
  readonly #trails = new WeakMap<object, ft.Vec2[]>();
  #flashes: Flash[] = [];
  #news = { text: "", at: 0 };

  readonly #viewer: ft.Client<Arena>;

  /** The `viewer` is the one at this screen, even where `client` shows another's side. */
  constructor(
    canvas: HTMLCanvasElement,
    client: ft.Client<Arena>,
    viewer = client,
  ) {
    this.#viewer = viewer;
    [this.#pen, this.#client] = [canvas.getContext("2d")!, client];
  }

  toArena({ clientX, clientY }: PointerEvent): ft.Vec2 {
    const { left, top, width, height } =
      this.#pen.canvas.getBoundingClientRect();
    return {
      x: ((2 * (clientX - left)) / width - 1) * HALF_SIZE.x,
      y: (1 - (2 * (clientY - top)) / height) * HALF_SIZE.y,
    };
  }

  paint(showsGhost: boolean): void {
    const [pen, client, now] = [this.#pen, this.#client, performance.now()];
    const [width, height] = [
      pen.canvas.clientWidth,
      pen.canvas.clientHeight,
    ].map((size) => Math.round(size * devicePixelRatio));
    if (pen.canvas.width !== width || pen.canvas.height !== height)
      Object.assign(pen.canvas, { width, height });
    pen.setTransform(
      width / HALF_SIZE.x / 2,
      0,
      0,
      -height / HALF_SIZE.y / 2,
      width / 2,
      height / 2,
    );
    pen.lineCap = pen.lineJoin = "round";
    this.#takeEvents(now);
    this.#field(now);

    for (const ball of client.view("ball")) {
      this.#trail(ball, "#ffffff", BALL_RADIUS);
      this.#disc(ball.pos, BALL_RADIUS, "#eef3fb");
    }
    for (const ship of showsGhost ? client.mine("ship") : []) {
      const ghost = client.confirmed("ship", ship);
      if (ghost && ghost.hp > 0)
        this.#ring(ghost.pos, SHIP_RADIUS, `${OWN}aa`, [0.14, 0.19]);
    }
    for (const ship of client.view("ship")) this.#ship(ship);
    for (const { pos, heading } of client.view("shot")) {
      this.#line([plus(pos, towards(heading), -0.9), pos], `${SHOT}55`, 0.16);
      this.#disc(pos, 0.15, SHOT);
    }
    for (const { at, from, to } of this.#flashes) {
      pen.globalAlpha = 1 - (now - at) / FLASH_MS;
      if (from) this.#line([from, to], BEAM, 0.16);
      this.#ring(to, 1 - 0.8 * pen.globalAlpha, from ? BEAM : SHOT);
    }
    pen.globalAlpha = 1;
  }

  #takeEvents(now: number): void {
    const name = (ship: number | null): string => {
      const owner = this.#client.owner(ship ?? 0);
      return owner === undefined
        ? "someone"
        : owner === this.#viewer.player
          ? "you"
          : `player ${owner}`;
    };
    this.#flashes = this.#flashes.filter((flash) => now - flash.at < FLASH_MS);
    for (const event of this.#client.events) {
      if (event.type === "effect")
        this.#flashes.push({
          id: event.id,
          at: now,
          ...(event.name === "beam" ? event.values : { to: event.values.at }),
        });
      if (event.type === "effectCancelled")
        this.#flashes = this.#flashes.filter((flash) => flash.id !== event.id);
      if (event.type === "message" && event.name === "kill")
        this.#news = {
          text: `${name(event.values.by)} shot ${name(event.values.victim)}`,
          at: now,
        };
    }
  }

  #field(now: number): void {
    const [pen, { x: right, y: top }] = [this.#pen, HALF_SIZE];
    pen.fillStyle = "#101726";
    pen.fillRect(-right, -top, 2 * right, 2 * top);
    pen.fillStyle = "#ffffff09";
    for (let x = -right; x < right; x += 2)
      pen.fillRect(x, -top, 0.04, 2 * top);
    for (let y = -top; y < top; y += 2)
      pen.fillRect(-right, y, 2 * right, 0.04);
    this.#ring({ x: 0, y: 0 }, 3, "#ffffff16");
    [-right, right].forEach((x, team) => {
      this.#disc({ x, y: 0 }, GOAL_HALF_WIDTH, `${TEAMS[team]}18`);
      this.#line(
        [
          { x, y: -GOAL_HALF_WIDTH },
          { x, y: GOAL_HALF_WIDTH },
        ],
        TEAMS[team],
        0.35,
      );
      this.#text(
        String(this.#client.view("score")[0]?.goals[team] ?? 0),
        { x: x / 11, y: 8.2 },
        1.6,
        TEAMS[team],
      );
    });
    if (now - this.#news.at < NEWS_MS)
      this.#text(this.#news.text, { x: 0, y: -9.2 }, 0.55, "#9aa7bd");
    pen.fillStyle = "#2b3752";
    for (const { centre, half } of blocksOf(this.#client.world)) {
      pen.beginPath();
      pen.roundRect(
        centre.x - half.x,
        centre.y - half.y,
        2 * half.x,
        2 * half.y,
        0.15,
      );
      pen.fill();
    }
  }

  #ship(ship: ft.Drawn<Arena["entities"]["ship"]>): void {
    if (ship.hp === 0) return void this.#trails.delete(ship);
    const owner = this.#client.owner(ship);
    const colour =
      owner === this.#client.player ? OWN : TEAMS[(owner ?? 0) % 2];
    this.#trail(ship, colour, SHIP_RADIUS);
    this.#disc(ship.pos, SHIP_RADIUS * 1.5, `${colour}1c`);
    this.#disc(ship.pos, SHIP_RADIUS, colour);
    const corner = (turn: number): ft.Vec2 =>
      plus(ship.pos, towards(ship.aim + turn), 0.36);
    this.#line([corner(-2), corner(0), corner(2)], "#101726", 0.15);
    for (let pip = 0; pip < FULL_HP; pip++)
      this.#disc(
        plus(ship.pos, { x: 0.34 * (pip - 1), y: 1.1 }),
        0.1,
        pip < ship.hp ? colour : "#ffffff22",
      );
  }

  #trail(entity: { pos: ft.Vec2 }, colour: string, radius: number): void {
    const before = this.#trails.get(entity) ?? [];
    const hasJumped =
      before.length > 0 &&
      Math.hypot(before[0].x - entity.pos.x, before[0].y - entity.pos.y) > 3;
    const trail = [
      { ...entity.pos },
      ...(hasJumped ? [] : before.slice(0, TRAIL_FRAMES)),
    ];
    this.#trails.set(entity, trail);
    for (const share of [1, 0.66, 0.33])
      this.#line(
        trail.slice(0, share * TRAIL_FRAMES),
        `${colour}16`,
        radius * (1.9 - share),
      );
  }

  #line(points: ft.Vec2[], colour: string, width: number): void {
    this.#pen.beginPath();
    for (const { x, y } of points) this.#pen.lineTo(x, y);
    Object.assign(this.#pen, {
      strokeStyle: colour,
      lineWidth: width,
    }).stroke();
  }

  #circle({ x, y }: ft.Vec2, radius: number): CanvasRenderingContext2D {
    this.#pen.beginPath();
    this.#pen.arc(x, y, radius, 0, 2 * Math.PI);
    return this.#pen;
  }

  #disc(at: ft.Vec2, radius: number, colour: string): void {
    Object.assign(this.#circle(at, radius), { fillStyle: colour }).fill();
  }

  #ring(
    at: ft.Vec2,
    radius: number,
    colour: string,
    dashes: number[] = [],
  ): void {
    this.#pen.setLineDash(dashes);
    Object.assign(this.#circle(at, radius), {
      strokeStyle: colour,
      lineWidth: 0.07,
    }).stroke();
    this.#pen.setLineDash([]);
  }

  /** Browsers round tiny font sizes, so text is set large and scaled down. */
  #text(text: string, { x, y }: ft.Vec2, size: number, colour: string): void {
    this.#pen.save();
    this.#pen.transform(size / 40, 0, 0, -size / 40, x, y);
    Object.assign(this.#pen, {
      font: "600 40px system-ui, sans-serif",
      textAlign: "center",
      fillStyle: colour,
    }).fillText(text, 0, 0);
    this.#pen.restore();
  }
}
