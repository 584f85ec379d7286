// A sheet over a figure that turns the pointer's strokes into gestures, in the data's units.
// `toPixels` comes from sketch.js.

const GRAB_PX = 7;
const SPACING_PX = 9;

// `current` gives the layout on screen and its points, and `send` takes a gesture.
function drawingSheet(sheet, current, send) {
  const pen = sheet.getContext("2d");
  let gesture = null;

  function locate(event) {
    const { layout } = current();
    const [left, top, width, height] = toPixels(layout).area;
    const box = sheet.getBoundingClientRect();
    const share = (value) => Math.min(1, Math.max(0, value));
    const across = share((((event.clientX - box.left) * layout.width) / box.width - left) / width);
    const down = share((((event.clientY - box.top) * layout.height) / box.height - top) / height);
    const [[x0, x1], [y0, y1]] = [layout.xaxis.range, layout.yaxis.range];
    return [x0 + across * (x1 - x0), y1 - down * (y1 - y0)];
  }

  function apart(one, other) {
    const { place } = toPixels(current().layout);
    const [[ax, ay], [bx, by]] = [place(...one), place(...other)];
    return Math.hypot(ax - bx, ay - by);
  }

  function pointNear(at) {
    const { x, y } = current().points;
    const near = x.map((_, i) => [x[i], y[i]]).filter((point) => apart(point, at) < GRAB_PX);
    return near.sort((a, b) => apart(a, at) - apart(b, at))[0];
  }

  function paint() {
    const { layout, points } = current();
    Object.assign(sheet, { width: layout.width * devicePixelRatio, height: layout.height * devicePixelRatio });
    pen.scale(devicePixelRatio, devicePixelRatio);
    const { place } = toPixels(layout);
    const dots = !gesture ? [] : gesture.kind === "sketch" ? gesture.path : gesture.path.slice(1);
    for (const dot of dots) sketchMarker(pen, place(...dot), 0, points.marker);
  }

  sheet.onpointerdown = (event) => {
    if (event.button !== 0) return;
    // A shift-click would otherwise select notebook cells.
    event.preventDefault();
    const at = locate(event);
    const near = pointNear(at);
    if (event.shiftKey) return near && send({ kind: "erase", path: [near] });
    sheet.setPointerCapture(event.pointerId);
    gesture = near ? { kind: "move", path: [near] } : { kind: "sketch", path: [at] };
    paint();
  };
  sheet.onpointermove = (event) => {
    const at = locate(event);
    if (!gesture) return sheet.classList.toggle("is-on-point", Boolean(pointNear(at)));
    if (gesture.kind === "move") gesture.path[1] = at;
    // A fast hand gives few events, so the gaps between them are filled in.
    for (let gap; gesture.kind === "sketch" && (gap = apart(gesture.path.at(-1), at)) >= SPACING_PX; ) {
      gesture.path.push(gesture.path.at(-1).map((from, i) => from + ((at[i] - from) * SPACING_PX) / gap));
    }
    paint();
  };
  sheet.onpointerup = sheet.onpointercancel = (event) => {
    const changes = gesture?.kind === "sketch" || gesture?.path.length > 1;
    if (changes && event.type === "pointerup") send(gesture);
    gesture = null;
    paint();
  };
}
