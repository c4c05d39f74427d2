// The page: controls in, and a frame out.
import * as ft from "foretick";

import {
  endFrame,
  isDown,
  listen,
  steering,
  sticks,
} from "../shared/controls.js";
import { control, Panel, runFrames } from "../shared/panel.js";
import { KillCam } from "./kill-cam.js";
import { Painter } from "./painter.js";
import { answerLevel, schema, step } from "./rules.js";

const canvas = document.getElementById("arena") as HTMLCanvasElement;

export const client = new ft.Client(schema, step, {
  instant: true,
  keepLast: 60_000,
});
const painter = new Painter(canvas, client);
const panel = new Panel(client, () => {
  client.setPrediction(control("prediction").checked);
  client.setSmoothing(control("smoothing").checked ? undefined : "off");
  for (const kind of ["ship", "shot"] as const)
    client.setDraw(
      kind,
      control("interpolation").checked ? "interpolate" : "snap",
    );
});

const killCam = new KillCam(document.getElementById("cam")!, client);

// `foretick inspect` reads the file.
document.getElementById("save")!.addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([client.recording()]));
  Object.assign(document.createElement("a"), {
    href,
    download: "arena.rec",
  }).click();
  URL.revokeObjectURL(href);
});

let pointer: ft.Vec2 | undefined;
let aim = 0;
addEventListener(
  "pointermove",
  (event) =>
    (pointer =
      event.pointerType === "touch" ? undefined : painter.toArena(event)),
);
listen(canvas);

const togglePause = (): void =>
  void (
    client.status === "connected" &&
    client.send("pause", { on: !client.world.isPaused })
  );
addEventListener(
  "keydown",
  ({ code, repeat }) => code === "KeyP" && !repeat && togglePause(),
);
document.getElementById("pause")!.addEventListener("click", togglePause);

const AIMS = [
  "You are the green ship, in the blue team. Push the ball into the red goal, on the right.",
  "You are the green ship, in the red team. Push the ball into the blue goal, on the left.",
];

function frame(isSeen: boolean): void {
  const [me] = client.mine("ship");
  const towards =
    sticks.get("aim") ??
    (me && pointer && { x: pointer.x - me.pos.x, y: pointer.y - me.pos.y });
  if (towards) aim = Math.atan2(towards.y, towards.x);
  const input = {
    thrust: steering(),
    aim,
    fire: isDown("Mouse0"),
    beam: isDown("Mouse2"),
    dash: isDown("Space"),
  };
  endFrame();
  const team = (client.player ?? 0) % 2;
  panel.update(input, () => AIMS[team]);
  answerLevel(client);
  panel.showScore(client.view("score")[0]?.goals, team);
  for (const event of client.events) {
    if (event.type === "connected") panel.announce(AIMS[event.player % 2]);
    if (event.type === "message" && event.name === "level")
      panel.announce(`Level ${event.values.number}`);
  }
  if (!isSeen) return;
  painter.paint(control("ghost").checked);
  killCam.update(control("killcam").checked);
}
runFrames(frame);
