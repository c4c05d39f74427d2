// Bundles an example's TypeScript, and runs its server.
import { copyFileSync, mkdtempSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { build } from "esbuild";

/** `folder` is the address of the example's. */
export async function start(folder) {
  const path = (relative) => fileURLToPath(new URL(relative, folder));
  // Inside the package, so that the server's bundle can import it by name.
  mkdirSync(path("../../../target"), { recursive: true });
  const out = mkdtempSync(path("../../../target/example-"));
  process.on("exit", () => rmSync(out, { recursive: true }));
  for (const signal of ["SIGINT", "SIGTERM"])
    process.on(signal, () => process.exit());

  const bundle = (entry, outfile, more) =>
    build({
      entryPoints: [path(entry)],
      outfile: join(out, outfile),
      bundle: true,
      format: "esm",
      ...more,
    });
  await bundle("page.ts", "public/page.js", {
    alias: { "foretick/client": "foretick" },
    absWorkingDir: path("."),
  });
  await bundle("server.ts", "server.js", {
    platform: "node",
    packages: "external",
  });
  for (const file of [
    "index.html",
    "../shared/style.css",
    "../../dist/foretick.wasm",
  ])
    copyFileSync(path(file), join(out, "public", file.split("/").at(-1)));
  await import(pathToFileURL(join(out, "server.js")));
}
