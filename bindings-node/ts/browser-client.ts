import { load } from "./core/instance.js";

export * from "./lean.js";

await load(new URL("./foretick-client.wasm", import.meta.url), false);
