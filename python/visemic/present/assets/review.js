"use strict";

// The verdicts and points of a contact sheet's frames: undoing, keeping and saving them.
class Review {
  constructor(sheet, onchange) {
    this.sheet = sheet;
    this.onchange = onchange;
    this.original = sheet.frames.map(({ verdict, points }) => ({ verdict, points }));
    this.undoable = [];
    this.redoable = [];
    this.atRisk = false; // whether there is work that is neither in the browser's storage nor saved
  }

  // Takes up what another tab or an earlier sheet of these videos left in the browser's storage.
  restore() {
    if (this.atRisk) return;
    const { frames, keys } = this.sheet;
    frames.forEach((frame, i) => Object.assign(frame, this.original[i]));
    try {
      for (const key of Object.values(keys)) JSON.parse(localStorage.getItem(key))?.forEach(this.adopt, this);
    } catch {
      // Storage is switched off, which store() reports once there is work to lose.
    }
    this.onchange(frames);
  }

  // An edit to a frame that this sheet does not show is kept too, so that it is saved.
  adopt(edit) {
    const frame = this.sheet.frames.find(({ video, time }) => video === edit.video && time === edit.time);
    if (frame) return Object.assign(frame, edit);
    this.sheet.frames.push(edit);
    this.original.push({ verdict: "", points: null });
  }

  store() {
    const edits = this.sheet.frames
      .filter(({ verdict, points }, i) => points && (verdict !== this.original[i].verdict || points !== this.original[i].points))
      .map(({ video, cell, time, verdict, points }) => ({ video, cell, time, verdict, points }));
    try {
      for (const [name, key] of Object.entries(this.sheet.keys)) {
        localStorage.setItem(key, JSON.stringify(edits.filter(({ video }) => video === name)));
      }
      this.atRisk = false;
    } catch {
      this.atRisk = true;
    }
  }

  change(frame, values) {
    this.redoable.length = 0;
    this.apply([frame, values], this.undoable);
  }

  undo() {
    return this.undoable.length ? this.apply(this.undoable.pop(), this.redoable) : null;
  }

  redo() {
    return this.redoable.length ? this.apply(this.redoable.pop(), this.undoable) : null;
  }

  apply([frame, values], history) {
    history.push([frame, { verdict: frame.verdict, points: frame.points }]);
    Object.assign(frame, values);
    this.store();
    this.onchange([frame]);
    return frame;
  }

  get reviewed() {
    return this.sheet.frames.filter((frame) => frame.verdict);
  }

  csv() {
    const rows = this.reviewed.sort((a, b) => a.time - b.time).map((frame) => [
      `"${frame.cell.replaceAll('"', '""')}"`,
      frame.time,
      ...frame.points.flat().map((value) => (frame.verdict === "hidden" ? "nan" : value.toFixed(2))),
    ]);
    return [["video", "time", ...this.sheet.columns], ...rows].join("\n") + "\n";
  }
}
