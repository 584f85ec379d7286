// Draws the figure in the model's `figure` trait, and tells the kernel when it has.
// `sketch` and `decode` come from sketch.js, and `drawingSheet` from drawing.js.

// Redrawing under a moving pointer loses clicks, so a panel holds still for this long after it.
const HOLD_MS = 1000;
// A sketch that has stood for this long is replaced by plotly's own drawing.
const SETTLE_MS = 700;
const CONFIG = { displayModeBar: false, typesetMath: false, doubleClick: false, showTips: false };

// plotly.js comes from the kernel's plotly package, once a page. One waiting panel asks for it.
const library = (globalThis.gesrLabPlotly ??= { Plotly: null, asker: null, waiting: new Map() });

function askForLibrary() {
  library.asker = library.waiting.keys().next().value ?? null;
  library.asker?.send({ type: "library" });
}

async function installLibrary(buffer) {
  // Its own `module` and `window.Plotly` stay private, so other plotly outputs are not disturbed.
  const parts = ["const module = { exports: {} };\n", buffer, "\nexport default module.exports;"];
  const url = URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));
  const previous = window.Plotly;
  const loaded = (await import(url)).default;
  library.Plotly = loaded.react ? loaded : window.Plotly;
  window.Plotly = previous;
  URL.revokeObjectURL(url);
  for (const resume of library.waiting.values()) resume();
  library.waiting.clear();
}

// An HTML legend wraps, and costs a fraction of plotly's own.
function drawLegend(legend, entries, scale) {
  legend.replaceChildren();
  if (scale) {
    const item = add(legend, "span", "gesr-key", `${scale.label} 0`);
    add(item, "i", "gesr-scale").style.background = `linear-gradient(90deg, ${scale.colours})`;
    item.append(scale.top);
  }
  for (const { name, shape, colour, hint } of entries) {
    const item = add(legend, "span", "gesr-key");
    if (hint) item.dataset.hint = hint;
    add(item, "i", `gesr-swatch is-${shape}`).style.color = colour;
    item.append(decode(name));
  }
}

function legendEntry({ name, mode, line, marker, meta }) {
  if (mode.includes("lines")) return { name, shape: line.dash ?? "solid", colour: line.color };
  const shape = Array.isArray(marker.symbol) ? "circle-open" : (marker.symbol ?? "circle");
  return { name, shape, colour: marker.color, hint: meta };
}

function readTheme(element) {
  const { color, backgroundColor } = getComputedStyle(element);
  return { color, backgroundColor };
}

function render({ model, el }) {
  el.classList.add("gesr-panel");
  const header = add(el, "div", "gesr-panel-header");
  const title = add(header, "span", "gesr-panel-title");
  const help = add(header, "button", "gesr-help", "?");
  const helpText = add(header, "div", "gesr-help-text");
  const tabs = add(header, "span", "gesr-tabs");
  const enlarge = add(header, "button", "gesr-enlarge", "⤢");
  enlarge.title = enlarge.ariaLabel = "Enlarge or shrink this panel";
  const body = add(el, "div", "gesr-panel-body");
  const legend = add(body, "div", "gesr-legend");
  const stage = add(body, "div", "gesr-stage");
  const plot = add(stage, "div", "gesr-plot");
  const introduction = add(stage, "p", "gesr-introduction", model.get("help"));
  const canvas = add(stage, "canvas", "gesr-sketch");
  const markup = add(stage, "div", "gesr-markup");
  const sheet = add(stage, "canvas", "gesr-sheet");
  const action = add(body, "button", "gesr-action");
  const tip = add(el, "div", "gesr-tip");
  const note = add(el, "div", "gesr-note");
  const caption = note.appendChild(new Text());

  let meta = null;
  // Reading a size or a colour makes the browser restyle the whole notebook, so both are kept.
  let size = [0, 0];
  let theme = null;
  let onScreen, legendKey, axesKey, unsettled, hovered, holdTimer, settleTimer, frame;
  let [dirty, visible, inside, moving, answered] = [true, true, false, false, -1];

  function answer(serial) {
    if (serial !== answered) model.send({ type: "drawn", serial: (answered = serial) });
  }

  function themed(text) {
    const { color, backgroundColor } = (theme ??= readTheme(el));
    const { ink, paper } = model.get("colours");
    return text.replaceAll(`"${ink}"`, `"${color}"`).replaceAll(`"${paper}"`, `"${backgroundColor}"`);
  }

  function draw() {
    frame = null;
    if (!dirty || !library.Plotly || !model.get("figure")) return;
    const { data, layout } = JSON.parse(themed(model.get("figure")));
    // Plotly reports a hover late, sometimes after the pointer has left.
    const held = !layout.meta.drawing && (moving || (inside && hovered !== undefined));
    el.classList.toggle("is-held", held);
    if (held || !visible || !size[0]) return answer(layout.meta.serial);
    dirty = false;

    const before = meta;
    meta = layout.meta;
    el.classList.toggle("is-markup", Boolean(meta.markup));
    el.classList.toggle("is-drawing", Boolean(meta.drawing));
    meta.markup ? drawMarkup(before) : drawPlot(data, layout, before);
    introduction.remove();
    if (caption.data !== meta.note) caption.data = note.title = meta.note;
    el.dataset.generation = meta.generation ?? "";
    answer(meta.serial);
  }

  // The kernel has escaped every name in it.
  function drawMarkup(before) {
    stage.classList.remove("is-scrolling");
    markup.style.setProperty("--method", meta.colour);
    if (meta.markup !== before?.markup) markup.innerHTML = meta.markup;
  }

  function drawPlot(data, layout, before) {
    const first = axesKey === undefined;
    const scrolled = JSON.stringify(before?.scroll);
    body.dataset.legend = meta.legend ?? "top";
    stage.classList.toggle("is-scrolling", Boolean(meta.scroll));
    const entries = data.filter((trace) => trace.showlegend).map(legendEntry);
    const key = JSON.stringify([entries, meta.scale]);
    if (key !== legendKey) drawLegend(legend, entries, meta.scale);
    legendKey = key;

    const [width, height] = meta.scroll?.size ?? size;
    Object.assign(layout, { width, height, showlegend: false, meta: undefined });
    const axes = JSON.stringify(layout);
    unsettled = { data, layout };
    onScreen = { layout, points: data[0] };
    if (first || (inside && !meta.drawing)) {
      settle();
    } else {
      if (axes !== axesKey) library.Plotly.react(plot, [], JSON.parse(axes), CONFIG);
      sketch(canvas, data, layout);
      el.classList.add("is-sketched");
      clearTimeout(settleTimer);
      settleTimer = setTimeout(settle, SETTLE_MS);
    }
    axesKey = axes;
    if (meta.scroll && scrolled !== JSON.stringify(meta.scroll)) {
      const [x, y] = meta.scroll.to;
      stage.scrollTo(x - stage.clientWidth / 2, y - stage.clientHeight / 2);
    }
    if (first) listen();
  }

  function settle() {
    if (!unsettled) return;
    library.Plotly.react(plot, unsettled.data, unsettled.layout, CONFIG);
    unsettled = null;
    el.classList.remove("is-sketched");
  }

  function schedule() {
    frame ??= requestAnimationFrame(draw);
  }

  function redraw() {
    dirty = true;
    schedule();
  }

  function release() {
    moving = false;
    hovered = undefined;
    tip.classList.remove("is-shown");
    schedule();
  }

  function listen() {
    plot.on("plotly_hover", ({ points: [point], event }) => {
      hovered = point.customdata;
      el.classList.toggle("is-pointing", hovered !== undefined);
      if (hovered === undefined || point.data.hoverinfo !== "none") return;
      const box = el.getBoundingClientRect();
      tip.classList.toggle("is-high", event.clientY > box.top + box.height / 2);
      model.send({ type: "hover", point: hovered, meta });
    });
    plot.on("plotly_unhover", () => {
      hovered = undefined;
      el.classList.remove("is-pointing");
      tip.classList.remove("is-shown");
      schedule();
    });
    plot.on("plotly_click", ({ points: [point] }) => {
      if (point.customdata === undefined) return;
      model.send({ type: "click", point: point.customdata, meta });
      release();
    });
  }

  function showTitle() {
    title.textContent = el.dataset.title = model.get("title");
    help.ariaLabel = `About ${model.get("title")}`;
    helpText.textContent = model.get("help");
  }

  function showTabs() {
    tabs.replaceChildren();
    for (const view of model.get("views")) {
      const tab = add(tabs, "button", "gesr-tab", view);
      tab.ariaPressed = view === model.get("view");
      tab.onclick = () => model.send({ type: "view", view });
    }
  }

  function showAction() {
    action.textContent = model.get("action");
  }

  function receive(message, buffers) {
    if (message.type === "library" && !library.Plotly) installLibrary(buffers[0]);
    if (message.type === "tip" && message.point === hovered && inside && message.text) {
      tip.textContent = message.text;
      tip.classList.add("is-shown");
    }
  }

  stage.addEventListener("pointermove", () => {
    if (meta?.drawing) return;
    settle();
    inside = moving = true;
    clearTimeout(holdTimer);
    holdTimer = setTimeout(() => {
      moving = false;
      schedule();
    }, HOLD_MS);
  });
  // On a press plotly covers the page to follow a drag, which is not the pointer leaving.
  stage.addEventListener("pointerleave", (event) => {
    inside = false;
    event.buttons ? schedule() : release();
  });
  drawingSheet(sheet, () => onScreen, (gesture) => model.send({ type: "gesture", ...gesture }));
  legend.onpointerover = ({ target }) => {
    const hint = target.closest("[data-hint]")?.dataset.hint;
    if (hint) tip.textContent = hint;
    tip.classList.remove("is-high");
    tip.classList.toggle("is-shown", Boolean(hint));
  };
  legend.onpointerleave = () => tip.classList.remove("is-shown");
  enlarge.onclick = () => el.classList.toggle("is-large");
  action.onclick = () => model.send({ type: "action" });

  const resizes = new ResizeObserver(() => {
    size = [stage.offsetWidth, stage.offsetHeight];
    if (!size[0]) return;
    model.send({ type: "size", width: size[0], height: size[1] });
    theme = null;
    redraw();
  });
  const sightings = new IntersectionObserver((entries) => {
    visible = entries.at(-1).isIntersecting;
    schedule();
  }, { rootMargin: "200px" });
  // Front ends name their theme in an attribute of the body.
  const themes = new MutationObserver(() => {
    if (readTheme(el).color === theme?.color) return;
    theme = null;
    redraw();
  });
  themes.observe(document.body, { attributes: true });
  resizes.observe(stage);
  sightings.observe(el);

  model.on("change:figure", redraw);
  model.on("change:title", showTitle);
  model.on("change:views", showTabs);
  model.on("change:view", showTabs);
  model.on("change:action", showAction);
  model.on("msg:custom", receive);
  showTitle();
  showTabs();
  showAction();
  if (!library.Plotly) {
    library.waiting.set(model, redraw);
    if (!library.asker) askForLibrary();
  }

  return () => {
    themes.disconnect();
    resizes.disconnect();
    sightings.disconnect();
    cancelAnimationFrame(frame);
    clearTimeout(holdTimer);
    clearTimeout(settleTimer);
    library.Plotly?.purge(plot);
    library.waiting.delete(model);
    if (library.asker === model && !library.Plotly) askForLibrary();
  };
}

export default { render };
