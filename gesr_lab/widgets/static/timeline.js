// A slider over the generations so far. The kernel cannot move it while the user does.

const QUIET_MS = 400;
const SEND_EVERY_MS = 60;

function render({ model, el }) {
  el.classList.add("gesr-timeline");
  const slider = el.appendChild(document.createElement("input"));
  Object.assign(slider, { type: "range", min: 0, ariaLabel: "Timeline" });
  const label = el.appendChild(document.createElement("span"));
  label.className = "gesr-generation";
  const number = document.createElement("b");
  // Changing a text node is far cheaper for JupyterLab's style sheets than replacing it.
  const [count, budget] = [number.appendChild(new Text()), new Text()];
  const prefix = new Text();
  label.append(prefix, number, budget);

  let pressed = false;
  let quietTimer = null;
  let sendTimer = null;

  function paint() {
    slider.style.setProperty("--filled", `${(100 * slider.value) / (Number(slider.max) || 1)}%`);
  }

  function show() {
    const { position, last, words } = model.get("place");
    [prefix.data, count.data, budget.data] = words;
    if (pressed || quietTimer) return;
    slider.max = Math.max(last, 0);
    slider.value = position;
    slider.disabled = last < 1;
    paint();
  }

  function keepQuiet() {
    clearTimeout(quietTimer);
    quietTimer = setTimeout(() => {
      quietTimer = null;
      show();
    }, QUIET_MS);
  }

  slider.oninput = () => {
    paint();
    keepQuiet();
    sendTimer ??= setTimeout(() => {
      sendTimer = null;
      model.send({ generation: Number(slider.value) });
    }, SEND_EVERY_MS);
  };
  slider.onpointerdown = () => (pressed = true);
  slider.onpointerup = slider.onpointercancel = slider.onblur = () => {
    pressed = false;
    keepQuiet();
  };
  model.on("change:place", show);
  show();
}

export default { render };
