import type * as ft from "foretick";

import { HALF_SIZE, length, limited, plus, type Arena } from "./rules.ts";

const either = (): number => 2 * Math.random() - 1;

/** Plays from what its client draws, as a person would. Returns a function that gives each frame's input. */
export function bot(
  client: ft.Client<Arena>,
): (now: number) => ft.Given<Arena["input"]> {
  let [nextPlan, nextPress] = [0, 0];
  /** Where it is heading, or none for the ball. */
  let spot: ft.Vec2 | undefined;
  return (now) => {
    const [me] = client.mine("ship");
    if (!me) return {};
    if (now >= nextPlan) {
      spot =
        Math.random() < 2 / 3
          ? { x: 0.9 * HALF_SIZE.x * either(), y: 0.9 * HALF_SIZE.y * either() }
          : undefined;
      nextPlan = now + 1000 + 1500 * Math.random();
    }
    const thrust = limited(
      plus(spot ?? client.view("ball")[0]?.pos ?? me.pos, me.pos, -1),
      1,
    );
    const team = (ship: { id: number }): number =>
      (client.owner(ship) ?? 0) % 2;
    const rivals = client
      .view("ship")
      .filter((ship) => team(ship) !== team(me) && ship.hp > 0)
      .map((ship) => plus(ship.pos, me.pos, -1));
    const [target = thrust] = rivals.toSorted((a, b) => length(a) - length(b));
    const aim = Math.atan2(target.y, target.x);
    if (now < nextPress) return { thrust, aim };
    nextPress = now + 333 + 900 * Math.random();
    const choice = Math.floor(8 * Math.random());
    if (choice === 0)
      return { thrust, aim: Math.atan2(thrust.y, thrust.x), dash: true };
    return {
      thrust,
      aim: aim + 0.25 * either(),
      beam: choice === 1,
      fire: choice > 1,
    };
  };
}
