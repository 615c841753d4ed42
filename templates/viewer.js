// The viewer: panes that each zoom and pan one original, with the evidence in layers over it.
const viewer = document.querySelector("#viewer");
const bar = viewer.querySelector("form");
const toggles = document.querySelector("#toggles");
const PAN = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const panes = all(".pane").map((figure) => {
  const [list, canvas, reduced] = ["select", ".canvas", ".reduced"].map((each) => figure.querySelector(each));
  const [plain, heat, outlines] = all("img", figure);
  const view = Panzoom(canvas.firstChild, { minScale: 1, maxScale: 40, panOnlyWhenZoomed: true, cursor: "grab" });
  const beside = (name) => list.value.replace(/original$/, name);

  function show(address = list.value) {
    list.value = address;
    // An old picture must not stay on show under the next one's label.
    all("img", figure).forEach((each) => each.removeAttribute("src"));
    [plain.src, heat.src, outlines.src] = [address, beside("layers/heatmap"), beside("layers/outlines")];
    reduced.hidden = true;
    view.reset({ animate: false });
  }

  plain.addEventListener("error", () => {
    if (reduced.hidden) [reduced.hidden, plain.src] = [false, beside("preview")];
  });
  list.addEventListener("change", () => show());
  canvas.addEventListener("wheel", view.zoomWithWheel);
  canvas.addEventListener("pointerdown", () => canvas.focus(), true);
  canvas.addEventListener("keydown", (event) => {
    const step = 80 / view.getScale();
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in PAN) view.pan(...PAN[event.key].map((each) => each * step), { relative: true });
    else if ("+=".includes(event.key)) view.zoomIn({ animate: false });
    else if (event.key === "-") view.zoomOut({ animate: false });
    else if (event.key === "z") show(list.options[(list.selectedIndex + 1) % list.length].value);
    else return;
    event.preventDefault();
  });
  return { figure, list, canvas, view, show, ...figure.dataset };
});

// Each pane starts at its own eye, or else at a photograph that no other pane has.
function fill(when, chosen) {
  const row = panes.filter((pane) => pane.when === when);
  const options = [...row[0].list.options].filter((each) => each.dataset.when === when);
  const left = [...options.filter((each) => each.index === chosen), ...options.filter((each) => each.index !== chosen)];
  const take = (eye) => left.splice(left.findIndex((each) => each.dataset.eye === eye) >>> 0, 1)[0];
  const own = row.map((pane) => take(pane.eye));
  row.forEach((pane, at) => {
    const option = own[at] ?? take("None");
    pane.figure.hidden = !option;
    if (option) pane.show(option.value);
  });
  return row.find((pane) => !pane.figure.hidden && pane.list.selectedIndex === chosen);
}

all("a.zoom").forEach((link, number) =>
  link.addEventListener("click", (event) => {
    event.preventDefault();
    bar.append(toggles);
    viewer.showModal();
    let pane = fill("now", number);
    if (!pane) (pane = panes[0]).show(link.getAttribute("href"));
    pane.canvas.focus();
  }),
);
document.querySelector("#previous")?.addEventListener("change", (event) => event.target.checked && fill("before"));
viewer.addEventListener("close", () => document.querySelector("#toggles-here").append(toggles));
viewer.addEventListener("keydown", (event) => panes.find((pane) => pane.eye[0] === event.key)?.canvas.focus());
bar.addEventListener("input", ({ target }) => {
  if (target.type === "range") viewer.style.setProperty(`--${target.name}`, target.value);
});
bar.addEventListener("reset", () => {
  viewer.style.cssText = "";
  panes.forEach((pane) => pane.view.reset({ animate: false }));
});
