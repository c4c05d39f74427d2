// The page: controls in, and a frame out.
import * as ft from 'foretick';

import { endFrame, isDown, listen, steering } from '../shared/controls.js';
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
addEventListener('pointermove', (event) => (pointer = painter.toArena(event)));
listen(canvas);

function frame(): void {
  requestAnimationFrame(frame);
  const [me] = client.mine('ship');
  const aim = me && pointer ? Math.atan2(pointer.y - me.pos.y, pointer.x - me.pos.x) : 0;
  const input = { thrust: steering(), aim, fire: isDown('Mouse0'), beam: isDown('Mouse2'), dash: isDown('Space') };
  endFrame();
  panel.update(input, () => `You are the green ship, player ${client.player}.`);
  painter.paint(control('ghost').checked);
}
requestAnimationFrame(frame);
