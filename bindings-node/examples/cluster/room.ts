// One match of the arena as a Colyseus room. It goes on in another process if this one stops.
import { Room, type Client } from "@colyseus/core";
import * as ft from "foretick";
import { hostLastingMatch } from "foretick/colyseus";

import { onJoin, schema, step, type Arena } from "../web/rules.ts";

const RECONNECT_SECONDS = 30;

export const matches = new Set<ArenaRoom>();

export class ArenaRoom extends Room {
  override maxClients = 4;
  /** A client sends a packet for each tick, and a burst after a stall. */
  override maxMessagesPerSecond = 500;
  server!: ft.Server<Arena>;
  // A leaver's seat is freed a moment after Colyseus's, so there are spare ones.
  settings: ft.ServerOptions<Arena> = { players: 8, onJoin };

  override async onCreate(options: unknown): Promise<void> {
    this.server = await hostLastingMatch(this, options, (save) =>
      save
        ? ft.Server.restore(schema, step, save, this.settings)
        : new ft.Server(schema, step, this.settings),
    );
    matches.add(this);
  }

  override onDrop(client: Client): void {
    Promise.resolve(this.allowReconnection(client, RECONNECT_SECONDS)).catch(
      () => {},
    );
  }

  override onDispose(): void {
    matches.delete(this);
  }
}
