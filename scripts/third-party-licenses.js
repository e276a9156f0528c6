// Prints the licences of the crates in this platform's xmd binary, which ask to go wherever it goes.
"use strict";

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const zlib = require("node:zlib");

/**
 * @typedef {object} Crate
 * @property {string} name
 * @property {string} version
 * @property {string} license
 * @property {string[]} authors
 * @property {string | null} repository
 * @property {string | null} source
 * @property {string} manifest_path
 */

/** How the text of a licence starts and ends, in a copy that names no owner. */
const PLAIN_TEXTS = new Map([
  ["MIT", /^Permission is hereby granted, free of charge[^]*IN THE SOFTWARE\.$/],
  ["Apache-2.0", /^Apache License\s+Version 2\.0[^]*END OF TERMS AND CONDITIONS$/],
]);

/** @type {(command: string) => string} */
const cargo = (command) => execFileSync("cargo", command.split(" "), { encoding: "utf8", maxBuffer: Infinity });

/**
 * Looks in subfolders too, where a crate keeps the licence of the C that it bundles.
 * @type {(crate: Crate) => string[]}
 */
function licenseTexts(crate) {
  const folder = path.dirname(crate.manifest_path);
  return fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => /^(licen[cs]e|unlicense|copying|copyright|notice)(?!.*\.rs$)/i.test(path.basename(file)))
    .map((file) => path.join(folder, file))
    .filter((file) => fs.statSync(file).isFile())
    .sort()
    .map((file) => fs.readFileSync(file, "utf8").trim());
}

/**
 * two-face keeps the licences of its grammars in a compressed bincode list: a count, then a kind, a text and a path each.
 * @type {(crate: Crate) => { text: string, source: string }[]}
 */
function grammarLicenses(crate) {
  if (crate.name !== "two-face") return [];
  const file = path.join(path.dirname(crate.manifest_path), "generated/acknowledgements_full.bin");
  const list = zlib.inflateSync(fs.readFileSync(file));
  let offset = 8;
  const nextString = () => {
    const start = offset + 8;
    offset = start + Number(list.readBigUInt64LE(offset));
    return list.toString("utf8", start, offset).trim();
  };
  return Array.from({ length: Number(list.readBigUInt64LE(0)) }, () => {
    offset += 4;
    return { text: nextString(), source: nextString() };
  });
}

/**
 * For a crate that comes with no licence file: the text of the licence that it names, out of the others' `texts`.
 * @type {(crate: Crate, texts: string[]) => string}
 */
function plainLicense(crate, texts) {
  for (const name of crate.license.split(" OR ")) {
    const text = texts.find((text) => PLAIN_TEXTS.get(name)?.test(text));
    if (text) return text;
  }
  throw new Error(`${crate.name} has no licence file. Add its licence, ${crate.license}, to PLAIN_TEXTS`);
}

const tree = cargo("tree --locked --package xmd --edges normal,no-proc-macro --prefix none");
const linked = new Set(tree.split("\n").map((line) => line.split(" ", 2).join(" ")));
/** @type {Crate[]} */
const crates = JSON.parse(cargo("metadata --locked --format-version 1 --filter-platform host-tuple")).packages;

/** @type {Map<string, Set<string>>} */
const cratesByText = new Map();
/** @type {(text: string, title: string) => unknown} */
const note = (text, title) => cratesByText.set(text, (cratesByText.get(text) ?? new Set()).add(title));
/** @type {Crate[]} */
const withoutText = [];
console.log("The xmd binary holds these crates. The texts of their licences follow the list.\n");
for (const crate of crates) {
  const title = `${crate.name} v${crate.version}`;
  if (!crate.source || !linked.has(title)) continue;
  console.log(`${title}: ${crate.license}`);
  const texts = licenseTexts(crate);
  if (texts.length === 0) withoutText.push(crate);
  for (const text of texts) note(text, title);
  for (const { text, source } of grammarLicenses(crate)) note(text, `${title} (${source})`);
}
for (const crate of withoutText) {
  const owners = crate.authors.join(", ") || `the authors of ${crate.repository ?? crate.name}`;
  note(`Copyright (c) ${owners}\n\n${plainLicense(crate, [...cratesByText.keys()])}`, `${crate.name} v${crate.version}`);
}
for (const [text, titles] of cratesByText) console.log(`\n${"=".repeat(80)}\n${[...titles].join(", ")}\n\n${text}`);
