// Shared by the widgets' scripts. `parts.script` puts it in front of them.

function add(parent, tag, className = "", text = "") {
  const node = parent.appendChild(document.createElement(tag));
  return Object.assign(node, { className, textContent: text });
}

function download(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

