// The view of the program as a whole.

import { byKey, data, keyOf, UNKNOWN } from "./data.js";
import { h } from "./dom.js";
import { arrowKeys } from "./keys.js";
import { chip, count, figure, functionList, notice, paged, place, prose, section } from "./parts.js";
import { linkTo } from "./route.js";

const REASONS_AT_FIRST = 6;

export function overview() {
  const { audit, findings } = data;
  const trusts = audit.trusts ?? [];
  const broadest = audit.broadest.flatMap((named) => byKey.get(keyOf(named)) ?? []);
  const verdict =
    findings &&
    h(
      "a",
      { class: `verdict ${findings.tone}`, href: linkTo({ view: "findings" }) },
      h("b", "", `Rules: ${findings.word.toLowerCase()}.`),
      prose(` ${findings.summary.replace(/^./, (first) => first.toUpperCase())}.`),
    );
  return [
    h("h1", "", "Overview"),
    h("p", "subtitle", buildLine()),
    notice("This page is incomplete", data.notes),
    tiles(),
    verdict,
    effectBars(),
    broadest.length > 0 && h("section", "", h("h2", "", "Broadest reach"), functionList(broadest)),
    section("Calls that could not be resolved", audit.reasons.length, () =>
      paged(audit.reasons, reasonRow, { size: REASONS_AT_FIRST }),
    ),
    section("Annotations that replace an Unknown", trusts.length, () =>
      paged(trusts, ({ because, loc, effects }) =>
        h("li", "", h("span", "stack", because, place(loc)), h("span", "", effects.join(" ") || "pure")),
      ),
    ),
    h("footer", "", footerLines()),
  ];
}

function buildLine() {
  const { build } = data.audit;
  if (!build) return data.fromReports ? "From stored reports" : "From a call graph";
  const features = build.features?.length ? `features ${build.features.join(", ")}` : "no features";
  return [build.target, `${build.profile} profile`, features, `rustc ${build.rustc}`].join(" · ");
}

function tiles() {
  const { analyzed, pure, effectful, unknown } = data.audit;
  /** @type {(value: number, label: string, isShare?: boolean) => HTMLElement} */
  const tile = (value, label, isShare = true) => {
    const share = isShare && analyzed > 0 && h("small", "", `${((100 * value) / analyzed).toFixed(1)}%`);
    return h("div", "tile", h("b", "", figure(value)), share, h("span", "", label));
  };
  const all = tile(analyzed, "functions", false);
  return h("div", "tiles", all, tile(pure, "pure"), tile(effectful, "with effects"), tile(unknown, "with Unknown"));
}

function effectBars() {
  const sources = data.functions.filter((fn) => fn.direct.includes(UNKNOWN)).length;
  const unknown = { effect: UNKNOWN, functions: data.audit.unknown, direct: sources };
  const rows = [...data.audit.effects, unknown].filter((row) => row.functions > 0);
  const most = Math.max(...rows.map((row) => row.functions));
  const bars = rows.map(({ effect, functions, direct }) =>
    h(
      "a",
      { href: linkTo({ effect }), "data-effect": effect, "data-stop": "" },
      h("span", "", chip(effect)),
      h("span", { class: "bar", style: `--all: ${functions / most}; --direct: ${direct / most}` }),
      h("b", "", figure(functions)),
      h("span", "faint", `${figure(direct)} direct`),
    ),
  );
  return bars.length > 0 && h("section", "", h("h2", "", "Functions by effect"), arrowKeys(h("div", "bars", bars)));
}

/** @param {{why: string, sources: number}} reason */
function reasonRow({ why, sources }) {
  const link = h("a", { class: "name", href: linkTo({ q: why }), "data-stop": "" }, why);
  return h("li", "", link, h("span", "faint", `in ${count(sources, "function")}`));
}

function footerLines() {
  const { excluded, uncovered = [] } = data.audit;
  const classes = Object.entries(excluded).map(([name, files]) => `${name} (${count(files, "file")})`);
  const lines = [
    classes.length > 0 && `Not analysed: ${classes.join(", ")}.`,
    uncovered.length > 0 && `Not seen into: ${uncovered.map(({ name }) => name).join(", ")}.`,
    "A filled label is an effect that a function performs itself, and an outlined one comes through other functions.",
    "A dotted label with ↗ is an effect that a function never runs: it only hands over code that has it.",
    "A dashed arrow is no plain call: it is a hand-over, is indirect, drops, unwinds, or passes through a dependency.",
    "Keys: / searches, m goes to the map, arrows move, Enter opens, Escape closes.",
    `Written by candor ${data.version}.`,
  ];
  return lines.map((line) => line && h("p", "", line));
}
