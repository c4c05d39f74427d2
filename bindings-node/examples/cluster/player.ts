// A bot that finds a match, follows it from process to process, and finds another when it is over. A page would do the same.
import { setTimeout as sleep } from "node:timers/promises";

import { Client as Colyseus, type Room } from "@colyseus/sdk";
import * as ft from "foretick";
import { joinMatch } from "foretick/colyseus";

import { bot } from "../web/bot.ts";
import { schema, step, type Arena } from "../web/rules.ts";

export class Player {
  isResting = false;
  /** Called after each frame. */
  onFrame?: (client: ft.Client<Arena>) => void;
  match:
    | { room: Room; client: ft.Client<Arena>; decide: ReturnType<typeof bot> }
    | undefined;
  readonly #entrances: readonly Colyseus[];
  readonly #say: (notice: string) => void;
  readonly #timer = setInterval(() => this.#frame(), 1000 / 30);
  #isDone = false;

  /** Any process can match a player, so `entrances` are tried in turn, as a load balancer would. */
  constructor(entrances: readonly string[], say: (notice: string) => void) {
    [this.#entrances, this.#say] = [
      entrances.map((url) => new Colyseus(url)),
      say,
    ];
  }

  async findMatch(): Promise<void> {
    for (let attempt = 0; !this.#isDone; attempt++) {
      try {
        return this.play(
          await this.#entrances[attempt % this.#entrances.length].joinOrCreate(
            "arena",
          ),
        );
      } catch (error) {
        this.#say(`no match yet: ${(error as Error).message}`);
        // At random, so that those who were cut off together do not all ask at once.
        await sleep(Math.random() * 2000);
      }
    }
  }

  play(room: Room): void {
    const client = new ft.Client(schema, step);
    room.reconnection.minUptime = 0;
    room.onDrop(() => this.#say("reconnecting"));
    joinMatch<Arena, Room>(room, client, {
      colyseus: this.#entrances,
      onMove: (next) => {
        this.#say("the match has moved");
        next.reconnection.minUptime = 0;
        if (this.match?.client === client) this.match.room = next;
      },
      onEnd: (reason) => {
        if (this.#isDone || this.match?.client !== client) return;
        this.#say(`the match is over: ${reason}`);
        this.match = undefined;
        void this.findMatch();
      },
    });
    this.match = { room, client, decide: bot(client) };
    if (this.#isDone) client.close();
  }

  quit(): void {
    this.#isDone = true;
    clearInterval(this.#timer);
    this.match?.client.close();
  }

  #frame(): void {
    this.match?.client.update(
      this.isResting ? {} : this.match.decide(performance.now()),
    );
    if (this.match) this.onFrame?.(this.match.client);
  }
}
