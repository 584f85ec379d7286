// Sends a chosen or dropped file a piece at a time. The kernel asks for each next piece.

const PIECE_BYTES = 2 ** 21;

function render({ model, el }) {
  el.classList.add("gesr-upload");
  const choose = el.appendChild(document.createElement("button"));
  choose.className = "jupyter-button";
  choose.title = "Choose a file on this computer, or drop one here";
  const input = el.appendChild(document.createElement("input"));
  Object.assign(input, { type: "file", hidden: true });
  let current = null;

  function rest() {
    current = null;
    choose.textContent = model.get("description");
  }

  async function sendPiece(upload) {
    const { id, file, start } = upload;
    const header = { id, name: file.name, size: file.size, start };
    choose.textContent = `Uploading… ${Math.floor((100 * start) / (file.size || 1))}%`;
    try {
      const piece = await file.slice(start, start + PIECE_BYTES).arrayBuffer();
      upload.start += piece.byteLength;
      if (upload === current) model.send(header, undefined, [piece]);
    } catch (error) {
      model.send({ ...header, problem: error.message });
    }
  }

  function begin(file) {
    if (file) sendPiece((current = { id: Math.random(), file, start: 0 }));
  }

  choose.onclick = () => input.click();
  input.onchange = () => {
    begin(input.files[0]);
    // Otherwise choosing the same file again, after mending it, would do nothing.
    input.value = "";
  };
  el.ondragover = el.ondrop = (event) => {
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "drop") begin(event.dataTransfer.files[0]);
  };
  model.on("msg:custom", ({ id, more }) => {
    if (id === current?.id) more ? sendPiece(current) : rest();
  });
  rest();
}

export default { render };
