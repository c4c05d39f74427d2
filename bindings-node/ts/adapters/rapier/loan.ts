// A body of Rapier's that the game holds. Its island is stepped in another world, so what the game does to it is noted,
// and done again there.
import type Api from "@dimforge/rapier3d-deterministic-compat";

type Method = (...given: unknown[]) => unknown;

/** `onCall` hears of each call of one of the object's methods, and may put something else in place of its result. */
function watched<T extends object>(
  target: T,
  onCall: (method: Method, given: unknown[], result: unknown) => unknown,
): T {
  return new Proxy(target, {
    get(_, name) {
      const member = Reflect.get(target, name) as Method;
      if (typeof member !== "function" || name === "constructor") return member;
      return (...given: unknown[]) =>
        onCall(member, given, member.apply(target, given));
    },
  });
}

/** The game may use a vector again. */
const copyOf = (it: unknown): unknown =>
  typeof it === "object" && it && "x" in it ? { ...it } : it;

export class Loan {
  /** What the game is given. */
  readonly lent: Api.RigidBody;
  /** If so, the body may reach further than its island allows for. */
  hasChangedColliders = false;
  readonly #changes: [Method, unknown[]][] = [];

  // Rapier's methods either answer or change something.
  constructor(readonly body: Api.RigidBody) {
    this.lent = watched(body, (method, given, result) => {
      if (result === undefined) this.#changes.push([method, given.map(copyOf)]);
      if (method !== body.collider || !result) return result;
      return watched(result, (_method, _given, answer) => {
        this.hasChangedColliders ||= answer === undefined;
        return answer;
      });
    });
  }

  /** Returns whether there was anything to repeat. */
  repeatOn(body: Api.RigidBody): boolean {
    for (const [method, given] of this.#changes) method.apply(body, given);
    return this.#changes.length > 0;
  }
}
