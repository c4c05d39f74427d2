// Shows the last seconds again in a corner, from the side of whoever shot this player, while the match goes on.
import * as ft from "foretick";

import { Painter } from "./painter.js";
import type { Arena } from "./rules.js";

const [DURATION, SPEED] = [2500, 0.7];

export class KillCam {
  readonly #figure: HTMLElement;
  readonly #client: ft.Client<Arena>;
  #showing: { playback: ft.Playback<Arena>; painter: Painter } | undefined;
  #lastFrame = 0;

  constructor(figure: HTMLElement, client: ft.Client<Arena>) {
    this.#figure = figure;
    this.#client = client;
  }

  /** Call it after each of the client's updates. */
  update(isWanted: boolean): void {
    const [client, now] = [this.#client, performance.now()];
    for (const event of isWanted ? client.events : []) {
      if (
        event.type === "message" &&
        event.values.victim === client.mine("ship")[0]?.id
      )
        this.#begin(client.owner(event.values.by ?? 0));
    }
    if (this.#showing) {
      const { playback, painter } = this.#showing;
      playback.advance((now - this.#lastFrame) * SPEED);
      painter.paint(false);
      if (playback.time >= playback.duration) this.#end();
    }
    this.#lastFrame = now;
  }

  #begin(killer: number | undefined): void {
    this.#end();
    const playback = ft.Playback.killCam(this.#client, DURATION);
    if (killer !== undefined) playback.setPlayer(killer);
    this.#showing = {
      playback,
      painter: new Painter(
        this.#figure.querySelector("canvas")!,
        playback.client,
      ),
    };
    this.#figure.querySelector("figcaption")!.textContent =
      killer === undefined
        ? "Kill-cam"
        : `Kill-cam: player ${killer}, in green`;
    this.#figure.hidden = false;
  }

  #end(): void {
    this.#showing?.playback.client.close();
    this.#showing = undefined;
    this.#figure.hidden = true;
  }
}
