// Decides whether slow bodies are at rest, and so need no step.
//
// Speed alone cannot tell a heap that trembles from a pole that begins to fall. So a slow island is tried out: it is
// stopped, and simulated for a moment. The answer depends on the island alone, so remembering it changes no result.
import type { Figure } from "./figure.js";
import {
  around,
  doOverlap,
  grown,
  isEqual,
  plus,
  sizeOf,
  ZERO,
} from "./geometry.js";
import type { Island } from "./islands.js";
import { isSame } from "./same.js";
import type { Piece, Surroundings } from "./scenery.js";
import { Solver } from "./solver.js";

/** How long an island is tried out, in seconds. */
const TRIAL = 0.25;
/** What a body at rest may keep of `restSpeed` at the end of its trial. */
const CALM = 0.25;

interface Trial {
  /** All that the answer depends on. */
  bodies: Tried[];
  pieces: Piece[];
  empty: Uint8Array;
  isAtRest: boolean;
}

/** The last trial of each island of one world, by its first member. */
export type Trials = Map<number, Trial>;

function staysStill(surroundings: Surroundings, island: Island): boolean {
  const { dt, restSpeed, axes } = surroundings;
  const velocities = island.members.map(
    (it) => [it.velocity, it.spin] as const,
  );
  for (const member of island.members) {
    member.velocity = ZERO;
    member.spin = axes === 2 ? 0 : ZERO;
  }
  const { world, bodies } = Solver.of(surroundings, island);
  island.members.forEach(
    (it, nth) => ([it.velocity, it.spin] = velocities[nth]),
  );
  const isSlowerThan = (limit: number): boolean =>
    island.members.every((member) => {
      const body = bodies.get(member)!;
      // Rapier lifts a body out of the floor without giving it a velocity.
      const moved = sizeOf(plus(body.translation(), member.pose.at, -1));
      const speed = Math.max(sizeOf(body.linvel()), sizeOf(body.angvel()));
      return speed < limit && moved < restSpeed * TRIAL;
    });
  try {
    world.step();
    if (!isSlowerThan(Infinity)) return false;
    for (let time = dt; time < TRIAL; time += dt) world.step();
    return isSlowerThan(CALM * restSpeed);
  } finally {
    world.free();
  }
}

/** All of a body that a trial depends on. */
type Tried = Pick<Figure, "id" | "sort" | "pose" | "build" | "joints">;

const isAsTried = (a: Tried, b: Tried): boolean =>
  a.id === b.id &&
  a.sort === b.sort &&
  isEqual(a.pose.at, b.pose.at) &&
  isEqual(a.pose.turn, b.pose.turn) &&
  isSame(a.build, b.build) &&
  isSame(a.joints, b.joints);

const doMatch = <T>(a: T[], b: T[], isLike: (a: T, b: T) => boolean): boolean =>
  a.length === b.length && a.every((it, nth) => isLike(it, b[nth]));

export function isAtRest(
  surroundings: Surroundings,
  island: Island,
  trials: Trials,
): boolean {
  const { members, obstacles } = island;
  const { empty, margin } = surroundings;
  const box = grown(around(members.map((it) => it.box)), 2 * margin);
  const pieces = surroundings.pieces.filter((it) => doOverlap(it.box, box));
  const figures = members.concat(obstacles);
  let trial = trials.get(members[0].id);
  const holds =
    trial?.empty === empty &&
    doMatch(trial.pieces, pieces, Object.is) &&
    doMatch<Tried>(trial.bodies, figures, isAsTried);
  if (!trial || !holds) {
    const bodies = figures.map(({ id, sort, pose, build, joints }) => ({
      id,
      sort,
      pose,
      build,
      joints,
    }));
    trial = {
      bodies,
      pieces,
      empty,
      isAtRest: staysStill(surroundings, island),
    };
    trials.set(members[0].id, trial);
  }
  return trial.isAtRest;
}
