// Built as CommonJS, with an ES module that re-exports it, so that both get the same classes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { install, wasmBackend, type Backend, type Call } from './unit.js';
import { useWebSocket } from './websocket.js';

export * from './index.js';
export { connectUdp, type ConnectUdpOptions } from './connect-udp.js';
export { listenWebSocket, type Listener, type WebSocketOptions } from './listen.js';
export { listenUdp, type UdpListener, type UdpOptions, type UdpPeer } from './listen-udp.js';
export { createToken, generateKey, type SecureDrops, type TokenOptions } from './secure.js';

interface Addon {
  open(memory: Float64Array): object;
  call(handle: number, ...rest: Parameters<Call>): number;
}

function nativeBackend(): Backend {
  const { open, call }: Addon = require(join(__dirname, `foretick.${process.platform}-${process.arch}.node`));
  return {
    name: 'native',
    open(words) {
      const memory = new Float64Array(words);
      const owner = open(memory);
      // Whoever can still call holds the memory, and with it the owner.
      return { call: call.bind(undefined, memory[0]), memory: { buffer: memory.buffer, owner } };
    },
  };
}

/** The native build where there is one that loads, unless FORETICK_BACKEND asks for `native` or `wasm`. */
function choose(wanted: string | undefined): Backend {
  try {
    if (wanted !== 'wasm') return nativeBackend();
  } catch (error) {
    if (wanted === 'native') throw error;
  }
  return wasmBackend(new WebAssembly.Module(readFileSync(join(__dirname, 'foretick.wasm'))));
}

install(choose(process.env.FORETICK_BACKEND));
useWebSocket(() => require('ws'));
