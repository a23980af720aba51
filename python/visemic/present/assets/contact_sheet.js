// The contact sheet. Every coordinate is in the video's own pixels.
"use strict";
const byId = (id) => document.getElementById(id);
const sheet = JSON.parse(byId("data").textContent);
const [outer, inner] = sheet.rings;
const rings = [[0, outer], [outer, inner]];

function set(element, attributes) {
  for (const name in attributes) element.setAttribute(name, attributes[name]);
}

// How far point `other` follows when `held` is dragged: less with each step round their ring.
function pull(held, other, alone) {
  if (held < 0 || held === other) return 1;
  const ring = rings.find(([first, count]) =>
    [held, other].every((point) => point >= first && point < first + count));
  if (alone || !ring) return 0;
  const steps = Math.min(Math.abs(held - other), ring[1] - Math.abs(held - other));
  return Math.exp(-((10 * steps / ring[1]) ** 2));
}

function show(tile) {
  const figure = byId("tile").content.firstElementChild.cloneNode(true);
  const svg = figure.querySelector("svg"), verdict = figure.querySelector("select");
  const [x, y, size] = tile.box;
  const doubtful = tile.doubt === null || tile.doubt > 1;
  set(svg, { viewBox: `${x} ${y} ${size} ${size}` });
  set(svg.querySelector("image"), { x, y, width: size, height: size, href: tile.picture });
  const doubt = tile.doubt === null ? ", lost" : doubtful ? `, doubt ${tile.doubt}` : "";
  figure.querySelector("span").textContent = `${tile.video} ${tile.time.toFixed(2)} s${doubt}`;
  const dots = tile.points.map(() =>
    svg.appendChild(document.createElementNS(svg.namespaceURI, "circle")));

  function draw() {
    tile.points.forEach(([cx, cy], i) => set(dots[i], { cx, cy, r: size / 200 }));
    svg.querySelectorAll("polygon").forEach((polygon, i) =>
      set(polygon, { points: tile.points.slice(rings[i][0], rings[i][0] + rings[i][1]).join(" ") }));
    tile.verdict = verdict.value;
    figure.className = tile.verdict ? "reviewed" : doubtful ? "doubtful" : "";
    byId("save").disabled = !sheet.tiles.some((each) => each.verdict);
  }

  svg.onpointerdown = (down) => {
    const held = dots.indexOf(down.target), before = tile.points;
    const scale = size / svg.getBoundingClientRect().width;
    svg.setPointerCapture(down.pointerId);
    svg.onlostpointercapture = () => (svg.onpointermove = null);
    svg.onpointermove = (move) => {
      const shift = [move.clientX - down.clientX, move.clientY - down.clientY];
      tile.points = before.map((point, i) =>
        point.map((value, axis) => value + shift[axis] * scale * pull(held, i, move.shiftKey)));
      verdict.value = "right";
      draw();
    };
  };
  verdict.onchange = draw;
  byId(doubtful ? "doubtful" : "others").append(figure);
  draw();
}

function corrections() {
  const rows = sheet.tiles.filter((tile) => tile.verdict).map((tile) => [
    `"${tile.video.replaceAll('"', '""')}"`,
    tile.time,
    ...tile.points.flat().map((value) => (tile.verdict === "hidden" ? "nan" : value.toFixed(2))),
  ]);
  return [["video", "time", ...sheet.columns], ...rows].join("\n") + "\n";
}

sheet.tiles.forEach(show);
const listed = byId("doubtful").children.length;
byId("count").textContent =
  `Doubtful frames: ${sheet.doubtful}` + (listed < sheet.doubtful ? `, of which ${listed} are shown` : "");
byId("size").oninput = (event) => document.body.style.setProperty("--size", `${event.target.value}px`);
byId("save").onclick = () => {
  const href = URL.createObjectURL(new Blob([corrections()], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "corrections.csv" }).click();
};
