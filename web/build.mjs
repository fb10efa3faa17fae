// node build.mjs OUT.cpp: bundles the page into a C++ source file.

import { writeFile } from "node:fs/promises";
import { build } from "esbuild";

const credits =
  "/*! With Preact, (c) 2015-present Jason Miller, and uPlot, (c) 2022 Leon Sorokin, both under the MIT License. */";

const { outputFiles } = await build({
  entryPoints: ["src/main.tsx", "src/style.css"],
  outdir: "unused",
  write: false,
  bundle: true,
  minify: true,
  target: ["chrome111", "firefox113", "safari16.4"],
  banner: { js: credits },
});

function asFunction(name, extension) {
  const { text } = outputFiles.find((file) => file.path.endsWith(extension));
  if (/<\/(script|style)|<!--|\)bundle"/i.test(text)) throw new Error(`the ${name} would end its element or literal`);
  return `std::string_view runmeter::page_${name}() { return R"bundle(${text})bundle"; }\n`;
}

await writeFile(
  process.argv[2],
  `#include "page/bundle.h"\n${asFunction("script", ".js")}${asFunction("style", ".css")}`,
);
