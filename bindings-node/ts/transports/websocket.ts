// A client's WebSocket. Packets are binary frames. A text frame is a word, a space, and a secret or a signal.
import { LEAVING, MAX_BACKLOG, Silence, splitWord } from "./breaks.js";
import {
  attach,
  type ConnectOptions,
  type SocketTransport,
  type Wire,
} from "./channel.js";
import { onlyOptions } from "../core/checks.js";
import type { Client } from "../engine/client.js";
import type { ClientDatagrams, ClientPath } from "./datagrams.js";
import type { Definition } from "../schema/schema.js";

const [FIRST_RETRY, LAST_RETRY] = [250, 4000];
const ABANDONED = 4000;

let socketClass = (): typeof WebSocket => WebSocket;

/** For Node, which may have no WebSocket of its own. */
export function useWebSocket(load: typeof socketClass): void {
  socketClass = load;
}

/** The tab's storage, which a page may be refused. */
function inStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return typeof document === "undefined" ? undefined : use(sessionStorage);
  } catch {
    return undefined;
  }
}

class SocketWire implements Wire {
  #socket: WebSocket | undefined;
  #path: ClientPath | undefined;
  /** Resumes the seat, if the server holds it. */
  #secret: string | undefined;
  #retryAt = Infinity;
  #isClosed = false;
  #patience = FIRST_RETRY;
  readonly #silence = new Silence();
  readonly #key: string;
  readonly #page = new AbortController();

  constructor(
    private readonly url: string | URL,
    private readonly datagrams: ClientDatagrams | undefined,
    private readonly isWanted: () => boolean,
    private readonly isLeaving: () => boolean,
    private readonly receive: (packet: Uint8Array | ArrayBuffer) => void,
  ) {
    // It is stored only between two loads of the page, so that a copy of the tab does not take the seat.
    this.#key = `foretick ${url}`;
    this.#secret =
      inStorage((storage) => storage.getItem(this.#key)) ?? undefined;
    const forget = (): void =>
      inStorage((storage) => storage.removeItem(this.#key));
    forget();
    globalThis.addEventListener?.(
      "pagehide",
      () =>
        inStorage(
          (storage) => this.#secret && storage.setItem(this.#key, this.#secret),
        ),
      this.#page,
    );
    globalThis.addEventListener?.("pageshow", forget, this.#page);
    this.#open();
  }

  send(packet: Uint8Array<ArrayBuffer>): void {
    // The last messages cannot be sent again, so they take the way that loses nothing.
    if (this.isLeaving() || !this.#path?.send(packet)) this.#write(packet);
  }

  // On a new socket the server carries on, or says that it has forgotten this client, which then joins again.
  poll(): void {
    if (this.#socket && this.#socket.readyState === this.#socket.OPEN)
      this.#path?.poll();
    if (this.#isClosed || !this.isWanted()) return;
    // Only a seat that is held outlasts its socket.
    if (this.#socket && this.#secret && this.#silence.isTooLong()) this.renew();
    if (performance.now() >= this.#retryAt) this.#open();
  }

  renew(): void {
    this.#drop(ABANDONED);
    this.#retryAt = 0;
  }

  close(): void {
    this.#isClosed = true;
    this.#page.abort();
    this.#drop(LEAVING);
  }

  #open(): void {
    const socket = (this.#socket = new (socketClass())(this.url));
    const take = (packet: Uint8Array | ArrayBuffer): void => {
      this.#patience = FIRST_RETRY;
      this.#silence.heard();
      this.receive(packet);
    };
    this.#retryAt = Infinity;
    this.#silence.restart();
    this.#path = this.datagrams?.open({
      signal: (text) => this.#write(`signal ${text}`),
      // Datagrams that only come, and cannot go, are no stand-in for the socket.
      receive: (packet) =>
        this.datagrams?.isInUse ? take(packet) : this.receive(packet),
    });
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", () =>
      this.#write(`resume ${this.#secret ?? ""}`),
    );
    socket.addEventListener("message", ({ data }) => {
      if (socket !== this.#socket) return;
      if (typeof data !== "string") return take(data);
      const [word, rest] = splitWord(data);
      if (word === "secret") {
        this.#secret = rest;
        this.#write("kept");
      }
      if (word === "signal") this.#path?.hear(rest);
    });
    // An error is followed by a close, and Node throws one that nobody listens for.
    socket.addEventListener("error", () => {});
    socket.addEventListener("close", () => {
      if (socket !== this.#socket) return;
      this.#drop(ABANDONED);
      this.#retryAt =
        performance.now() + this.#patience * (0.5 + Math.random());
      this.#patience = Math.min(2 * this.#patience, LAST_RETRY);
    });
  }

  #write(frame: string | Uint8Array<ArrayBuffer>): void {
    const socket = this.#socket;
    if (
      socket &&
      socket.readyState === socket.OPEN &&
      (socket.bufferedAmount < MAX_BACKLOG || this.isLeaving())
    )
      socket.send(frame);
  }

  #drop(code: number): void {
    this.#path?.close();
    this.#socket?.close(code);
    // Node's would wait half a minute for an answer.
    if (code === ABANDONED)
      (this.#socket as { terminate?(): void } | undefined)?.terminate?.();
    this.#socket = this.#path = undefined;
  }
}

/** Connects a client to a server's `listenWebSocket`. It joins with the next updates. */
export function connectWebSocket<D extends Definition>(
  client: Client<D>,
  url: string | URL,
  options: ConnectOptions = {},
): SocketTransport {
  onlyOptions("connectWebSocket", options, ["link", "reconnect", "datagrams"]);
  const isWanted = (): boolean =>
    options.reconnect !== false && client.status !== "disconnected";
  return attach(
    client,
    options,
    (receive) =>
      new SocketWire(
        url,
        options.datagrams,
        isWanted,
        () => client.closed,
        receive,
      ),
  );
}
