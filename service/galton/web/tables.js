// Any result as tables: its estimates, its lists of rows, its texts and its single figures.

import { element, words } from "./dom.js";

const NOT_SHOWN = new Set(["model", "warnings", "histogram", "covariance", "nodes", "trace", "path", "draws", "values", "ideal_density"]);
const MOST_ROWS = 60;

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const isSingle = (value) => value === null || typeof value !== "object";
const isEstimate = (value) => isObject(value) && "std_error" in value && isSingle(value.estimate);

/** Five digits, or as many more as it takes to show the first two of the standard error. */
export function figure(value, stdError) {
  if (typeof value !== "number" || Number.isSafeInteger(value)) return String(value ?? "–");
  const needed = stdError > 0 ? Math.ceil(Math.log10(Math.abs(value) / stdError)) + 2 : 0;
  const rounded = Number(value.toPrecision(Math.min(15, Math.max(5, needed))));
  return Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
}

export function* warningsOf(value) {
  yield* value.warnings ?? [];
  for (const part of [value.predictions, ...(value.groups ?? []).map((group) => group.result)]) {
    if (part) yield* warningsOf(part);
  }
}

export function tablesOf(result) {
  const parts = { estimates: [], figures: [], blocks: [] };
  gather(result, [], parts);
  const withTests = parts.estimates.some(([, one]) => one.p_value != null);
  const estimates = parts.estimates.map(([name, one]) => [
    name,
    figure(one.estimate, one.std_error),
    figure(one.std_error),
    one.conf_low == null && one.conf_high == null
      ? "–"
      : `${figure(one.conf_low, one.std_error)} to ${figure(one.conf_high, one.std_error)}`,
    ...(withTests ? [figure(one.p_value)] : []),
  ]);
  const headings = ["", "estimate", "std error", "interval", ...(withTests ? ["p value"] : [])];
  return [table("Estimates", headings, estimates), ...parts.blocks, table("Figures", [], parts.figures)].filter(Boolean);
}

function gather(value, path, parts) {
  const name = path.slice(path[0] === "outputs" ? 1 : 0).map(words).join(" · ");
  if (isEstimate(value)) {
    parts.estimates.push([name, value]);
  } else if (["equation", "rules"].includes(path.at(-1))) {
    parts.blocks.push(element("pre", { tabIndex: 0 }, [value].flat().join("\n")));
  } else if (isSingle(value)) {
    if (value !== null) parts.figures.push([name, figure(value)]);
  } else if (isObject(value)) {
    const shown = Object.entries(value).filter(([key]) => !NOT_SHOWN.has(key) || path.at(-1) === "outputs");
    const columns = shown.filter(([key, one]) => key !== "rules" && Array.isArray(one) && one.length && one.every(isSingle));
    for (const [key, one] of shown) if (!columns.some(([other]) => other === key)) gather(one, [...path, key], parts);
    const rows = Array.from({ length: Math.max(0, ...columns.map(([, one]) => one.length)) }, (_, row) => row);
    const cells = rows.slice(0, MOST_ROWS + 1).map((row) => columns.map(([, one]) => figure(one[row])));
    parts.blocks.push(table(name, columns.map(([key]) => words(key)), cells));
  } else if (value.every((row) => isObject(row) && !isEstimate(row) && !["result", "roots", "coefficients"].some((key) => key in row))) {
    const keys = Object.keys(value[0] ?? {}).filter((key) => isSingle(value[0][key]));
    parts.blocks.push(table(name, keys.map(words), value.map((row) => keys.map((key) => figure(row[key])))));
  } else {
    value.forEach((row, index) => {
      const label = row.term ?? row.name ?? row.level ?? row.distribution?.family;
      const place = row.p === undefined ? [...path, index + 1] : [...path.slice(0, -1), `${figure(100 * row.p)}% quantile`];
      gather(row.result ?? row, label === undefined ? place : [...path.slice(0, -1), label], parts);
    });
  }
}

function table(caption, headings, rows) {
  if (!rows.length) return null;
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const title = rows.length > MOST_ROWS ? `${caption} (the first ${MOST_ROWS} rows)` : caption;
  const head = element("thead", {}, ...(headings.length ? [line("th", headings)] : []));
  const body = element("tbody", {}, ...rows.slice(0, MOST_ROWS).map((row) => line("td", row)));
  return element("div", { className: "scrolls" }, element("table", {}, element("caption", {}, title), head, body));
}
