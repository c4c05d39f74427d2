import { start } from "../shared/start.mjs";

await start(import.meta.url);
