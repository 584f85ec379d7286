// The controls and the words of a mutation's stages. All of the kernel's text goes in as text.

const SEND_EVERY_MS = 50;

function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

function render({ model, el }) {
  el.classList.add("gesr-guide");
  // Otherwise JupyterLab takes the arrow keys.
  el.dataset.lmSuppressShortcuts = "true";
  const button = (parent, text, onclick, className = "") =>
    Object.assign(add(parent, "button", className, text), { onclick });

  const finder = add(el, "div", "gesr-finder");
  const [generation, individual] = ["generation", "individual"].map((name) => {
    const box = add(add(finder, "label", "", capital(name)), "input");
    Object.assign(box, { type: "number", min: 0, step: 1, ariaLabel: `Inspected ${name}` });
    box.onchange = () => {
      if (box.value === "") return showSubject();
      box.value = Math.min(Math.max(Math.round(box.value), 0), box.max);
      model.send({ [name]: Number(box.value) });
    };
    // In JupyterLab, Enter alone does not always make the box report a change.
    box.onkeydown = (event) => event.key === "Enter" ? box.onchange() : undefined;
    return box;
  });
  const ways = add(finder, "span", "gesr-ways");
  const [made, next] = ["How it was made", "What happens next"].map((text, forward) =>
    button(ways, text, () => model.send({ forward: Boolean(forward) })),
  );
  const examples = add(finder, "select");
  examples.ariaLabel = "Find an example of an operator";
  examples.onchange = () => {
    model.send({ operator: examples.value });
    examples.selectedIndex = 0;
  };
  button(finder, "Best formula", () => model.send({ best: true }), "gesr-pill");
  const problem = add(el, "p", "gesr-problem-note");
  problem.role = "alert";

  const descent = add(el, "div", "gesr-descent");
  add(descent, "span", "", "Ancestry");
  const strip = add(descent, "div", "gesr-strip");
  const heading = add(el, "div", "gesr-heading");
  const [operator, headline] = [add(heading, "b"), add(heading, "span")];
  const waiting = add(heading, "i", "gesr-waiting");
  const note = add(el, "p", "gesr-caveat");

  const stepper = add(el, "div", "gesr-stepper");
  const tabs = add(stepper, "div", "gesr-stages");
  tabs.role = "tablist";
  const back = button(stepper, "Back", () => step(-1), "gesr-pill");
  const onward = button(stepper, "Next", () => step(1), "gesr-pill is-next");

  const telling = add(el, "div", "gesr-telling");
  const words = add(telling, "div", "gesr-words");
  const sentence = add(words, "p", "gesr-sentence");
  sentence.ariaLive = "polite";
  const dial = add(words, "div", "gesr-timeline gesr-dial");
  const dialName = add(dial, "span");
  const slider = Object.assign(add(dial, "input"), { type: "range", min: 0 });
  const reading = add(dial, "output");
  const facts = add(telling, "div", "gesr-numbers");
  const ledger = add(el, "div", "gesr-ancestors");

  let current = "";
  let sliderOf = null;
  let sendTimer = null;

  function markStage(name) {
    current = name;
    const { stages = [] } = model.get("subject");
    const place = stages.indexOf(name);
    [...tabs.children].forEach((tab, i) => {
      tab.ariaSelected = i === place;
      tab.tabIndex = i === place ? 0 : -1;
      tab.classList.toggle("is-done", i < place && name !== "ancestry");
    });
    back.disabled = place < 1;
    onward.disabled = place >= stages.length - 1;
  }

  function open(name) {
    markStage(name);
    sliderOf = null;
    model.send({ stage: name });
  }

  function step(by) {
    const { stages } = model.get("subject");
    const name = stages[stages.indexOf(current) + by];
    if (name) open(name);
  }

  tabs.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    step(by);
    tabs.querySelector('[aria-selected="true"]').focus();
  };

  function paint() {
    slider.style.setProperty("--filled", `${(100 * slider.value) / slider.max}%`);
  }

  slider.oninput = () => {
    paint();
    sendTimer ??= setTimeout(() => {
      sendTimer = null;
      model.send({ tick: Number(slider.value), of: el.dataset.stage });
    }, SEND_EVERY_MS);
  };

  function showSubject() {
    const subject = model.get("subject");
    el.classList.toggle("is-empty", !subject.stages);
    if (!subject.stages) return;
    Object.assign(generation, { max: subject.last, value: subject.generation });
    Object.assign(individual, { max: subject.count - 1, value: subject.individual });
    [made.ariaPressed, next.ariaPressed] = [!subject.forward, subject.forward];
    examples.replaceChildren(
      new Option("Find an example of…"),
      ...subject.operators.map((name) => new Option(name)),
    );
    examples.options[0].hidden = true;
    operator.textContent = capital(subject.operator);
    headline.textContent = subject.headline;
    note.textContent = subject.note;
    tabs.replaceChildren();
    subject.stages.forEach((name, place) => {
      const tab = button(tabs, "", () => open(name), `is-${name}`);
      tab.role = "tab";
      if (name !== "ancestry") add(tab, "i", "", place + 1);
      tab.append(capital(name));
    });
    markStage(current);
  }

  function showLine() {
    strip.replaceChildren();
    ledger.replaceChildren();
    const table = add(ledger, "table");
    const heads = add(table, "tr");
    for (const head of ["Generation", "Made by", "R²", "Size", "Formula"]) add(heads, "th", "", head);
    model.get("line").forEach((ancestor, place) => {
      const visit = () => model.send({ ancestor: place });
      const chip = button(strip, "", visit);
      chip.style.setProperty("--operator", ancestor.colour);
      chip.title = ancestor.formula;
      chip.ariaPressed = ancestor.open;
      add(add(chip, "span"), "b", "", ancestor.generation).after(` ${ancestor.operator}`);
      add(chip, "small", "", `R² ${ancestor.r2}`);
      const row = add(table, "tr", ancestor.open ? "is-open" : "");
      row.onclick = visit;
      for (const part of ["generation", "operator", "r2", "size", "formula"]) {
        add(row, "td", "", ancestor[part]);
      }
    });
    requestAnimationFrame(() => {
      const chip = strip.querySelector('[aria-pressed="true"]');
      if (chip) strip.scrollLeft = chip.offsetLeft - (strip.clientWidth - chip.offsetWidth) / 2;
    });
  }

  function showScene() {
    const scene = model.get("scene");
    if (!scene.stage) return;
    markStage(scene.stage);
    el.dataset.stage = scene.stage;
    sentence.textContent = scene.sentence.replaceAll("Eq. ", "Eq.\u00a0");
    facts.replaceChildren();
    for (const [name, value] of scene.facts) {
      add(facts, "span", "", name);
      add(facts, "b", "", value);
    }
    dial.classList.toggle("is-absent", !scene.slider);
    if (!scene.slider) return;
    reading.textContent = slider.ariaValueText = scene.reading;
    // The kernel's replies lag behind a drag, so only a new stage may move the handle.
    const key = `${scene.serial} ${scene.stage}`;
    if (key === sliderOf) return;
    sliderOf = key;
    dialName.textContent = slider.ariaLabel = scene.slider.label;
    Object.assign(slider, { max: scene.slider.last, value: scene.slider.tick });
    paint();
  }

  function showState() {
    waiting.textContent = model.get("waiting");
    el.classList.toggle("is-waiting", Boolean(model.get("waiting")));
    problem.textContent = model.get("problem");
    if (problem.textContent) showSubject();
  }

  model.on("change:subject", showSubject);
  model.on("change:line", showLine);
  model.on("change:scene", showScene);
  model.on("change:waiting", showState);
  model.on("change:problem", showState);
  for (const show of [showSubject, showLine, showScene, showState]) show();
  return () => clearTimeout(sendTimer);
}

export default { render };
