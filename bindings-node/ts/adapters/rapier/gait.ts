// How a character moves. A game says that in the terms of Rapier's character controller.
import type Api from "@dimforge/rapier3d-deterministic-compat";

import type { Vec3 } from "../../schema/fields.js";
import { plus, scaled, sizeOf, vector, ZERO } from "./geometry.js";
import type { Surroundings } from "./scenery.js";

export interface Gait {
  up: Vec3;
  /** The gap that it keeps to what it touches. */
  gap: number;
  slides: boolean;
  /** The highest step that it climbs, and the deepest that it follows down. */
  step: number;
  drop: number;
  stepsOnDynamic: boolean;
  /** The cosines of the steepest slope that it climbs, and of the steepest on which it does not slip. */
  climbs: number;
  grips: number;
  pushes: boolean;
  mass: number | null;
}

export type SetUp = (controller: Api.KinematicCharacterController) => unknown;

const GAP = 0.01;
/** The default step, as a share of the character's height. */
const STEP = 0.25;

/** `heightAlong` gives the character's size in a direction. */
export function gaitOf(
  { gravity, pieces }: Surroundings,
  heightAlong: (up: Vec3) => number,
  setUp: SetUp | undefined,
): Gait {
  // Without gravity, as in a game that is seen from above, there are no stairs.
  const weight = sizeOf(gravity);
  const up = weight > 0 ? scaled(gravity, -1 / weight) : vector(0, 1);
  const step = weight > 0 ? STEP * heightAlong(up) : 0;
  const usual: Gait = {
    up,
    gap: GAP,
    slides: true,
    step,
    drop: step,
    stepsOnDynamic: false,
    climbs: Math.SQRT1_2,
    grips: Math.SQRT1_2,
    pushes: true,
    mass: null,
  };
  if (!setUp) return usual;

  const { world } = pieces[0];
  const controller = world.createCharacterController(GAP);
  try {
    controller.setUp(up);
    controller.setApplyImpulsesToDynamicBodies(true);
    controller.enableAutostep(step, 0, false);
    controller.enableSnapToGround(step);
    setUp(controller);
    // Engines differ in the last bit of a cosine.
    const cosine = (angle: number): number => Math.fround(Math.cos(angle));
    return {
      up: plus(ZERO, controller.up()),
      gap: controller.offset(),
      slides: controller.slideEnabled(),
      step: controller.autostepMaxHeight() ?? 0,
      drop: controller.snapToGroundDistance() ?? 0,
      stepsOnDynamic: controller.autostepIncludesDynamicBodies() ?? false,
      climbs: cosine(controller.maxSlopeClimbAngle()),
      grips: cosine(controller.minSlopeSlideAngle()),
      pushes: controller.applyImpulsesToDynamicBodies(),
      mass: controller.characterMass(),
    };
  } finally {
    world.removeCharacterController(controller);
  }
}
