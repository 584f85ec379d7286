// Stands in for the kernel: answers the lab's panels and timeline from the frames in the page.

const ZOOMS = [1, 1.25, 1.5, 1.75, 2];
const find = (id) => document.getElementById(id);

function unpack(id) {
  const text = atob(find(id).textContent);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

async function load(source) {
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  return (await import(url)).default;
}

// As much of a widget's model as a view uses.
function makeModel(state, send) {
  const listeners = {};
  const emit = (event, ...values) => listeners[event]?.forEach((listener) => listener(...values));
  return {
    send,
    emit,
    get: (name) => state[name],
    on: (event, listener) => (listeners[event] ??= []).push(listener),
    set(name, value) {
      state[name] = value;
      emit(`change:${name}`);
    },
  };
}

const [setup, { last, frames, parts }] = await Promise.all([unpack("setup").json(), unpack("reel").json()]);
const [panelView, timelineView] = await Promise.all([load(setup.panel), load(setup.timeline)]);
let [position, timer, serial] = [0, null, 0];

function figureOf(view) {
  const { generation, views } = frames[position];
  const [layout, ...traces] = views[view].map((place) => parts[place]);
  const data = traces.map(({ shared, ...trace }) => {
    for (const [field, place] of Object.entries(shared)) trace[field] = parts[place];
    return trace;
  });
  const meta = { ...layout.meta, generation, serial: ++serial };
  return JSON.stringify({ data, layout: { ...layout, meta } });
}

function nearest(generation) {
  const distances = frames.map((frame) => Math.abs(frame.generation - generation));
  return distances.indexOf(Math.min(...distances));
}

const panels = setup.panels.map((panel) => {
  const state = { ...panel, view: panel.views[0], action: "", colours: setup.colours };
  const model = makeModel(state, async (message) => {
    if (message.type === "library") {
      model.emit("msg:custom", message, [await unpack("library").arrayBuffer()]);
    } else if (message.type === "view") {
      model.set("view", message.view);
      model.set("figure", figureOf(message.view));
    } else if (message.type === "click" && panel.views.includes("Log")) {
      seek(nearest(message.point));
    }
  });
  const el = document.querySelector(".gesr-board").appendChild(document.createElement("div"));
  panelView.render({ model, el });
  return model;
});

// The slider counts frames, which in a long run are fewer than the generations.
const timeline = makeModel({ place: { position: 0, last: 0, words: ["", "", ""] } }, (message) =>
  seek(message.generation),
);
timelineView.render({ model: timeline, el: find("timeline") });

function statusText({ changes }) {
  const kept = frames.length <= last ? ` It keeps ${frames.length} of the ${last + 1} generations.` : "";
  if (changes) return `Changed from this generation on: ${changes}.`;
  if (!last) return "A recording of generation 0, which is the whole run.";
  return `A recording: press Play, or drag the timeline.${kept}`;
}

function show() {
  const frame = frames[position];
  const words = ["Generation ", String(frame.generation), ` of ${last}`];
  timeline.set("place", { position, last: frames.length - 1, words });
  // The exporter has escaped every name in it.
  find("formula").innerHTML = parts[frame.formula];
  find("formula").classList.toggle("is-long", find("formula").textContent.length > 110);
  document.querySelectorAll(".gesr-scores b").forEach((score, index) => {
    score.textContent = frame.scores[index];
  });
  find("status").textContent = statusText(frame);
  for (const model of panels) model.set("figure", figureOf(model.get("view")));
}

function pause() {
  clearTimeout(timer);
  timer = null;
  find("play").textContent = "Play";
}

function seek(place) {
  pause();
  position = Math.max(0, Math.min(place, frames.length - 1));
  show();
}

function keepPlaying() {
  if (position === frames.length - 1) return pause();
  find("play").textContent = "Pause";
  timer = setTimeout(() => {
    position += 1;
    show();
    keepPlaying();
  }, 1000 / find("speed").value);
}

function playOrPause() {
  if (timer) return pause();
  if (position === frames.length - 1) seek(0);
  keepPlaying();
}

function setTheme(dark) {
  document.body.dataset.theme = dark ? "dark" : "light";
  find("theme").textContent = dark ? "Light" : "Dark";
}

function changeZoom(by) {
  const { style, classList } = document.querySelector(".gesr-lab");
  const zoom = ZOOMS[ZOOMS.indexOf(Number(style.getPropertyValue("--zoom") || 1)) + by];
  if (!zoom) return;
  style.setProperty("--zoom", zoom);
  classList.toggle("is-zoomed", zoom > 1);
}

find("play").onclick = playOrPause;
find("back").onclick = () => seek(position - 1);
find("step").onclick = () => seek(position + 1);
find("theme").onclick = () => setTheme(document.body.dataset.theme !== "dark");
find("smaller").onclick = () => changeZoom(-1);
find("larger").onclick = () => changeZoom(1);
document.onkeydown = (event) => {
  const action = { " ": "play", ArrowLeft: "back", ArrowRight: "step" }[event.key];
  const isTaken = event.target.matches(action === "play" ? "button, select, summary" : "input, select");
  if (!action || isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  find(action).click();
};
for (const id of ["play", "back", "step"]) find(id).disabled = !last;
setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
show();
