// The result's pictures, and the buttons that choose among them.

import { byId, element, words } from "./dom.js";

let shown;
let library;

/** The library is large, so it is fetched when the first picture is drawn. */
function loadLibrary() {
  library ??= new Promise((onload, onerror) => {
    document.head.append(element("script", { src: "assets/vega.js", onload, onerror }));
  });
  return library;
}

export async function showPictures(pictures) {
  const wanted = byId("plots").querySelector("[aria-pressed=true]")?.value;
  const buttons = pictures.map(({ plot, spec }) => {
    const button = element("button", { type: "button", value: plot }, words(plot));
    button.onclick = async () => {
      buttons.forEach((other) => (other.ariaPressed = String(other === button)));
      await loadLibrary();
      shown?.finalize();
      // `ast` interprets the specification's expressions instead of compiling them to JavaScript.
      shown = await vegaEmbed(byId("chart"), spec, { actions: false, ast: true, renderer: "svg" });
    };
    return button;
  });
  byId("plots").replaceChildren(...buttons);
  byId("plots").hidden = buttons.length < 2;
  byId("chart").hidden = !buttons.length;
  await (buttons.find((button) => button.value === wanted) ?? buttons[0])?.onclick();
}

export async function pictureAs(format) {
  if (format === "svg") return new Blob([await shown.view.toSVG()], { type: "image/svg+xml" });
  const canvas = await shown.view.toCanvas(2);
  return new Promise((resolve) => canvas.toBlob(resolve));
}
