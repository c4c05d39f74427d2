// The page: controls in, and a frame out.
import * as ft from "foretick";

import { endFrame, isDown, listen, steering } from "../shared/controls.js";
import { control, Panel, runFrames, showNotice } from "../shared/panel.js";
import { schema, step } from "./rules.js";
import { Stage } from "./stage.js";

const canvas = document.getElementById("pitch") as HTMLCanvasElement;

export const client = new ft.Client(schema, step);
const stage = openStage();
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

function openStage(): Stage {
  try {
    return new Stage(canvas, client);
  } catch (error) {
    showNotice(
      "This game needs WebGL, which this browser lacks or has turned off.",
    );
    document.getElementById("status")!.textContent = "Not playing.";
    throw error;
  }
}

function frame(isSeen: boolean): void {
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
  panel.showScore(client.view("score")[0]?.goals, (client.player ?? 0) % 2);
  if (isSeen) stage.draw();
}
runFrames(frame);
