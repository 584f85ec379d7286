// A lab's branches, with a button to show each and one to remove each fork.

const HEADINGS = ["Branch", "From", "Against the original", "Generation", "Training R²", "Held-out R²", "Nodes", ""];

function render({ model, el }) {
  el.classList.add("gesr-branches");
  let [names, lines] = [null, []];

  function build(rows) {
    el.replaceChildren();
    const table = add(el, "table");
    const header = add(table, "tr");
    for (const heading of HEADINGS) add(header, "th", "", heading);
    lines = rows.map(({ name, colour, cells }, index) => {
      const line = add(table, "tr");
      const show = add(add(line, "td"), "button", "", name);
      show.style.setProperty("--branch", colour);
      show.onclick = () => model.send({ action: "show", name });
      const parts = cells.map(() => add(line, "td"));
      const remove = add(add(line, "td"), "button", "", "×");
      Object.assign(remove, { hidden: index === 0, title: `Remove ${name}`, ariaLabel: `Remove ${name}` });
      remove.onclick = () => model.send({ action: "remove", name });
      return { show, parts };
    });
  }

  // The buttons stay as they are while the numbers change, so that no click is lost.
  function update() {
    const rows = model.get("rows");
    el.hidden = rows.length === 0;
    const now = rows.map((row) => row.name).join();
    if (now !== names) build(rows);
    names = now;
    rows.forEach(({ shown, cells }, index) => {
      lines[index].show.ariaPressed = shown;
      cells.forEach((text, column) => (lines[index].parts[column].textContent = text));
    });
  }

  model.on("change:rows", update);
  update();
}

export default { render };
