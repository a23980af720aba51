
// The contact sheet: a tile for each frame, and a dialog that enlarges one of them.
const byId = (id) => document.getElementById(id);
const sheet = JSON.parse(byId("data").textContent);
const review = new Review(sheet, refresh);
const tiles = new Map(sheet.frames.filter((frame) => frame.crop).map((frame) => [frame, new Tile(frame, review)]));
let enlarged = null;

function refresh(frames) {
  for (const frame of frames) tiles.get(frame)?.update();
  enlarged?.update();
  const count = review.reviewed.length;
  const keeping = review.atRisk ? "This browser cannot keep them: save before you leave." : "This browser keeps your work.";
  byId("status").textContent = count ? `${count} frame${count > 1 ? "s" : ""} reviewed. ${keeping}` : "";
  byId("save").disabled = !count;
  byId("redo").disabled = !review.redoable.length;
  for (const button of document.querySelectorAll(".undo")) button.disabled = !review.undoable.length;
}

function enlarge(frame) {
  enlarged?.figure.remove();
  enlarged = new Tile(frame, review, true);
  enlarged.onupdate = () => {
    byId("whole").ariaPressed = enlarged.whole;
    byId("smaller").disabled = byId("larger").disabled = frame.verdict === "hidden";
    byId("hint").textContent = hint(enlarged);
  };
  enlarged.update();
  byId("editor").prepend(enlarged.figure);
  if (!byId("editor").open) byId("editor").showModal();
}

function hint({ whole, frame, chosen }) {
  if (whole) return "Click or tap the mouth to put the lips there.";
  if (frame.verdict === "hidden") return "This frame is marked “no mouth”. Change that to move the lips.";
  if (chosen >= 0) return `The arrow keys move point ${sheet.columns[2 * chosen].slice(0, -2)}; N and P choose another.`;
  return "Drag a point, or drag the picture to move them all. If the mouth is out of view, choose Whole frame.";
}

// Brings a frame into view, so that nothing is undone unseen.
function reveal(frame) {
  if (!frame) return;
  tiles.get(frame).figure.scrollIntoView({ block: "nearest" });
  if (byId("editor").open && enlarged.frame !== frame) enlarge(frame);
}

function heading(title, total, group) {
  const shown = byId(group).children.length;
  return `${title}: ${total}` + (shown < total ? `, of which ${shown} are shown` : "");
}

for (const [frame, tile] of tiles) {
  byId(frame.group).append(tile.figure);
  tile.figure.querySelector(".edit").onclick = () => enlarge(frame);
}
const corrected = review.reviewed.length;
byId("count").textContent = heading("Doubtful frames", sheet.doubtful, "doubtful");
byId("earlier").textContent = heading("Frames corrected earlier", corrected, "corrected");
byId("earlier").hidden = !corrected;

byId("size").oninput = (event) => document.body.style.setProperty("--size", `${event.target.value}px`);
byId("save").onclick = () => {
  const href = URL.createObjectURL(new Blob([review.csv()], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "corrections.csv" }).click();
};
for (const button of document.querySelectorAll(".undo")) button.onclick = () => reveal(review.undo());
byId("redo").onclick = () => reveal(review.redo());
byId("smaller").onclick = () => enlarged.scale(1 / 1.1);
byId("larger").onclick = () => enlarged.scale(1.1);
byId("close").onclick = () => byId("editor").close();
byId("whole").onclick = () => {
  enlarged.whole = !enlarged.whole;
  enlarged.update();
};
document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
  event.preventDefault();
  reveal(key === "y" || event.shiftKey ? review.redo() : review.undo());
};
addEventListener("beforeunload", (event) => review.atRisk && event.preventDefault());
addEventListener("storage", (event) => Object.values(sheet.keys).includes(event.key) && review.restore());
addEventListener("pageshow", (event) => event.persisted && review.restore());
review.restore();
