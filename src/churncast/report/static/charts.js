// Draws the Vega-Lite specs that the page holds as JSON.

const readJson = (id) => JSON.parse(document.getElementById(id).textContent);
const config = { ...readJson("theme"), legend: { disable: true }, background: "transparent" };

// Draws a spec across an element's width, in place of any earlier chart there.
async function draw(element, spec) {
  const turn = (element.turn = (element.turn ?? 0) + 1);
  await element.drawing;
  if (turn !== element.turn) return;
  element.view?.finalize();
  const fitted = { ...spec, width: "container", autosize: { type: "fit", contains: "padding" }, padding: 3 };
  element.drawing = vegaEmbed(element, fitted, { config, renderer: "svg", actions: false });
  element.view = await element.drawing;
}

// Top to bottom, letting the browser paint in between, so that the first screen shows at once.
async function drawFigures() {
  for (const script of document.querySelectorAll("figure > script")) {
    await draw(script.parentElement.querySelector(".chart"), JSON.parse(script.textContent));
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.ready = "";
}
