// One match of the arena as a Colyseus room.
import { Room, type Client } from "@colyseus/core";
import * as ft from "foretick";
import { hostMatch } from "foretick/colyseus";

import { onJoin, schema, step } from "../web/rules.ts";

const RECONNECT_SECONDS = 30;
const LONGEST_DRAIN = 10 * 60_000;

export const matches = new Set<ArenaRoom>();

export class ArenaRoom extends Room {
  override maxClients = 4;
  /** A client sends a packet for each tick, and a burst after a stall. */
  override maxMessagesPerSecond = 500;
  // A leaver's seat is freed a moment after Colyseus's, so there are spare ones.
  readonly server = new ft.Server(schema, step, { players: 8, onJoin });

  override onCreate(): void {
    hostMatch(this, this.server);
    matches.add(this);
    // The truth, for whoever wants to check a client against it.
    this.onMessage("ships", () =>
      this.server.world
        .all("ship")
        .map(({ id, pos, hp }) => ({ id, ...pos, hp })),
    );
  }

  override onDrop(client: Client): void {
    Promise.resolve(this.allowReconnection(client, RECONNECT_SECONDS)).catch(
      () => {},
    );
  }

  /** On SIGTERM the room is locked, and plays on until it is empty. */
  override onBeforeShutdown(): void {
    this.clock.setTimeout(() => super.onBeforeShutdown(), LONGEST_DRAIN);
  }

  override onDispose(): void {
    matches.delete(this);
  }
}
