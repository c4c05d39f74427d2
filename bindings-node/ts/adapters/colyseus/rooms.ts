// What is used of Colyseus, and what the two sides tell each other through it.

/** A number takes one byte on the wire, and a name more. */
export const [PACKET, SIGNAL, TICKET] = [127, 126, 125];
export const [OPEN, CONSENTED, SERVER_SHUTDOWN, MAY_TRY_RECONNECT] = [
  1, 4000, 4001, 4010,
];
/** The code with which a room closes whose match goes on in another. */
export const MOVED = 4125;

export const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

/** What a player shows to get back into a lasting match, as the option `foretick` of a join. */
export interface Ticket {
  match: string;
  /** Counts the match's rooms. */
  epoch: number;
  secret: string;
}

export const roomIdOf = (match: string, epoch: number): string =>
  `${match}-${epoch}`;

/** How a room that will not be made tells a player why. Only an error's text reaches them. */
export const RUNS_IN = "foretick: the match has a room already, number ";
export const GONE = "foretick: there is no such match for this player";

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
  name?: string;
  onReconnect(callback: () => void): unknown;
  sendBytes(type: number, bytes: Uint8Array): void;
  onMessage(type: number, callback: (bytes: Uint8Array) => void): unknown;
  onLeave(callback: (code: number) => void): unknown;
  leave(): unknown;
}

/** A `Client` of `@colyseus/sdk`. */
export interface Matchmaker<Room extends ClientRoom = ClientRoom> {
  create(name: string, options: object): Promise<Room>;
  joinById(id: string, options: object): Promise<Room>;
}

/** A room's `presence`. */
export interface Presence {
  exists(key: string): Promise<boolean>;
  hset(key: string, field: string, value: string): Promise<unknown>;
  hget(key: string, field: string): Promise<string | null>;
  hgetall(key: string): Promise<Record<string, string>>;
  hdel(key: string, field: string): Promise<unknown>;
  hincrbyex(
    key: string,
    field: string,
    by: number,
    seconds: number,
  ): Promise<number>;
}

export interface LastingRoom extends ServerRoom {
  roomId: string;
  presence: Presence;
  setPrivate(): Promise<unknown>;
  disconnect(code: number): Promise<unknown>;
  onBeforeShutdown(): unknown;
  onJoin?(member: RoomMember, options?: unknown, auth?: unknown): unknown;
}
