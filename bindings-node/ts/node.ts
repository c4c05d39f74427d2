// Built as CommonJS, with an ES module that re-exports it, so that both get the same classes.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { debuglog } from "node:util";

import { ADDON } from "./core/addon.js";
import { ForetickError } from "./core/errors.js";
import { setLogger } from "./core/logs.js";
import { install, wasmBackend, type Backend } from "./core/instance.js";
import { useWebSocket } from "./transports/websocket.js";

export * from "./index.js";
export {
  connectUdp,
  type ConnectUdpOptions,
} from "./transports/connect-udp.js";
export {
  listenWebSocket,
  type Listener,
  type WebSocketOptions,
} from "./transports/listen.js";
export {
  listenUdp,
  type UdpListener,
  type UdpOptions,
  type UdpPeer,
} from "./transports/listen-udp.js";
export {
  createToken,
  generateKey,
  type TokenOptions,
} from "./transports/secure.js";
export type { SecureDrops } from "./core/generated.js";

interface Addon {
  open(io: Float64Array): object;
  share(handle: number, tables: Int32Array, bytes: number): object;
  close(owner: object): void;
  caller(): (handle: number) => void;
}

function nativeBackend(path: string): Backend {
  const { open, share, caller, close }: Addon = require(path);
  const call = caller();
  return {
    name: "native",
    open(words) {
      const io = new Float64Array(words + 4);
      // Whoever can still call holds these, and with them the instance.
      const owners = [open(io)];
      const handle = io[0];
      let tables = new Int32Array(1);
      return {
        io: { memory: io, offset: 0 },
        call(number, a, b, c) {
          // The addon has pointers into both arrays. Should one get out and be transferred, it reads as empty here.
          if (io[0] === undefined || tables[0] === undefined)
            throw new Error("its memory was detached");
          io[words] = number;
          io[words + 1] = a;
          io[words + 2] = b;
          io[words + 3] = c;
          call(handle);
          return io[words];
        },
        close: () => close(owners[0]),
        share(tableWords, bytes) {
          tables = new Int32Array(tableWords + 1);
          owners.push(share(handle, tables, bytes));
          return { memory: tables, offset: 0 };
        },
      };
    },
  };
}

function wasm(file: string): Backend {
  const path = join(__dirname, file);
  if (!existsSync(path))
    throw new ForetickError(
      `could not load ${path}. If this is a bundle, copy that file there from foretick/bindings-node/dist, or make foretick external`,
    );
  return wasmBackend(new WebAssembly.Module(readFileSync(path)));
}

/** The native build where this platform has one, unless FORETICK_BACKEND asks for `native` or `wasm`. */
function choose(wanted: string | undefined): Backend {
  const path = join(__dirname, ADDON);
  if (wanted?.startsWith("wasm") || (wanted !== "native" && !existsSync(path)))
    return wasm("foretick.wasm");
  try {
    return nativeBackend(path);
  } catch (error) {
    throw new ForetickError(
      `could not load the addon ${path}: ${(error as Error).message}. Install foretick again, or set FORETICK_BACKEND=wasm to use the slower build`,
    );
  }
}

const wanted = process.env.FORETICK_BACKEND;
// With `wasm-client`, clients run on the very build that `foretick/client` gives a browser.
install(
  choose(wanted),
  wanted === "wasm-client" ? wasm("foretick-client.wasm") : undefined,
);
useWebSocket(() => require("ws"));

const debug = debuglog("foretick");
if (debug.enabled)
  setLogger({
    info: (line) => debug("%s", line),
    debug: (line) => debug("%s", line),
  });
