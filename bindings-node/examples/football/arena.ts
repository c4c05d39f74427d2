// The arena, as boxes. The rules make colliders of them, and the page draws them. y is up.
import type * as ft from "foretick/client";

export interface Block {
  at: ft.Vec3;
  /** Half of its size, in metres. */
  half: ft.Vec3;
  turn?: ft.Quat;
}

const xyz = (x: number, y: number, z: number): ft.Vec3 => ({ x, y, z });

/** Half of each size. */
export const PITCH = { x: 14, z: 9 };
const GOAL = xyz(0.4, 1.25, 3);
/** A terrace along the near side, with stairs at one end and a ramp at the other. */
const TERRACE = { at: xyz(0, 0.6, 7.8), half: xyz(2.5, 0.6, 1.2) };
const STEPS = 5;

export const FLOOR: Block = {
  at: xyz(0, -1, 0),
  half: xyz(PITCH.x, 1, PITCH.z),
};

/** These are not drawn. */
export const WALLS: Block[] = [-1, 1].flatMap((side) => [
  { at: xyz(side * (PITCH.x + 1), 0, 0), half: xyz(1, 20, PITCH.z) },
  { at: xyz(0, 0, side * (PITCH.z + 1)), half: xyz(PITCH.x, 20, 1) },
]);

/** Each team's own goal. */
export const GOALS: Block[] = [-1, 1].map((side) => ({
  at: xyz(side * (PITCH.x + GOAL.x - 0.2), GOAL.y, 0),
  half: GOAL,
}));

const stairs = Array.from({ length: STEPS }, (_, nth): Block => {
  const half = (TERRACE.half.y * (STEPS - nth)) / (STEPS + 1);
  return {
    at: xyz(-TERRACE.half.x - 0.25 - 0.5 * nth, half, TERRACE.at.z),
    half: xyz(0.25, half, TERRACE.half.z),
  };
});

/** A slab whose top runs from `top` down to the floor, `run` further along x. Square roots give the same bits everywhere, and sines do not. */
function ramp(top: ft.Vec3, run: number, halfWidth: number): Block {
  const length = Math.sqrt(run ** 2 + top.y ** 2);
  const cosine = Math.abs(run) / length;
  const sine = (-Math.sign(run) * top.y) / length;
  const w = Math.sqrt((1 + cosine) / 2);
  const thick = 0.6;
  return {
    at: xyz(top.x + run / 2 + thick * sine, top.y / 2 - thick * cosine, top.z),
    half: xyz(length / 2, thick, halfWidth),
    turn: { x: 0, y: 0, z: sine / (2 * w), w },
  };
}

export const BLOCKS: Block[] = [
  TERRACE,
  ...stairs,
  ramp(
    xyz(TERRACE.half.x, 2 * TERRACE.half.y, TERRACE.at.z),
    4,
    TERRACE.half.z,
  ),
  // The ball rolls back out of the far corners.
  ...[-1, 1].map((side) => ramp(xyz(side * PITCH.x, 1, -7), -side * 3, 2)),
];

/** A swing door across the terrace, hinged at the wall. */
export const DOOR = { at: xyz(-1.5, 2.15, 7.8), half: xyz(0.08, 0.9, 1.1) };
export const PICKUP = { at: xyz(0.8, 2, 7.8), radius: 0.4 };
