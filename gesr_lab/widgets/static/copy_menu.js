// Asks the kernel for the formula in one format, and puts the answer on the clipboard.

function render({ model, el }) {
  el.classList.add("gesr-copy");
  const menu = el.appendChild(document.createElement("select"));
  menu.ariaLabel = "Copy the formula";
  const prompt = new Option("Copy as…", "");
  menu.append(prompt, ...model.get("formats").map((name) => new Option(name)));
  // For browsers that refuse the clipboard: the text, selected and ready for Ctrl-C.
  const fallback = el.appendChild(document.createElement("textarea"));
  Object.assign(fallback, { hidden: true, readOnly: true, onblur: () => (fallback.hidden = true) });

  let asked = false;
  menu.onchange = () => {
    asked = true;
    model.send({ format: menu.value });
    menu.value = "";
  };
  model.on("msg:custom", async ({ text }) => {
    if (!asked) return;
    asked = false;
    try {
      await navigator.clipboard.writeText(text);
      prompt.text = "Copied ✓";
      setTimeout(() => (prompt.text = "Copy as…"), 2000);
    } catch {
      Object.assign(fallback, { hidden: false, value: text });
      fallback.select();
    }
  });
}

export default { render };
