// The package as a user gets it: installed in an empty folder outside the checkout.
import assert from "node:assert/strict";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";

import esbuild from "esbuild";
import { build, createServer as createVite } from "vite";
import webpack from "webpack";

import { examples, root, run, startBrowser } from "./helpers.mjs";

const scratch = mkdtempSync(join(tmpdir(), "foretick-"));
after(() => rmSync(scratch, { recursive: true }));

function install(name, source, env = process.env) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  const files = {
    "package.json": "{}",
    ...examples("README.md"),
    ...examples("docs/how-to/browsers.md"),
    ...examples("docs/how-to/record.md"),
  };
  for (const [file, text] of Object.entries(files))
    writeFileSync(join(folder, file), text);
  run("npm", ["install", "--allow-git=all", source], { cwd: folder, env });
  return folder;
}

const assertReadmeRuns = (cwd) =>
  assert.match(
    run(process.execPath, ["example.mjs"], { cwd }),
    /draw a ship at \{ x: 1\d\.\d+, y: 0 \}/,
  );

/** The files that git would commit, copied to a folder. */
function copyCheckout(name) {
  const files = run("git", [
    "ls-files",
    "--cached",
    "--others",
    "--exclude-standard",
    "--deduplicate",
  ])
    .trim()
    .split("\n");
  for (const file of files)
    if (existsSync(join(root, file)))
      cpSync(join(root, file), join(scratch, name, file));
  return join(scratch, name);
}

const staged = copyCheckout("staged");
cpSync(join(root, "bindings-node/dist"), join(staged, "bindings-node/dist"), {
  recursive: true,
});
// `npm pack` would build again what `tests/run` has just built.
run("npm", ["pkg", "delete", "scripts.prepare"], { cwd: staged });
const tarball = join(
  staged,
  run("npm", ["pack", "--silent"], { cwd: staged }).trim(),
);
const app = install("from-tarball", tarball);

test("the examples run from the tarball, with or without its native build", () => {
  assertReadmeRuns(app);
  assert.match(
    run(process.execPath, ["recording.mjs"], { cwd: app }),
    /half way: 4\.\d+\nfirst difference: undefined\n\d+ frames; first difference: undefined\n3 s ago: 6\./,
  );
  const backend = () =>
    run(process.execPath, ["-p", "require('foretick').backend"], {
      cwd: app,
    }).trim();
  assert.equal(backend(), "native");
  const onMusl =
    "require('detect-libc').isNonGlibcLinuxSync = () => true; require('foretick').backend";
  assert.equal(
    run(process.execPath, ["-p", onMusl], { cwd: app }).trim(),
    "wasm",
  );
  const addon = join(
    app,
    `node_modules/foretick/bindings-node/dist/foretick.${process.platform}-${process.arch}.node`,
  );
  writeFileSync(addon, "cut short");
  assert.throws(
    () => run(process.execPath, ["example.mjs"], { cwd: app, stdio: "pipe" }),
    /could not load the addon .*\.node: .*(too short|ELF|mach-o).*FORETICK_BACKEND=wasm/s,
  );
  rmSync(addon);
  assert.equal(backend(), "wasm");
  assertReadmeRuns(app);
});

test("the README example runs from a git URL", () => {
  const cwd = copyCheckout("repository");
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    [
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@example.invalid",
      "commit",
      "-qm",
      "test",
    ],
  ])
    run("git", args, { cwd });
  assertReadmeRuns(
    install("from-git", `git+${pathToFileURL(cwd)}`, {
      ...process.env,
      CARGO_TARGET_DIR: join(root, "target"),
    }),
  );
});

/** Plays the manual's page against the manual's server, and returns the gzipped bytes of the scripts that it fetched. */
async function playInBrowser(t, folder) {
  let downloaded = 0;
  const http = createServer(async ({ url }, response) => {
    const body = await readFile(join(folder, url)).catch(() => "");
    // The game's own modules end in .mjs, and count only where they are bundled in.
    if (/\.(js|wasm)$/.test(url))
      downloaded += gzipSync(body, { level: 9 }).length;
    response
      .writeHead(200, {
        "content-type": url.endsWith("js") ? "text/javascript" : "text/html",
      })
      .end(body);
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  const { serve } = await import(pathToFileURL(join(app, "server.mjs")));
  const [server, open] = [await serve(http), await startBrowser(t)];
  t.after(() => {
    server.close();
    http.close().closeAllConnections();
  });
  const page = await open(`http://127.0.0.1:${http.address().port}/index.html`);
  await page.waitForFunction(() => Number(document.title) > 3);
  assert.ok(server.world.all("ship")[0].pos.x > 0);
  return downloaded;
}

/** The most that a page may fetch for each entry, in gzipped bytes. */
const DOWNLOADS = { "browser-client.js": 157_000, "browser.js": 392_000 };

const PAGE =
  '<link rel="icon" href="data:,"><script type="module" src="./page.mjs"></script>';

test("the tarball works in a Vite build", async (t) => {
  writeFileSync(join(app, "index.html"), PAGE);
  await build({ root: app, logLevel: "error" });
  const bytes = await playInBrowser(t, join(app, "dist"));
  t.diagnostic(
    `a client downloads ${bytes} bytes gzipped: ${readdirSync(join(app, "dist/assets"))}`,
  );
  assert.ok(bytes <= DOWNLOADS["browser-client.js"], `${bytes} bytes`);
});

const wasm = (name) =>
  join(app, "node_modules/foretick/bindings-node/dist", name);

/** The manual's page, also as a worker that tells a page where its ship is. */
function writePages() {
  const worker = examples("docs/how-to/browsers.md")["page.mjs"].replace(
    /document\.title = (.*);/,
    "postMessage($1);",
  );
  writeFileSync(
    join(app, "worker.mjs"),
    worker.replaceAll("requestAnimationFrame(", "nextFrame(") +
      "function nextFrame(run) { setTimeout(run, 16); }",
  );
  writeFileSync(
    join(app, "host.mjs"),
    "new Worker(new URL('./worker.mjs', import.meta.url), { type: 'module' }).onmessage = ({ data }) => (document.title = data);",
  );
}

const BUNDLERS = {
  async esbuild(entry, outdir) {
    await esbuild.build({
      entryPoints: { page: join(app, entry), worker: join(app, "worker.mjs") },
      outdir,
      outExtension: { ".js": ".mjs" },
      bundle: true,
      format: "esm",
    });
    cpSync(wasm("foretick-client.wasm"), join(outdir, "foretick-client.wasm"));
  },
  async webpack(entry, path) {
    const stats = await promisify(webpack)({
      mode: "production",
      context: app,
      entry: `./${entry}`,
      output: {
        path,
        filename: "page.mjs",
        chunkFilename: "[id].js",
        publicPath: "/",
      },
    });
    assert.deepEqual(stats.compilation.errors, []);
  },
};

for (const [entry, where] of [
  ["page.mjs", "a page"],
  ["host.mjs", "a worker"],
]) {
  for (const [name, bundle] of Object.entries(BUNDLERS)) {
    test(`${name} bundles ${where}`, async (t) => {
      const folder = join(app, `${name}-${entry}`);
      writePages();
      await bundle(entry, folder);
      writeFileSync(join(folder, "index.html"), PAGE);
      await playInBrowser(t, folder);
    });
  }

  test(`Vite's development server runs ${where}`, async (t) => {
    writePages();
    writeFileSync(join(app, "index.html"), PAGE.replace("page.mjs", entry));
    const vite = await createVite({
      root: app,
      logLevel: "error",
      optimizeDeps: { exclude: ["foretick"] },
      server: { host: "127.0.0.1", port: 0 },
    });
    const { serve } = await import(pathToFileURL(join(app, "server.mjs")));
    const [server, open] = [
      await serve(vite.httpServer),
      await startBrowser(t),
    ];
    t.after(() => vite.close(server.close()));
    const page = await open((await vite.listen()).resolvedUrls.local[0]);
    await page.waitForFunction(() => Number(document.title) > 3);
  });
}

test("a server that is bundled into one file runs, or names the file that it lacks", async () => {
  const entry = join(app, "main.mjs");
  writeFileSync(
    entry,
    `${examples("README.md")["example.mjs"]}\nft.listenWebSocket(server).then((listener) => listener.close());`,
  );
  const folders = ["esbuild", "webpack"].map((name) =>
    join(scratch, `server-by-${name}`),
  );
  await esbuild.build({
    entryPoints: [entry],
    outfile: join(folders[0], "main.cjs"),
    bundle: true,
    platform: "node",
  });
  await promisify(webpack)({
    mode: "production",
    target: "node",
    entry,
    output: { path: folders[1], filename: "main.cjs", asyncChunks: false },
  });
  for (const cwd of folders) {
    assert.throws(
      () => run(process.execPath, ["main.cjs"], { cwd, stdio: "pipe" }),
      /could not load .*foretick.wasm. If this is a bundle, copy/,
    );
    cpSync(wasm("foretick.wasm"), join(cwd, "foretick.wasm"));
    assert.match(run(process.execPath, ["main.cjs"], { cwd }), /draw a ship/);
  }
});

test("without its optional dependency, foretick/webrtc says what to install", () => {
  const script =
    "import('foretick/webrtc').then((it) => it.webRtcServer()).catch((error) => console.log(error.message))";
  assert.match(
    run(process.execPath, ["-e", script], { cwd: app }),
    /npm install node-datachannel/,
  );
});

test("a page plays although its modules run before the load is over, as in WebKit", async (t) => {
  const dist = "/node_modules/foretick/bindings-node/dist";
  const entry = readFileSync(join(app, dist, "browser-client.js"), "utf8");
  assert.match(entry, /\bawait /);
  writeFileSync(join(app, dist, "hasty.js"), entry.replace(/\bawait /, ""));
  const imports = { "foretick/client": `${dist}/hasty.js` };
  writeFileSync(
    join(app, "index.html"),
    `<script type="importmap">${JSON.stringify({ imports })}</script>${PAGE}`,
  );
  await playInBrowser(t, app);
});

for (const [entry, most] of Object.entries(DOWNLOADS)) {
  test(`${entry} works from a plain module script`, async (t) => {
    const imports = {
      "foretick/client": `/node_modules/foretick/bindings-node/dist/${entry}`,
    };
    writeFileSync(
      join(app, "index.html"),
      `<script type="importmap">${JSON.stringify({ imports })}</script>${PAGE}`,
    );
    const bytes = await playInBrowser(t, app);
    t.diagnostic(`${bytes} bytes gzipped`);
    assert.ok(bytes <= most, `${bytes} bytes`);
  });
}
