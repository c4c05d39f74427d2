/** Whether two values have the same numbers all through. */
export function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const ours = Object.values(a);
  const theirs = Object.values(b);
  if (ours.length !== theirs.length) return false;
  for (let at = 0; at < ours.length; at++)
    if (ours[at] !== theirs[at] && !isSame(ours[at], theirs[at])) return false;
  return true;
}
