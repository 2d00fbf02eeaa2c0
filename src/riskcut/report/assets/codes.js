// Special codes and levels, between how they are typed or shown and how the settings spell them.

import { quoted } from "./settings.js";

const TOML_STRING = String.raw`"(?:[^"\\]|\\.)*"`;

/** A label quotes a level that could pass for another bin. As text, a level matches any type. */
export const levelOf = (label) =>
  label.startsWith('"') ? label.slice(1, -1).replaceAll('""', '"') : label;

/** The TOML of each special bin. Commas part them, brackets join codes, and a bare word is text. */
export function codesIn(typed) {
  const entry = new RegExp(String.raw`\s*(\{[^}]*\}|\[[^\]]*\]|${TOML_STRING}|[^,]+)`, "g");
  return (typed.match(entry) ?? [])
    .map((code) => code.trim())
    .filter(Boolean)
    .map((code) => (/^["[{]|^-?(0|[1-9]\d*)(\.\d+)?$/.test(code) ? code : quoted(code)));
}

export function isAmong(codes, label) {
  const values = codes.join().match(new RegExp(String.raw`${TOML_STRING}|[^\s,=[\]{}]+`, "g"));
  return [label, quoted(levelOf(label))].some((spelling) => values?.includes(spelling));
}
