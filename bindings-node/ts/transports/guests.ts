// Whose a server's WebSocket is. A player's connection can outlast its socket, and be resumed by a secret.
import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { WebSocket } from "ws";

import { LEAVING, splitWord } from "./breaks.js";
import type { ServerDatagrams, ServerPath } from "./datagrams.js";
import type { Definition } from "../schema/schema.js";
import {
  limitsOf,
  type AcceptOptions,
  type Connection,
  type Server,
} from "../engine/server.js";

const GOING_AWAY = 1001;
/** So many characters at the start of each of a guest's secrets are the same. */
const LASTING = 22;
const SECRET = 54;

interface Guest {
  connection: Connection;
  /** Its key finds the seat again in a restored match. */
  options: AcceptOptions;
  socket: WebSocket;
  path: ServerPath | undefined;
  secret?: string;
  /** The secret by which it last resumed. That stays good until the client says that it has the next. */
  shown?: string;
}

/** Whether two results of `admit` name the same person. */
function isSameUser(first: unknown, second: unknown): boolean {
  if (first === second) return true;
  const [firstId, secondId] = [first, second].map(
    (user) => (user as { id?: unknown } | undefined)?.id ?? undefined,
  );
  if (firstId !== undefined) return isDeepStrictEqual(firstId, secondId);
  // Objects that keep everything private would all look alike.
  const isOpaque =
    typeof first === "object" && Object.keys(first ?? {}).length === 0;
  return !isOpaque && isDeepStrictEqual(first, second);
}

export class Guests<D extends Definition> {
  readonly #bySecret = new Map<string | undefined, Guest>();
  /** The last packet to each guest who has gone, which tells one who was cut off why. */
  readonly #goodbyes = new Map<
    string | undefined,
    { packet: Uint8Array; user: unknown }
  >();

  constructor(
    private readonly server: Server<D>,
    private readonly maxBacklog: number,
    private readonly datagrams: ServerDatagrams | undefined,
  ) {}

  serve(socket: WebSocket, user: unknown): void {
    socket.on("error", () => socket.terminate());
    if (this.server.closed) return socket.close(GOING_AWAY);
    const receive = (packet: Uint8Array | ArrayBuffer): unknown =>
      guest.socket === socket &&
      !this.server.closed &&
      guest.connection.receive(packet);
    const path = this.datagrams?.open({
      signal: (text) => socket.send(`signal ${text}`),
      receive,
    });
    let guest = this.#accept(socket, path, user);
    let isFirst = true;
    socket.on("message", (data: Buffer, isBinary) => {
      if (this.server.closed || socket.readyState !== socket.OPEN) return;
      const [word, rest] = isBinary ? [] : splitWord(String(data));
      if (word === "resume" && isFirst && limitsOf(this.server).holdSeat > 0)
        guest = this.#resume(guest, rest);
      if (word === "kept") this.#bySecret.delete(guest.shown);
      if (word === "signal") path?.hear(rest!);
      if (isBinary) {
        path?.yield();
        receive(data);
      }
      isFirst = false;
    });
    socket.on("close", (code) => {
      path?.close();
      // One who can come back is left to the engine's timeout.
      if (
        guest.socket === socket &&
        (code === LEAVING ||
          !guest.secret ||
          guest.connection.player === undefined)
      )
        this.#end(guest);
    });
  }

  /** Gives up the seats that are held. */
  close(): void {
    this.#bySecret.forEach((guest) => this.#end(guest));
  }

  #accept(
    first: WebSocket,
    path: ServerPath | undefined,
    user: unknown,
  ): Guest {
    let last: Uint8Array | undefined;
    let isDatagram = false;
    const write = (packet: Uint8Array): void => {
      const { socket } = guest;
      const hasRoom =
        socket.bufferedAmount < this.maxBacklog || this.server.closed;
      if (socket.readyState === socket.OPEN && hasRoom) socket.send(packet);
    };
    const send = (packet: Uint8Array<ArrayBuffer>): void => {
      last = packet;
      // The last messages cannot be sent again, so they take the way that loses nothing.
      isDatagram = !this.server.closed && (guest.path?.send(packet) ?? false);
      if (!isDatagram) write(packet);
    };
    const onClose = (): void => {
      // The last datagram is the goodbye, which may be lost or be overtaken by the end of the socket.
      if (last && isDatagram) write(last);
      for (const secret of [guest.secret, guest.shown].filter((it) =>
        this.#bySecret.has(it),
      )) {
        if (last) this.#goodbyes.set(secret, { packet: last.slice(), user });
        setTimeout(
          () => this.#goodbyes.delete(secret),
          limitsOf(this.server).holdSeat,
        ).unref();
      }
      this.#end(guest);
      guest.socket.close(GOING_AWAY);
    };
    const id =
      typeof user === "object" ? (user as { id?: unknown } | null)?.id : user;
    const isId = ["string", "number", "bigint"].includes(typeof id);
    const options = { user, onClose, key: isId ? `user ${id}` : undefined };
    const guest: Guest = {
      socket: first,
      path,
      options,
      connection: this.server.accept(send, options),
    };
    return guest;
  }

  /** Moves a new socket to the guest who has that secret, if they are the same user. Either way it gets a secret for the next time. */
  #resume(fresh: Guest, secret: string | undefined): Guest {
    const { user } = fresh.connection;
    const holder = this.#bySecret.get(secret);
    const guest =
      holder && isSameUser(holder.connection.user, user) ? holder : fresh;
    if (guest !== fresh) {
      fresh.connection.close();
      this.#bySecret.delete(
        secret === guest.secret ? guest.shown : guest.secret,
      );
      guest.socket.terminate();
      Object.assign(guest, {
        socket: fresh.socket,
        path: fresh.path,
        shown: secret,
      });
    }
    const goodbye = this.#goodbyes.get(secret);
    if (goodbye && isSameUser(goodbye.user, user))
      guest.socket.send(goodbye.packet);
    const fresher = randomBytes(SECRET).toString("base64url");
    const lasting = (secret?.length === SECRET ? secret : fresher).slice(
      0,
      LASTING,
    );
    guest.options.key ??= lasting;
    guest.secret = lasting + fresher.slice(LASTING, SECRET);
    this.#bySecret.set(guest.secret, guest);
    guest.socket.send(`secret ${guest.secret}`);
    return guest;
  }

  #end(guest: Guest): void {
    this.#bySecret.delete(guest.secret);
    this.#bySecret.delete(guest.shown);
    guest.connection.close();
  }
}
