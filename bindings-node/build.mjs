// Builds the package into dist/: the core as wasm and as a native addon, the JavaScript, and the types.
import { execFileSync, spawnSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

import { isNonGlibcLinuxSync } from "detect-libc";
import { build } from "esbuild";

const WASM = "wasm32-unknown-unknown";
const require = createRequire(import.meta.url);
const here = dirname(fileURLToPath(import.meta.url));
const dist = join(here, "dist");
const options = {
  cwd: dirname(here),
  stdio: ["ignore", "pipe", "inherit"],
  encoding: "utf8",
  maxBuffer: 1 << 26,
};
const run = (program, ...args) => execFileSync(program, args, options);
const runBin = (name, bin, ...args) =>
  run(
    process.execPath,
    join(dirname(require.resolve(`${name}/package.json`)), "bin", bin),
    ...args,
  );

/** Builds with `command`, which ends in cargo, and returns the library that it made. */
function cargo(command, ...args) {
  const messages = run(
    ...command,
    "rustc",
    "--locked",
    "-p",
    "foretick-node",
    "--message-format=json-render-diagnostics",
    ...args,
  );
  const made = messages
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .findLast((message) => message.target?.kind.includes("cdylib"));
  return made.filenames.find((file) => /\.(wasm|so|dylib|dll)$/.test(file));
}

function wasmCargo() {
  if (
    existsSync(
      run("rustc", "--print", "target-libdir", "--target", WASM).trim(),
    )
  )
    return ["cargo"];
  if (process.platform !== "win32")
    return [
      "bash",
      "-ec",
      `source tests/cross-targets.sh; need_target ${WASM}; exec cargo "$@"`,
      "cargo",
    ];
  run("rustup", "target", "add", WASM);
  return ["cargo"];
}

if (spawnSync("cargo", ["--version"]).error)
  throw new Error(
    "building foretick from source needs Rust: https://rustup.rs",
  );
rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);

const libc = isNonGlibcLinuxSync() ? "-musl" : "";
copyFileSync(
  cargo(["cargo"], "--release"),
  join(dist, `foretick.${process.platform}-${process.arch}${libc}.node`),
);

const features = [
  "bulk-memory",
  "bulk-memory-opt",
  "nontrapping-float-to-int",
  "sign-ext",
].map((feature) => `--enable-${feature}`);
const reshape = ["--flatten", "--rereloop", "-Oz"];
for (const [file, ...args] of [
  ["foretick.wasm", "--profile", "wasm"],
  [
    "foretick-client.wasm",
    "--profile",
    "wasm-small",
    "--no-default-features",
    "--features",
    "client",
  ],
]) {
  runBin(
    "binaryen",
    "wasm-opt",
    ...features,
    // A download is worth the slower passes.
    "--gufa",
    "--generate-global-effects",
    ...reshape,
    ...reshape,
    "-Oz",
    // The stack comes first in memory and grows down, so only its last kilobyte is given up.
    "--low-memory-unused",
    // Alignment is only a hint, and compresses better when it is always the same.
    "--dealign",
    // Small functions that stand beside their like compress better than a few huge ones.
    "--one-caller-inline-max-function-size=90",
    "--reorder-functions-by-name",
    "--strip-debug",
    "--strip-producers",
    "--strip-target-features",
    cargo(wasmCargo(), "--target", WASM, ...args),
    "-o",
    join(dist, file),
  );
}

const bundle = (entries, more) =>
  build({
    entryPoints: entries.map((entry) => join(here, "ts", entry)),
    bundle: true,
    target: "es2022",
    ...more,
  });
await bundle(["browser.ts", "browser-client.ts"], {
  outdir: dist,
  format: "esm",
  splitting: true,
  chunkNames: "shared",
  minify: true,
  sourcemap: "external",
});
await bundle(["node.ts"], {
  outfile: join(dist, "node.cjs"),
  format: "cjs",
  platform: "node",
  external: ["ws", "detect-libc"],
});
for (const adapter of ["colyseus", "rapier", "webrtc", "webrtc-client"]) {
  const more = { platform: "node", external: ["node-datachannel"] };
  for (const [ending, format] of [
    ["js", "esm"],
    ["cjs", "cjs"],
  ])
    await bundle([`adapters/${adapter}.ts`], {
      outfile: join(dist, `${adapter}.${ending}`),
      format,
      ...(adapter === "webrtc" && more),
    });
}
const names = Object.keys(require(join(dist, "node.cjs")));
writeFileSync(
  join(dist, "node.js"),
  `import all from './node.cjs';\n\nexport const { ${names.join(", ")} } = all;\n`,
);

// The types are written twice, because TypeScript will not let CommonJS import an ES module's.
runBin("typescript", "tsc", "-p", join(here, "tsconfig.json"));
const declarations = readdirSync(join(dist, "types"), { recursive: true });
for (const file of declarations.filter((name) => name.endsWith(".ts"))) {
  const text = readFileSync(join(dist, "types", file), "utf8");
  writeFileSync(
    join(dist, "types", file.replace(/ts$/, "cts")),
    text.replaceAll(/(['"]\.[./\w-]+)\.js/g, "$1.cjs"),
  );
}
