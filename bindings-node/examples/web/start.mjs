// Bundles the arena's TypeScript, and runs its server.
import { copyFileSync, mkdtempSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

import { build } from 'esbuild';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
// Inside the package, so that the server's bundle can import it by name.
mkdirSync(path('../../../target'), { recursive: true });
const out = mkdtempSync(path('../../../target/arena-'));
process.on('exit', () => rmSync(out, { recursive: true }));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit());

const bundle = (entry, outfile, more) => build({ entryPoints: [path(entry)], outfile: join(out, outfile), bundle: true, format: 'esm', ...more });
await bundle('page.ts', 'public/page.js', { alias: { 'foretick/client': 'foretick' }, absWorkingDir: path('.') });
await bundle('server.ts', 'server.js', { platform: 'node', external: ['foretick'] });
copyFileSync(path('index.html'), join(out, 'public/index.html'));
copyFileSync(path('../../dist/foretick.wasm'), join(out, 'public/foretick.wasm'));
await import(pathToFileURL(join(out, 'server.js')));
