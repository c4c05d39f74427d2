// The page: controls in, and a frame out.
import * as ft from 'foretick';

import { endFrame, isDown, listen, steering, sticks } from '../shared/controls.js';
import { control, Panel } from '../shared/panel.js';
import { Painter } from './painter.js';
import { schema, step } from './rules.js';

const canvas = document.getElementById('arena') as HTMLCanvasElement;

export const client = new ft.Client(schema, step, { instant: true });
const painter = new Painter(canvas, client);
const panel = new Panel(client, () => {
  client.setPrediction(control('prediction').checked);
  client.setSmoothing(control('smoothing').checked ? undefined : 'off');
  for (const kind of ['ship', 'shot'] as const) client.setDraw(kind, control('interpolation').checked ? 'interpolate' : 'snap');
});

let pointer: ft.Vec2 | undefined;
let aim = 0;
addEventListener('pointermove', (event) => (pointer = event.pointerType === 'touch' ? undefined : painter.toArena(event)));
listen(canvas);

function frame(): void {
  requestAnimationFrame(frame);
  const [me] = client.mine('ship');
  const towards = sticks.get('aim') ?? (me && pointer && { x: pointer.x - me.pos.x, y: pointer.y - me.pos.y });
  if (towards) aim = Math.atan2(towards.y, towards.x);
  const input = { thrust: steering(), aim, fire: isDown('Mouse0'), beam: isDown('Mouse2'), dash: isDown('Space') };
  endFrame();
  panel.update(input, () => `You are the green ship, player ${client.player}.`);
  painter.paint(control('ghost').checked);
}
requestAnimationFrame(frame);
