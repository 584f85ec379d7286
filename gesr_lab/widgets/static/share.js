// Each button asks the kernel for some bytes, and saves them as a file or copies them as code.

function render({ model, el }) {
  el.classList.add("gesr-share");
  const append = (tag, properties) => el.appendChild(Object.assign(document.createElement(tag), properties));
  const buttons = new Map();
  for (const offer of model.get("offers")) {
    const button = append("button", { className: "jupyter-button", textContent: offer });
    button.onclick = () => {
      button.disabled = true;
      outcome.textContent = "Preparing it…";
      model.send({ offer });
    };
    buttons.set(offer, button);
  }
  const outcome = append("span", { role: "status" });
  const code = append("textarea", { hidden: true, readOnly: true, wrap: "off", ariaLabel: "The run as code" });

  async function copy(text, generation) {
    Object.assign(code, { hidden: false, value: text, rows: Math.min(text.split("\n").length, 12) });
    try {
      await navigator.clipboard.writeText(text);
      return `Copied, up to generation ${generation}.`;
    } catch {
      // Over plain HTTP, only a page on the same machine may use the clipboard.
      code.select();
      return "Selected: press Ctrl-C or ⌘C to copy it.";
    }
  }

  model.on("msg:custom", async ({ offer, file, generation }, [bytes] = []) => {
    // Every view of a lab hears the answer, but only one has asked.
    if (!buttons.get(offer).disabled) return;
    buttons.get(offer).disabled = false;
    if (!bytes) {
      outcome.textContent = "";
    } else if (file) {
      download(file, bytes);
      const size = `${Math.max(bytes.byteLength / 1e6, 0.1).toFixed(1)} MB`;
      outcome.textContent = `${file}: ${size}, up to generation ${generation}.`;
    } else {
      outcome.textContent = await copy(new TextDecoder().decode(bytes), generation);
    }
  });
}

export default { render };
