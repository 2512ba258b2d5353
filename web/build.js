// Bundles the page and packs it for server/web/assets.cpp. Usage: node build.js PACK
// The current folder holds node_modules, which the CMake build keeps out of the source tree.

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { extname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

/** @type {{(name: "esbuild"): typeof import("esbuild"), (name: "yaml"): typeof import("yaml")}} */
const load = createRequire(resolve("package.json"));
const web = fileURLToPath(new URL(".", import.meta.url));

/** @type {Record<string, string>} */
const MEDIA_TYPES = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".json": "application/json",
  ".svg": "image/svg+xml",
};

/**
 * A line each for the path, the media type and the size, then that many bytes of gzip.
 * @param {string} path
 * @param {Uint8Array | string} content
 */
function entry(path, content, extension = extname(path)) {
  const packed = gzipSync(content, { level: 9 });
  const type = MEDIA_TYPES[extension] ?? "application/octet-stream";
  return [Buffer.from(`${path}\n${type}\n${packed.length}\n`), packed];
}

const { outputFiles } = await load("esbuild").build({
  absWorkingDir: web,
  entryPoints: { app: "src/app.tsx", docs: "src/docs/docs.tsx", style: "src/styles/style.css" },
  nodePaths: [resolve("node_modules")],
  outdir: "assets",
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: "es2022",
  write: false,
});

const read = (/** @type {string} */ path) => readFileSync(join(web, path));
/** @type {unknown} */
const reference = load("yaml").parse(read("../api/openapi.yaml").toString(), { merge: true, maxAliasCount: -1 });
const entries = [
  entry("/", read("index.html"), ".html"),
  entry("/docs", read("docs.html"), ".html"),
  entry("/openapi.json", JSON.stringify(reference)),
  entry("/assets/icon.svg", read("icon.svg")),
  entry("/assets/sample.tflite", read("../samples/sample.tflite")),
  ...outputFiles.map((file) => entry(`/${relative(web, file.path)}`, file.contents)),
];
writeFileSync(process.argv[2] ?? "page.pack", Buffer.concat(entries.flat()));
