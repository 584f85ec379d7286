// Paints a figure's scatter traces on a canvas. Plotly needs about ten times as long for the
// same picture, so frames in motion are sketched, and plotly draws the one that stays.

const DASHES = { dot: [3, 3], dash: [9, 9] };
// Outlines for a marker of radius 1, in plotly's proportions.
const POLYGONS = {
  square: [[-1, -1], [1, -1], [1, 1], [-1, 1]],
  diamond: [[0, -1.3], [1.3, 0], [0, 1.3], [-1.3, 0]],
  "triangle-up": [[0, -1], [1.15, 0.5], [-1.15, 0.5]],
  "triangle-down": [[0, 1], [1.15, -0.5], [-1.15, -0.5]],
  "line-ns-open": [[0, -1.4], [0, 1.4]],
  star: Array.from({ length: 10 }, (_, corner) => {
    const [reach, angle] = [corner % 2 ? 0.535 : 1.4, (corner * Math.PI) / 5];
    return [reach * Math.sin(angle), -reach * Math.cos(angle)];
  }),
};

function decode(text) {
  if (!text.includes("&")) return text;
  return new DOMParser().parseFromString(text, "text/html").body.textContent;
}

function valueAt(values, index) {
  return Array.isArray(values) ? values[index] : values;
}

function toPixels({ margin, width, height, xaxis, yaxis }) {
  const area = [margin.l, margin.t, width - margin.l - margin.r, height - margin.t - margin.b];
  const [[x0, x1], [y0, y1]] = [xaxis.range, yaxis.range];
  let [across, up] = [area[2] / (x1 - x0), area[3] / (y1 - y0)];
  if (yaxis.scaleanchor) across = up = Math.min(across, up);
  const place = (x, y) => [
    area[0] + area[2] / 2 + (x - (x0 + x1) / 2) * across,
    area[1] + area[3] / 2 - (y - (y0 + y1) / 2) * up,
  ];
  return { area, place };
}

function sketchLine(pen, points, { color, width, dash, shape }) {
  pen.beginPath();
  points.forEach((point, index) => {
    const before = points[index - 1];
    if (point && before && shape === "hv") pen.lineTo(point[0], before[1]);
    if (point) before ? pen.lineTo(...point) : pen.moveTo(...point);
  });
  Object.assign(pen, { strokeStyle: color, lineWidth: width, lineJoin: "round" });
  pen.setLineDash(DASHES[dash] ?? []);
  pen.stroke();
  pen.setLineDash([]);
}

function sketchMarker(pen, [x, y], index, marker) {
  const symbol = valueAt(marker.symbol, index) ?? "circle";
  const [radius, colour] = [(marker.size ?? 6) / 2, valueAt(marker.color, index)];
  pen.beginPath();
  if (symbol.startsWith("circle")) pen.arc(x, y, radius, 0, 2 * Math.PI);
  else for (const [dx, dy] of POLYGONS[symbol]) pen.lineTo(x + dx * radius, y + dy * radius);
  pen.closePath();
  const open = symbol.endsWith("-open");
  pen.fillStyle = colour;
  if (!open) pen.fill();
  if (!open && !marker.line) return;
  pen.strokeStyle = open ? colour : marker.line.color;
  pen.lineWidth = marker.line?.width ?? 1;
  pen.stroke();
}

function sketchText(pen, [x, y], index, { text, textfont, textposition }, family) {
  const size = valueAt(textfont.size, index);
  Object.assign(pen, { font: `${size}px ${family}`, fillStyle: textfont.color, textAlign: "center" });
  pen.fillText(decode(text[index]), x, y + size * (textposition === "top center" ? -0.35 : 0.26));
}

function sketch(canvas, data, layout) {
  const density = devicePixelRatio * (canvas.currentCSSZoom ?? 1);
  const [width, height] = [layout.width, layout.height].map((side) => side * density);
  Object.assign(canvas, { width, height });
  Object.assign(canvas.style, { width: `${layout.width}px`, height: `${layout.height}px` });
  const pen = canvas.getContext("2d");
  const { area, place } = toPixels(layout);
  pen.scale(density, density);
  pen.rect(...area);
  pen.clip();
  for (const trace of data) {
    const { x, y, mode, marker = { color: trace.line?.color } } = trace;
    const points = x.map((_, i) => (x[i] === null || y[i] === null ? null : place(x[i], y[i])));
    pen.globalAlpha = trace.opacity ?? marker.opacity ?? 1;
    if (mode.includes("lines")) sketchLine(pen, points, trace.line);
    points.forEach((point, index) => {
      if (point && mode.includes("markers")) sketchMarker(pen, point, index, marker);
      if (point && mode.includes("text")) sketchText(pen, point, index, trace, layout.font.family);
    });
  }
}
