// Carries a server's packets through a room.
import { MAX_BACKLOG } from "../../transports/breaks.js";
import type {
  ServerDatagrams,
  ServerPath,
} from "../../transports/datagrams.js";
import type { Definition } from "../../schema/schema.js";
import type { Connection, Server } from "../../engine/server.js";
import {
  CONSENTED,
  decoder,
  encoder,
  OPEN,
  PACKET,
  SIGNAL,
  type RoomMember,
  type ServerRoom,
} from "./rooms.js";

const CHECK_EVERY = 500;

export interface HostOptions {
  /** Given what the step or a hook throws. The default logs it. */
  onError?(error: unknown): void;
  /** From `webRtcServer`: players who ask for them get datagrams too. They signal by message type 126. */
  datagrams?: ServerDatagrams;
}

/** Whoever keeps track of a room's players beyond the room. */
export interface Doorkeeper {
  /** The key of the member's seat. */
  keyOf(member: RoomMember): string;
  /** The member has sent the first packet on a socket. */
  greet(member: RoomMember): void;
  /** That one is out of the match. */
  forget(key: string): void;
}

interface Guest {
  member: RoomMember;
  connection: Connection;
  path: ServerPath | undefined;
  greeted?: object;
  wasMissing?: boolean;
}

/**
 * Call it in a room's `onCreate`. It starts the server, and closes it with the room. A player stays for as
 * long as Colyseus holds their seat, and `server.connection(player).user` is their Colyseus client.
 */
export function hostMatch<D extends Definition>(
  room: ServerRoom,
  server: Server<D>,
  options: HostOptions = {},
): void {
  carry(room, server, options);
  server.start(options.onError);
}

export function carry<D extends Definition>(
  room: ServerRoom,
  server: Server<D>,
  { datagrams }: HostOptions,
  door?: Doorkeeper,
): void {
  const guests = new Map<string, Guest>();
  const admit = (first: RoomMember, key: string): Guest => {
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
      door?.forget(key);
      if (guest.member.readyState === OPEN) guest.member.leave(CONSENTED);
    };
    const guest: Guest = {
      member: first,
      path,
      connection: server.accept(send, {
        user: first,
        key,
        keepSeat: true,
        onClose,
      }),
    };
    guests.set(key, guest);
    return guest;
  };
  const guestOf = (member: RoomMember): Guest => {
    const key = door?.keyOf(member) ?? member.sessionId;
    const guest = guests.get(key) ?? admit(member, key);
    if (guest.greeted !== member.ref) door?.greet(member);
    return Object.assign(guest, { member, greeted: member.ref });
  };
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
      guests.forEach((guest, key) => {
        const id = guest.member.sessionId;
        const present = [...room.clients].find(
          ({ sessionId }) => sessionId === id,
        );
        guest.member = present ?? guest.member;
        const isMissing =
          !present && !room.hasReservedSeat(id, guest.member.reconnectionToken);
        if (isMissing && guest.wasMissing && guests.delete(key)) {
          door?.forget(key);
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
      guests.forEach((guest) => server.closed && guest.path?.close());
      server.close();
    }
  };
}
