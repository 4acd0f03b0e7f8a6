// The form for one route: its fields, and errors placed beside them.

import { byId, element, words } from "./dom.js";
import { collect, tableEditor } from "./editors.js";

export class Form {
  constructor(editors, operation, values) {
    const [schema] = editors.forms(operation.requestBody.content["application/json"].schema);
    const isMain = (name) => name in values || schema.required?.includes(name);
    const names = [...new Set([...Object.keys(values), ...Object.keys(schema.properties)])];
    this.editors = names.map((name) => [
      name,
      name === "data" ? (this.table = tableEditor(values.data)) : editors.make(schema.properties[name], values[name], name),
    ]);
    const field = ([name, editor]) => {
      const about = name === "data" ? "A table with a header: pasted, or a file." : schema.properties[name].description;
      const help = element("p", { className: "quiet" }, about.replaceAll("`", ""));
      return element("fieldset", { className: "field", name }, element("legend", {}, words(name)), help, editor.node);
    };
    byId("fields").replaceChildren(...this.editors.filter(([name]) => isMain(name)).map(field));
    byId("options").replaceChildren(...this.editors.filter(([name]) => !isMain(name)).map(field));
    this.clearErrors();
  }

  read() {
    return collect(this.editors, "#") ?? {};
  }

  clearErrors() {
    byId("problem").textContent = "";
    document.querySelectorAll(".field .error").forEach((error) => error.remove());
    document.querySelectorAll("[aria-invalid]").forEach((control) => (control.ariaInvalid = null));
  }

  showProblem(problem) {
    const errors = problem.errors ?? [{ pointer: "#", detail: problem.detail }];
    const controls = errors.map(({ pointer, detail }, index) => {
      const node = nearestTo(pointer);
      if (!node) return void byId("problem").append(`${detail} `);
      const control = node.querySelector("input, select, textarea, button");
      const message = element("p", { className: "error", id: `error-${index}`, role: "alert" }, detail);
      (node.closest(".inline") ?? node).append(message);
      control.ariaInvalid = "true";
      control.setAttribute("aria-describedby", message.id);
      byId("more").open ||= byId("more").contains(node);
      return control;
    });
    controls.find(Boolean)?.focus();
  }
}

function nearestTo(pointer) {
  const holders = [...document.querySelectorAll("[data-pointer]")].filter((node) =>
    `${pointer}/`.startsWith(`${node.dataset.pointer}/`),
  );
  return holders.sort((a, b) => b.dataset.pointer.length - a.dataset.pointer.length)[0];
}
