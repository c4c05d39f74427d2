// Carries a client's packets through a room, and through the next if the match moves.
import { isPassing, Rejoin, Silence } from "../../transports/breaks.js";
import type { Client } from "../../engine/client.js";
import type {
  ClientDatagrams,
  ClientPath,
} from "../../transports/datagrams.js";
import type { Disconnect } from "../../core/generated.js";
import type { Definition } from "../../schema/schema.js";
import { abandon, follow } from "./follow.js";
import {
  CONSENTED,
  decoder,
  encoder,
  MAY_TRY_RECONNECT,
  PACKET,
  SERVER_SHUTDOWN,
  SIGNAL,
  TICKET,
  type ClientRoom,
  type Matchmaker,
  type Ticket,
} from "./rooms.js";

export type Ending = Disconnect | "connectionLost";

export interface JoinOptions<Room extends ClientRoom = ClientRoom> {
  /** Called once the room is left for good, with the client closed. */
  onEnd?(reason: Ending): void;
  /** For how many milliseconds the socket may be down before that is `connectionLost`. The default is 30,000. */
  patience?: number;
  /** From `webRtcClient`, if the room has them. */
  datagrams?: ClientDatagrams;
  /** The SDK's client, with which this one follows a lasting match to its next room. Several are tried in turn. */
  colyseus?: Matchmaker<Room> | readonly Matchmaker<Room>[];
  /** What the next room's `onCreate`, `onAuth` and `onJoin` get as options. */
  joinOptions?: object;
  /** Given the next room, for a game that uses it for more than the match. */
  onMove?(room: Room): void;
}

/** Joins a client to the match in a room. Closing the client leaves the room, and leaving the room closes the client. */
export function joinMatch<D extends Definition, Room extends ClientRoom>(
  first: Room,
  client: Client<D>,
  {
    onEnd,
    patience = 30_000,
    datagrams,
    colyseus,
    joinOptions,
    onMove,
  }: JoinOptions<Room> = {},
): void {
  /** None once it has been left. */
  let room: Room | undefined;
  let path: ClientPath | undefined;
  let ticket: Ticket | undefined;
  let [hasEnded, isFollowing] = [false, false];
  let openAt = performance.now();
  const silence = new Silence();
  const isOpen = (): boolean => room?.connection.isOpen ?? false;
  const leave = (): void => {
    path?.close();
    if (room) abandon(room);
    room = path = undefined;
  };
  const end = (cause: Ending): void => {
    if (hasEnded) return;
    hasEnded = true;
    const reason = isPassing(client.disconnectReason)
      ? cause
      : (client.disconnectReason ?? cause);
    leave();
    // Not at once, since this may be inside the client's own update.
    queueMicrotask(() => {
      client.close();
      onEnd?.(reason);
    });
  };
  // Colyseus would queue packets while it reconnects, and they are worth nothing late.
  const write = (type: number, bytes: Uint8Array): unknown =>
    isOpen() && room?.sendBytes(type, bytes);

  /** Colyseus may be reconnecting meanwhile, and whichever gets there first wins. Returns whether there is any hope. */
  const seekNextRoom = (): boolean => {
    if (!ticket || !colyseus || hasEnded) return false;
    if (isFollowing) return true;
    isFollowing = true;
    const isWanted = (): boolean => !hasEnded && !isOpen();
    void follow(
      [colyseus].flat() as Matchmaker<Room>[],
      first.name ?? "",
      { ...joinOptions, foretick: ticket },
      isWanted,
    ).then((next) => {
      isFollowing = false;
      if (next && hasEnded) return abandon(next);
      if (next) {
        enter(next);
        return onMove?.(next);
      }
      if (isWanted()) ticket = undefined;
      if (!room) end("connectionLost");
    });
    return true;
  };

  const enter = (entered: Room): void => {
    leave();
    room = entered;
    silence.heard();
    path = datagrams?.open({
      signal: (text) => write(SIGNAL, encoder.encode(text)),
      receive(packet) {
        // Datagrams that only come, and cannot go, are no stand-in for the socket.
        if (datagrams.isInUse) silence.heard();
        if (room === entered) client.receive(packet);
      },
    });
    const listen = (type: number, hear: (bytes: Uint8Array) => void): unknown =>
      entered.onMessage(type, (bytes) => room === entered && hear(bytes));
    listen(PACKET, (packet) => {
      silence.heard();
      client.receive(packet);
    });
    listen(SIGNAL, (signal) => path?.hear(decoder.decode(signal)));
    listen(TICKET, (text) => (ticket = JSON.parse(decoder.decode(text))));
    entered.onLeave((code) => {
      if (room !== entered) return;
      entered.reconnection.enabled = false;
      path?.close();
      room = path = undefined;
      if (code === CONSENTED || code === SERVER_SHUTDOWN) end("serverClosed");
      else if (!seekNextRoom()) end("connectionLost");
    });
  };
  enter(first);

  const rejoin = new Rejoin();
  client.transport = {
    send: (packet) =>
      (!client.closed && path?.send(packet)) || write(PACKET, packet),
    poll() {
      if (isOpen()) {
        openAt = performance.now();
        path?.poll();
        // Colyseus notices only a socket that closes, and this one may have died without that.
        if (silence.isTooLong()) room?.connection.close?.(MAY_TRY_RECONNECT);
      } else seekNextRoom();
      if (rejoin.isDue(client.disconnectReason)) client.reconnect();
      const isOver =
        client.status === "disconnected" && !isPassing(client.disconnectReason);
      if (isOver || performance.now() - openAt > patience)
        end("connectionLost");
    },
    close: () => end("left"),
  };
}
