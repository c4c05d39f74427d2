// The keys and the mouse.

/** `tapped` keeps what was pressed and released between two frames. */
const [held, tapped] = [new Set<string>(), new Set<string>()];

const press = (name: string): void => void [held.add(name), tapped.add(name)];

export function listen(canvas: HTMLCanvasElement): void {
  addEventListener('keydown', (event) => {
    if (/^(Space|Arrow)/.test(event.code) && !(event.target instanceof HTMLInputElement)) event.preventDefault();
    press(event.code);
  });
  addEventListener('keyup', (event) => held.delete(event.code));
  addEventListener('blur', () => held.clear());
  addEventListener('pointerup', (event) => held.delete(`Mouse${event.button}`));
  canvas.addEventListener('pointerdown', (event) => press(`Mouse${event.button}`));
  canvas.addEventListener('contextmenu', (event) => event.preventDefault());
}

export const isDown = (...names: string[]): boolean => names.some((name) => held.has(name) || tapped.has(name));

/** Right and up, each from -1 to 1. */
export const steering = (): { x: number; y: number } => ({
  x: Number(isDown('KeyD', 'ArrowRight')) - Number(isDown('KeyA', 'ArrowLeft')),
  y: Number(isDown('KeyW', 'ArrowUp')) - Number(isDown('KeyS', 'ArrowDown')),
});

/** Call it once a frame's input is read. */
export const endFrame = (): void => tapped.clear();
