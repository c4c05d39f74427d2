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
        event.name === "kill" &&
        event.values.victim === client.mine("ship")[0]?.id
      )
        this.#begin(client.owner(event.values.by ?? 0));
    }
    if (this.#showing) {
      const { playback, painter } = this.#showing;
      playback.advance((now - this.#lastFrame) * SPEED);
      painter.paint(false);
      // It keeps to the half of the arena where this player is not.
      const [ship] = client.mine("ship");
      if (ship?.hp) this.#figure.classList.toggle("left", ship.pos.x > 0);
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
        this.#client,
      ),
    };
    this.#figure.querySelector("figcaption")!.textContent =
      killer === undefined
        ? "Kill-cam"
        : `Kill-cam: player ${killer}, in green`;
    this.#figure.classList.toggle("left", this.#client.player! % 2 === 1);
    this.#figure.hidden = false;
  }

  #end(): void {
    this.#showing?.playback.client.close();
    this.#showing = undefined;
    this.#figure.hidden = true;
  }
}
