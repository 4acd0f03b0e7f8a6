// Controls for the fields of a request, chosen by their schema. An editor is `{node, read(pointer)}`.
// Reading gives the value, or undefined when empty, and marks the node with its JSON pointer for errors.

import { element, words } from "./dom.js";

export class Editors {
  constructor(schemas, families) {
    this.schemas = schemas;
    this.families = families;
  }

  /** The forms that a value may take, with references followed and `null` left out. */
  forms(schema) {
    if (schema.$ref) return this.forms(this.schemas[schema.$ref.split("/").pop()]);
    const choices = schema.anyOf ?? schema.oneOf;
    return choices ? choices.flatMap((one) => this.forms(one)) : schema.type === "null" ? [] : [schema];
  }

  make(schema, value, label) {
    const forms = this.forms(schema);
    const [first] = forms;
    if (forms.some((one) => one.title === "DistributionSpec") && this.isPlainDistribution(value)) {
      return this.distribution(value ?? { family: "normal", parameters: { mean: 0, sd: 1 } }, label);
    }
    if (forms.length > 1) return freeText(value, label, forms.some((one) => one.type === "string"));
    if (first.enum) return choice(first.enum, value, label, schema.default);
    if (first.type === "boolean") return choice([true, false], value, label, schema.default);
    if (first.type === "string") return text(value, label, schema.default, (typed) => typed);
    if (["number", "integer"].includes(first.type)) return text(value, label, schema.default, numberIfItIs);
    if (typeof first.additionalProperties === "object") return this.named(first.additionalProperties, value, label);
    if (first.properties && this.holdsOnlyNumbers(first)) return numbers(Object.keys(first.properties), value);
    return freeText(value, label, false);
  }

  holdsOnlyNumbers(schema) {
    const forms = Object.values(schema.properties).flatMap((one) => this.forms(one));
    return forms.length > 0 && forms.every((form) => form.type === "number");
  }

  isPlainDistribution(value) {
    return value === undefined || (value.parameters && Object.keys(value).length === 2);
  }

  distribution(value, label) {
    const node = element("div");
    const family = choice(Object.keys(this.families), value.family, `${label}: family`);
    let parameters = numbers(this.families[value.family].names, value.parameters);
    family.node.onchange = () => {
      const { names, example } = this.families[family.read()];
      parameters = numbers(names, example);
      node.lastChild.replaceWith(parameters.node);
    };
    node.append(family.node, parameters.node);
    return editor(node, (at) => ({ family: family.read(`${at}/family`), parameters: parameters.read(`${at}/parameters`) }));
  }

  /** An object whose keys the user chooses, such as a simulation's inputs. */
  named(schema, value = {}, label) {
    const entries = new Set();
    const add = element("button", { type: "button", ariaLabel: `Add to ${label}` }, "Add");
    const node = element("div", {}, add);
    const append = (key, item) => {
      const name = element("input", { value: key, ariaLabel: `Name in ${label}`, spellcheck: false });
      const entry = { name, editor: this.make(schema, item, key || label) };
      const remove = element("button", { type: "button", ariaLabel: `Remove ${key}` }, "×");
      const row = element("div", { className: "entry" }, name, entry.editor.node, remove);
      remove.onclick = () => (entries.delete(entry), row.remove(), add.focus());
      entries.add(entry);
      add.before(row);
      return name;
    };
    Object.entries(value).forEach(([key, item]) => append(key, item));
    add.onclick = () => append("").focus();
    return editor(node, (at) => collect([...entries].map((one) => [one.name.value.trim(), one.editor]), at, {}));
  }
}

/** The values of named editors as one object. `empty` stands for an editor with nothing in it. */
export function collect(editors, pointer, empty) {
  const place = (name) => `${pointer}/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`;
  const pairs = editors.filter(([name]) => name).map(([name, one]) => [name, one.read(place(name)) ?? empty]);
  const given = pairs.filter(([, value]) => value !== undefined);
  return given.length ? Object.fromEntries(given) : undefined;
}

function editor(node, read) {
  return { node, read: (pointer = "") => ((node.dataset.pointer = pointer), read(pointer)) };
}

function text(value, label, usual, parse) {
  const input = element("input", { value: value ?? "", placeholder: usual ?? "", ariaLabel: label, spellcheck: false });
  return editor(element("div", {}, input), () => (input.value.trim() ? parse(input.value.trim()) : undefined));
}

function choice(values, value, label, usual) {
  const options = values.map((one) => new Option(words(one), one));
  if (value === undefined) options.unshift(new Option(usual == null ? "" : `${words(usual)} (default)`, ""));
  const select = element("select", { ariaLabel: label }, ...options);
  select.value = value ?? "";
  return editor(element("div", {}, select), () => values.find((one) => String(one) === select.value));
}

function numbers(names, value = {}) {
  const editors = names.map((name) => [name, text(value[name], name, "", numberIfItIs)]);
  const labelled = editors.map(([name, one]) => element("label", {}, name, one.node));
  return editor(element("div", { className: "inline" }, ...labelled), (at) => collect(editors, at));
}

/** JSON, in which a list may do without its brackets. Anything else is sent as typed, for the service to judge. */
function freeText(value, label, mayBeText) {
  const written = value === undefined ? "" : typeof value === "string" ? value : JSON.stringify(value);
  const shown = written.replace(/([,:])(?=["{[\d-])/g, mayBeText ? "$1" : "$1 ");
  const rows = Math.min(8, Math.ceil(shown.length / 34) || 1);
  const area = element("textarea", { value: shown, rows, ariaLabel: label, spellcheck: false });
  return editor(element("div", {}, area), () => {
    const typed = area.value.trim();
    for (const attempt of mayBeText ? [typed] : [typed, `[${typed}]`]) {
      try {
        return typed ? JSON.parse(attempt) : undefined;
      } catch {}
    }
    return typed;
  });
}

function numberIfItIs(typed) {
  return Number.isFinite(Number(typed)) ? Number(typed) : typed;
}

/** A table as pasted text or as a file. Either is uploaded, and read by the service. */
export function tableEditor(value = "") {
  const area = element("textarea", { rows: 5, ariaLabel: "data", spellcheck: false, wrap: "off" });
  const picker = element("input", { type: "file", ariaLabel: "Data file", accept: ".csv,.tsv,.txt,.xlsx,.parquet,.arrow,.feather" });
  let file = null;
  const use = (table) => {
    file = table instanceof File ? table : null;
    area.value = file ? "" : table;
    area.placeholder = file ? `${file.name} will be sent. Type here to use text instead.` : "Paste a table, or drop a file.";
  };
  use(value);
  picker.onchange = () => use(picker.files[0] ?? "");
  area.oninput = () => ((file = null), (picker.value = ""));
  return { ...editor(element("div", {}, area, picker), () => file ?? (area.value.trim() ? area.value : undefined)), use };
}
