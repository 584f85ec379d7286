// The first rows of a table, with a box to tick over each column that can be an input.

function render({ model, el }) {
  el.classList.add("gesr-preview");
  let marks = [];

  function build() {
    el.replaceChildren();
    const table = add(el, "table");
    const [names, roles] = [add(table, "tr"), add(table, "tr")];
    add(names, "th", "", "line");
    add(roles, "th");
    const rows = model.get("content").lines.map((line) => add(add(table, "tr"), "th", "", line).parentNode);
    marks = model.get("content").columns.map(({ name, unusable, cells }) => {
      const heading = add(names, "th", "", name);
      heading.title = name;
      const label = add(add(roles, "th"), "label");
      const box = Object.assign(add(label, "input"), { type: "checkbox", ariaLabel: `Use ${name}` });
      box.onchange = () => model.send({ names: [name], use: box.checked });
      const parts = [heading, label.parentNode, ...cells.map((cell, i) => add(rows[i], "td", "", cell))];
      return { name, unusable, box, role: add(label, "span"), parts };
    });
    mark();
  }

  function mark() {
    const { target, inputs } = model.get("roles");
    const chosen = new Set(inputs);
    for (const { name, unusable, box, role, parts } of marks) {
      box.hidden = Boolean(unusable) || name === target;
      box.checked = chosen.has(name);
      role.textContent = unusable || (name === target ? "target" : "input");
      const kind = name === target ? "is-target" : box.checked ? "" : "is-unused";
      for (const part of parts) part.className = kind;
    }
  }

  model.on("change:content", build);
  model.on("change:roles", mark);
  build();
}

export default { render };
