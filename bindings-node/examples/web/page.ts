// The page: controls in, and a frame out.
import * as ft from 'foretick';

import { Painter } from './painter.js';
import { schema, step } from './rules.js';

const control = (id: string): HTMLInputElement => document.getElementById(id) as HTMLInputElement;
const canvas = document.getElementById('arena') as HTMLCanvasElement;

export const client = new ft.Client(schema, step, { instant: true });
const transport = ft.connectWebSocket(client, `${location.origin.replace('http', 'ws')}/match`);
const [painter, graph] = [new Painter(canvas, client), new ft.NetGraph(client)];
document.querySelector('aside')?.append(graph.element);

function applyControls(): void {
  const [rtt, jitter, loss] = ['rtt', 'jitter', 'loss'].map((id) => {
    control(id).nextElementSibling!.textContent = `${control(id).value}${id === 'loss' ? '%' : ' ms'}`;
    return control(id).valueAsNumber;
  });
  transport.setLink({ rtt, jitter, loss: loss / 100 });
  client.setPrediction(control('prediction').checked);
  client.setSmoothing(control('smoothing').checked ? undefined : 'off');
  for (const kind of ['ship', 'shot'] as const) client.setDraw(kind, control('interpolation').checked ? 'interpolate' : 'snap');
}
addEventListener('input', applyControls);
applyControls();

/** `tapped` keeps what was pressed and released between two frames. */
const [held, tapped] = [new Set<string>(), new Set<string>()];
let pointer: ft.Vec2 | undefined;
const press = (name: string): void => void [held.add(name), tapped.add(name)];
addEventListener('keydown', (event) => {
  if (/^(Space|Arrow)/.test(event.code) && !(event.target instanceof HTMLInputElement)) event.preventDefault();
  press(event.code);
});
addEventListener('keyup', (event) => held.delete(event.code));
addEventListener('blur', () => held.clear());
addEventListener('pointermove', (event) => (pointer = painter.toArena(event)));
addEventListener('pointerup', (event) => held.delete(`Mouse${event.button}`));
canvas.addEventListener('pointerdown', (event) => press(`Mouse${event.button}`));
canvas.addEventListener('contextmenu', (event) => event.preventDefault());

function frame(): void {
  requestAnimationFrame(frame);
  const isDown = (...names: string[]): boolean => names.some((name) => held.has(name) || tapped.has(name));
  const thrust = {
    x: Number(isDown('KeyD', 'ArrowRight')) - Number(isDown('KeyA', 'ArrowLeft')),
    y: Number(isDown('KeyW', 'ArrowUp')) - Number(isDown('KeyS', 'ArrowDown')),
  };
  const [me] = client.mine('ship');
  const aim = me && pointer ? Math.atan2(pointer.y - me.pos.y, pointer.x - me.pos.x) : 0;
  const input = { thrust, aim, fire: isDown('Mouse0'), beam: isDown('Mouse2'), dash: isDown('Space') };
  tapped.clear();
  try {
    client.update(input);
  } catch (error) {
    // The status line says why.
    if (!(error instanceof ft.RefusedError)) throw error;
  }
  painter.paint(control('ghost').checked);
  graph.update();
  const statuses = { connected: `You are the green ship, player ${client.player}.`, connecting: 'connecting…', disconnected: `disconnected: ${client.disconnectReason}` };
  document.getElementById('status')!.textContent = statuses[client.status];
}
requestAnimationFrame(frame);
