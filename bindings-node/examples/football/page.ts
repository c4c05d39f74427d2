// The page: controls in, and a frame out.
import * as ft from "foretick";

import { endFrame, isDown, listen, steering } from "../shared/controls.js";
import { control, Panel } from "../shared/panel.js";
import { schema, step } from "./rules.js";
import { Stage } from "./stage.js";

const canvas = document.getElementById("pitch") as HTMLCanvasElement;

export const client = new ft.Client(schema, step);
const stage = new Stage(canvas, client);
const tellServer = (): void =>
  void (
    client.status === "connected" &&
    client.send("predictOthers", { on: control("others").checked })
  );
const panel = new Panel(client, () =>
  client.setSmoothing(control("smoothing").checked ? undefined : "off"),
);
control("others").addEventListener("input", tellServer);
listen(canvas);

function frame(): void {
  requestAnimationFrame(frame);
  const { x, y } = steering();
  const input = {
    run: { x, y: -y },
    jump: isDown("Space"),
    kick: isDown("Mouse0", "KeyF"),
  };
  endFrame();
  panel.update(
    input,
    () =>
      `You are green, and score in the ${client.mine("player")[0]?.team ? "blue" : "orange"} goal.`,
  );
  if (client.events.some(({ type }) => type === "connected")) tellServer();
  document.getElementById("score")!.textContent = (
    client.view("score")[0]?.goals ?? [0, 0]
  ).join(" : ");
  stage.draw();
}
requestAnimationFrame(frame);
