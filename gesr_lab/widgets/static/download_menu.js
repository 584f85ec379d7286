// Asks the kernel for a file, and hands the answer to the browser as a download.

function render({ model, el }) {
  el.classList.add("gesr-download");
  const menu = el.appendChild(document.createElement("select"));
  menu.ariaLabel = "Download a table";
  menu.append(new Option("Download…", ""), ...model.get("files").map((name) => new Option(name)));

  // Every view of the menu hears the answer, and only the one that asked may save it.
  const asked = new Set();
  menu.onchange = () => {
    asked.add(menu.value);
    model.send({ file: menu.value });
    menu.value = "";
  };
  model.on("msg:custom", ({ file }, [bytes]) => {
    if (asked.delete(file)) download(file, bytes);
  });
}

export default { render };
