// A match in a Colyseus room. The room is described by what is used of it, so nothing of Colyseus is imported.
import { isPassing, MAX_BACKLOG, Silence } from "../transports/breaks.js";
import type { Client } from "../engine/client.js";
import type {
  ClientDatagrams,
  ServerDatagrams,
  ServerPath,
} from "../transports/datagrams.js";
import type { Disconnect } from "../core/generated.js";
import type { Definition } from "../schema/schema.js";
import type { Connection, Server } from "../engine/server.js";

/** A number takes one byte on the wire, and a name more. */
const [PACKET, SIGNAL] = [127, 126];
const CHECK_EVERY = 500;
const [OPEN, CONSENTED, SERVER_SHUTDOWN, MAY_TRY_RECONNECT] = [
  1, 4000, 4001, 4010,
];

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

/** One of a room's clients, on the server. */
export interface RoomMember {
  sessionId: string;
  reconnectionToken: string;
  readyState?: number;
  ref: object;
  sendBytes(type: number, bytes: Uint8Array): void;
  leave(code?: number): void;
}

/** A `Room` of `@colyseus/core`. */
export interface ServerRoom {
  clients: Iterable<RoomMember>;
  hasReservedSeat(sessionId: string, reconnectionToken?: string): boolean;
  onMessageBytes(
    type: number,
    callback: (member: RoomMember, bytes: Uint8Array) => void,
  ): unknown;
  onDispose?(): unknown;
}

/** A `Room` of `@colyseus/sdk`. */
export interface ClientRoom {
  connection: { isOpen: boolean; close?(code: number): void };
  reconnection: { enabled: boolean };
  onReconnect(callback: () => void): unknown;
  sendBytes(type: number, bytes: Uint8Array): void;
  onMessage(type: number, callback: (bytes: Uint8Array) => void): unknown;
  onLeave(callback: (code: number) => void): unknown;
  leave(): unknown;
}

export interface HostOptions {
  /** Given what the step or a hook throws. The default logs it. */
  onError?(error: unknown): void;
  /** From `webRtcServer`: players who ask for them get datagrams too. They signal by message type 126. */
  datagrams?: ServerDatagrams;
}

export type Ending = Disconnect | "connectionLost";

export interface JoinOptions {
  /** Called once the room is left for good, with the client closed. */
  onEnd?(reason: Ending): void;
  /** For how many milliseconds the socket may be down before that is `connectionLost`. The default is 30,000. */
  patience?: number;
  /** From `webRtcClient`, if the room has them. */
  datagrams?: ClientDatagrams;
}

interface Guest {
  member: RoomMember;
  connection: Connection;
  path: ServerPath | undefined;
  wasMissing?: boolean;
}

/**
 * Call it in a room's `onCreate`. It starts the server, and closes it with the room. A player stays for as
 * long as Colyseus holds their seat, and `server.connection(player).user` is their Colyseus client.
 */
export function hostMatch<D extends Definition>(
  room: ServerRoom,
  server: Server<D>,
  { onError, datagrams }: HostOptions = {},
): void {
  const guests = new Map<string, Guest>();
  const admit = (first: RoomMember): Guest => {
    let last: Uint8Array | undefined;
    const write = (type: number, bytes: Uint8Array): void => {
      const { member } = guest;
      const { bufferedAmount = 0 } = member.ref as { bufferedAmount?: number };
      if (
        member.readyState === OPEN &&
        (bufferedAmount < MAX_BACKLOG || server.closed)
      )
        member.sendBytes(type, bytes);
    };
    const path = datagrams?.open({
      signal: (text) => write(SIGNAL, encoder.encode(text)),
      receive: (packet) => server.closed || guest.connection.receive(packet),
    });
    // The last messages cannot be sent again, so they take the way that loses nothing.
    const send = (packet: Uint8Array<ArrayBuffer>): unknown =>
      (last =
        !server.closed && path?.send(packet)
          ? packet
          : void write(PACKET, packet));
    const onClose = (): void => {
      // The last datagram is the goodbye, which may be lost.
      if (last) write(PACKET, last);
      path?.close();
      if (guest.member.readyState === OPEN) guest.member.leave(CONSENTED);
    };
    const guest: Guest = {
      member: first,
      path,
      connection: server.accept(send, { user: first, keepSeat: true, onClose }),
    };
    guests.set(first.sessionId, guest);
    return guest;
  };
  const guestOf = (member: RoomMember): Guest =>
    Object.assign(guests.get(member.sessionId) ?? admit(member), { member });
  room.onMessageBytes(PACKET, (member, packet) => {
    if (server.closed) return;
    const { path, connection } = guestOf(member);
    path?.yield();
    connection.receive(packet);
  });
  if (datagrams)
    room.onMessageBytes(
      SIGNAL,
      (member, signal) =>
        server.closed || guestOf(member).path?.hear(decoder.decode(signal)),
    );

  // Asking leaves `onDrop` and `onLeave` to the game. It takes two answers, since those may hold the seat a moment late.
  const timer = setInterval(
    () =>
      guests.forEach((guest, id) => {
        const present = [...room.clients].find(
          ({ sessionId }) => sessionId === id,
        );
        guest.member = present ?? guest.member;
        const isMissing =
          !present && !room.hasReservedSeat(id, guest.member.reconnectionToken);
        if (isMissing && guest.wasMissing && guests.delete(id)) {
          guest.connection.close();
          guest.path?.close();
        }
        guest.wasMissing = isMissing;
      }),
    CHECK_EVERY,
  );
  const { onDispose } = room;
  room.onDispose = async () => {
    clearInterval(timer);
    try {
      await onDispose?.call(room);
    } finally {
      server.close();
    }
  };
  server.start(onError);
}

/** Joins a client to the match in a room. Closing the client leaves the room, and leaving the room closes the client. */
export function joinMatch<D extends Definition>(
  room: ClientRoom,
  client: Client<D>,
  { onEnd, patience = 30_000, datagrams }: JoinOptions = {},
): void {
  let hasEnded = false;
  let isInRoom = true;
  let openAt = performance.now();
  const silence = new Silence();
  const end = (cause: Ending): void => {
    if (hasEnded) return;
    hasEnded = true;
    path?.close();
    const reason = isPassing(client.disconnectReason)
      ? cause
      : (client.disconnectReason ?? cause);
    room.reconnection.enabled = false;
    if (isInRoom && room.connection.isOpen) room.leave();
    // Not at once, since this may be inside the client's own update.
    queueMicrotask(() => {
      client.close();
      onEnd?.(reason);
    });
  };
  const receive = (packet: Uint8Array | ArrayBuffer): void => {
    if (!hasEnded) client.receive(packet);
  };
  // Colyseus would queue packets while it reconnects, and they are worth nothing late.
  const write = (type: number, bytes: Uint8Array): unknown =>
    !hasEnded && room.connection.isOpen && room.sendBytes(type, bytes);
  const path = datagrams?.open({
    signal: (text) => write(SIGNAL, encoder.encode(text)),
    receive(packet) {
      // Datagrams that only come, and cannot go, are no stand-in for the socket.
      if (datagrams.isInUse) silence.heard();
      receive(packet);
    },
  });
  room.onMessage(PACKET, (packet) => {
    silence.heard();
    receive(packet);
  });
  if (path)
    room.onMessage(SIGNAL, (signal) => path.hear(decoder.decode(signal)));
  // An attempt that was under way may yet succeed.
  room.onReconnect(() => hasEnded && room.leave());
  room.onLeave((code) => {
    isInRoom = false;
    end(
      code === CONSENTED || code === SERVER_SHUTDOWN
        ? "serverClosed"
        : "connectionLost",
    );
  });
  client.transport = {
    send: (packet) =>
      (!client.closed && path?.send(packet)) || write(PACKET, packet),
    poll() {
      if (room.connection.isOpen) {
        openAt = performance.now();
        if (!hasEnded) path?.poll();
        // Colyseus notices only a socket that closes, and this one may have died without that.
        if (silence.isTooLong()) room.connection.close?.(MAY_TRY_RECONNECT);
      }
      if (isPassing(client.disconnectReason)) client.reconnect();
      if (
        client.status === "disconnected" ||
        performance.now() - openAt > patience
      )
        end("connectionLost");
    },
    close: () => end("left"),
  };
}
