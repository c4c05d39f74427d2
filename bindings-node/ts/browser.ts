import { load } from "./core/instance.js";

export * from "./index.js";

await load(new URL("./foretick.wasm", import.meta.url), true);
