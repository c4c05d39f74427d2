// The keys, the mouse, and the sticks and buttons of a touch screen.

/** `tapped` keeps what was pressed and released between two frames. */
const [held, tapped] = [new Set<string>(), new Set<string>()];

const MOUSE_BUTTONS = [
  ["Mouse0", 1],
  ["Mouse2", 2],
] as const;

const press = (name: string): void => void [held.add(name), tapped.add(name)];

/** How far each stick that is held is pushed right and up, from -1 to 1. */
export const sticks = new Map<string, { x: number; y: number }>();

const clamp = (value: number): number => Math.max(-1, Math.min(1, value));

/** A button stands for the key of that name. Anything else is a stick. */
function listenForTouch(element: HTMLElement, name: string): void {
  const push = ({ clientX, clientY }: PointerEvent): void => {
    if (!held.has(name) || element instanceof HTMLButtonElement) return;
    const { left, top, width, height } = element.getBoundingClientRect();
    const [x, y] = [
      clamp((3 * (clientX - left)) / width - 1.5),
      clamp(1.5 - (3 * (clientY - top)) / height),
    ];
    sticks.set(name, { x, y });
    element.style.backgroundPosition = `${50 + 40 * x}% ${50 - 40 * y}%`;
  };
  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    press(name);
    push(event);
  });
  element.addEventListener("pointermove", push);
  element.addEventListener("lostpointercapture", () => {
    held.delete(name);
    sticks.delete(name);
    element.style.backgroundPosition = "";
  });
}

export function listen(canvas: HTMLCanvasElement): void {
  addEventListener("keydown", (event) => {
    if (
      /^(Space|Arrow)/.test(event.code) &&
      !(event.target instanceof HTMLInputElement)
    )
      event.preventDefault();
    press(event.code);
  });
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());
  // A second button of the mouse comes as a move, so each event is asked about all of them.
  const followButtons = ({
    pointerType,
    buttons,
    target,
  }: PointerEvent): void => {
    for (const [name, bit] of pointerType === "touch" ? [] : MOUSE_BUTTONS) {
      if (!(buttons & bit)) held.delete(name);
      else if (target === canvas && !held.has(name)) press(name);
    }
  };
  for (const type of ["pointerdown", "pointermove", "pointerup"] as const)
    addEventListener(type, followButtons);
  // A setting that kept the focus would take Space and the arrows. One that was reached by Tab keeps it.
  addEventListener("pointerup", () =>
    setTimeout(() => (document.activeElement as HTMLElement | null)?.blur()),
  );
  for (const element of document.querySelectorAll<HTMLElement>(
    "#touch [data-name]",
  ))
    listenForTouch(element, element.dataset.name!);
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
}

export const isDown = (...names: string[]): boolean =>
  names.some((name) => held.has(name) || tapped.has(name));

/** Right and up, each from -1 to 1. */
export const steering = (): { x: number; y: number } =>
  sticks.get("steer") ?? {
    x:
      Number(isDown("KeyD", "ArrowRight")) -
      Number(isDown("KeyA", "ArrowLeft")),
    y: Number(isDown("KeyW", "ArrowUp")) - Number(isDown("KeyS", "ArrowDown")),
  };

/** Call it once a frame's input is read. */
export const endFrame = (): void => tapped.clear();
