// The connection, and what is beside the game: the status line, the link's sliders and the graph.
import * as ft from "foretick";
import { webRtcClient } from "foretick/webrtc";

const ASK_EVERY = 2000;
const SILENCE = 2000;
const NEWS_LASTS = 2500;

const TROUBLES: Partial<Record<ft.Disconnect, string>> = {
  kicked: "The server has removed you from the match.",
  replaced: "You have joined from another tab.",
  schemaMismatch: "The game has changed. Reload the page.",
  versionMismatch: "The game has changed. Reload the page.",
};

/** Puts a line over the game, or with none takes it away. */
export function showNotice(text = ""): void {
  const notice = document.getElementById("notice")!;
  if (notice.textContent !== text) notice.textContent = text;
}

/** A hidden tab gets no frames, and its own timers are slowed. A worker's are not, so the player keeps their seat. */
export function runFrames(frame: (isSeen: boolean) => void): void {
  const source = new Blob(["setInterval(() => postMessage(0), 100)"], {
    type: "text/javascript",
  });
  new Worker(URL.createObjectURL(source)).addEventListener(
    "message",
    () => document.hidden && frame(false),
  );
  const loop = (): void => {
    requestAnimationFrame(loop);
    frame(true);
  };
  requestAnimationFrame(loop);
}

export const control = (id: string): HTMLInputElement =>
  document.getElementById(id) as HTMLInputElement;

export class Panel<D extends ft.Definition> {
  readonly #client: ft.Client<D>;
  readonly #transport: ft.SocketTransport;
  readonly #graph: ft.NetGraph;
  readonly #datagrams = webRtcClient();
  #askedAt = 0;
  #isFull = false;
  #news = { text: "", until: 0 };
  #goals: number[] | undefined;
  #heard = { packets: 0, at: performance.now() };

  /** `apply` reads the page's own controls. */
  constructor(client: ft.Client<D>, apply: () => void) {
    this.#client = client;
    this.#transport = ft.connectWebSocket(
      client,
      `${location.origin.replace("http", "ws")}/match`,
      { datagrams: this.#datagrams },
    );
    this.#graph = new ft.NetGraph(client);
    document.querySelector("aside")?.append(this.#graph.element);
    const applyAll = (): void => {
      const [rtt, jitter, loss] = ["rtt", "jitter", "loss"].map((id) => {
        control(id).nextElementSibling!.textContent =
          `${control(id).value}${id === "loss" ? "%" : " ms"}`;
        return control(id).valueAsNumber;
      });
      this.#transport.setLink({ rtt, jitter, loss: loss / 100 });
      this.#datagrams.isEnabled = control("datagrams").checked;
      apply();
    };
    addEventListener("input", applyAll);
    applyAll();
  }

  /** Runs the client's frame. `playing` is what the status line says while it is in the match. */
  update(
    input: Parameters<ft.Client<D>["update"]>[0],
    playing: () => string,
  ): void {
    const client = this.#client;
    try {
      client.update(input);
    } catch (error) {
      // The status line says why.
      if (!(error instanceof ft.RefusedError)) throw error;
    }
    this.#graph.update();
    document.getElementById("transport")!.textContent = this.#datagrams.isInUse
      ? "WebRTC"
      : "WebSocket";
    const trouble = this.#trouble();
    const news = performance.now() < this.#news.until ? this.#news.text : "";
    document.getElementById("status")!.textContent = trouble ?? playing();
    showNotice(trouble ?? (client.world.isPaused ? "Paused" : news));
    const isWaiting =
      client.disconnectReason === "serverFull" ||
      client.disconnectReason === "serverClosed";
    if (isWaiting && performance.now() - this.#askedAt > ASK_EVERY) {
      this.#askedAt = performance.now();
      client.reconnect();
    }
  }

  /** Shows a line over the game for a while. */
  announce(text: string): void {
    this.#news = { text, until: performance.now() + NEWS_LASTS };
  }

  /** Shows the score from this player's side, and announces a goal. */
  showScore(goals: readonly number[] | undefined, team: number): void {
    const [ours = 0, theirs = 0] = [goals?.[team], goals?.[1 - team]];
    document.getElementById("score")!.textContent =
      `Us ${ours} : ${theirs} Them`;
    if (this.#goals && ours > this.#goals[team])
      this.announce("Goal! Your team scores.");
    else if (this.#goals && theirs > this.#goals[1 - team])
      this.announce("Goal for the other team.");
    this.#goals = goals && [...goals];
  }

  #trouble(): string | undefined {
    const [{ status, disconnectReason }, now] = [
      this.#client,
      performance.now(),
    ];
    const { receivedPackets: packets } = this.#client.stats();
    if (packets !== this.#heard.packets) this.#heard = { packets, at: now };
    // It stays on the screen while the client asks again.
    if (status !== "connecting")
      this.#isFull = disconnectReason === "serverFull";
    if (this.#isFull && now - this.#heard.at < ASK_EVERY + SILENCE)
      return "The match is full. Waiting for a seat…";
    if (
      disconnectReason === "serverClosed" ||
      (status !== "disconnected" && now - this.#heard.at > SILENCE)
    )
      return "The server is gone. Trying again…";
    return {
      connected: undefined,
      connecting: "Connecting…",
      disconnected:
        TROUBLES[disconnectReason!] ?? "The connection was lost. Trying again…",
    }[status];
  }
}
