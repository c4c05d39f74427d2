// Sorts the dynamic bodies into islands: groups that can affect each other within one step.
import type { Figure } from "./figure.js";
import { around, AXES, doOverlap, grown, type Box } from "./geometry.js";
import { contactOf, doGroupsMeet } from "./solid.js";

export interface Island {
  /** Its dynamic bodies, in the scene's order. */
  members: Figure[];
  /** The other bodies that those may touch or are joined to, in the scene's order. */
  obstacles: Figure[];
}

const isMoving = (figure: Figure): boolean =>
  figure.sort === "dynamic"
    ? figure.speed >= figure.surroundings.restSpeed
    : figure.travel > 0;

/** Whether two bodies whose boxes overlap belong together. A closer look is worth its cost where it may spare a resting body from waking. */
function mayTouch(a: Figure, b: Figure): boolean {
  const hasCharacter = a.sort === "character" || b.sort === "character";
  if (isMoving(a) === isMoving(b) && !hasCharacter) return true;
  const reach = a.travel + b.travel + a.surroundings.margin;
  const theirs = b.solids();
  return a.solids().some((ours) =>
    theirs.some((other) => {
      const [one, two] = [ours.description, other.description];
      if (one.isSensor || two.isSensor) return false;
      if (!doGroupsMeet(one.collisionGroups, two.collisionGroups)) return false;
      return contactOf(ours, other, reach + one.contactSkin + two.contactSkin);
    }),
  );
}

/** Calls `visit` with the numbers of each two boxes that overlap. It sweeps along the axis on which they are most spread. */
function forEachOverlap(
  boxes: readonly Box[],
  visit: (a: number, b: number) => void,
): void {
  const { half } = around(boxes);
  const axis = AXES.reduce((best, it) => (half[it] > half[best] ? it : best));
  const starts = boxes.map((box) => box.at[axis] - box.half[axis]);
  const order = boxes.map((_, at) => at).sort((a, b) => starts[a] - starts[b]);
  order.forEach((a, nth) => {
    const end = starts[a] + 2 * boxes[a].half[axis];
    for (let at = nth + 1; at < order.length && starts[order[at]] <= end; at++)
      if (doOverlap(boxes[a], boxes[order[at]]))
        visit(Math.min(a, order[at]), Math.max(a, order[at]));
  });
}

export function islandsOf(figures: readonly Figure[]): Island[] {
  const isDynamic = (at: number): boolean => figures[at].sort === "dynamic";
  if (!figures.some((_, at) => isDynamic(at))) return [];
  const neighbours = figures.map((): number[] => []);
  const link = (a: number, b: number): void => {
    neighbours[a].push(b);
    neighbours[b].push(a);
  };
  const boxes = figures.map((it) =>
    grown(it.box, it.travel + it.surroundings.margin / 2),
  );
  forEachOverlap(boxes, (a, b) => {
    if ((isDynamic(a) || isDynamic(b)) && mayTouch(figures[a], figures[b]))
      link(a, b);
  });
  let numbers: Map<number | "scenery", number> | undefined;
  figures.forEach(({ joints }, at) => {
    for (const { to } of joints) {
      numbers ??= new Map(figures.map(({ id }, number) => [id, number]));
      if (numbers.has(to)) link(at, numbers.get(to)!);
    }
  });

  const islands: Island[] = [];
  /** The first member of the last island that each body was found in. */
  const foundIn = figures.map(() => -1);
  const inOrder = (found: number[]): Figure[] =>
    found.sort((a, b) => a - b).map((at) => figures[at]);
  for (let first = 0; first < figures.length; first++) {
    if (!isDynamic(first) || foundIn[first] >= 0) continue;
    const members = [first];
    const obstacles: number[] = [];
    foundIn[first] = first;
    for (const member of members) {
      for (const other of neighbours[member]) {
        if (foundIn[other] === first) continue;
        foundIn[other] = first;
        (isDynamic(other) ? members : obstacles).push(other);
      }
    }
    islands.push({ members: inOrder(members), obstacles: inOrder(obstacles) });
  }
  return islands;
}

export const isSlow = ({ members, obstacles }: Island): boolean =>
  !members.some(isMoving) && !obstacles.some(isMoving);

/** All that its members can reach in one step. The fastest of the island can hand any of them twice its speed. */
export function reachOf({ members, obstacles }: Island): Box[] {
  const travel = [...members, ...obstacles].reduce(
    (most, it) => Math.max(most, it.travel),
    0,
  );
  return members.map(({ box, surroundings }) =>
    grown(box, 2 * travel + 2 * surroundings.margin),
  );
}
