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

  // Takes up what an earlier visit, or another tab, left in the browser's storage.
  restore() {
    if (this.atRisk) return;
    let edits = {};
    try {
      edits = JSON.parse(localStorage.getItem(this.sheet.key)) ?? {};
    } catch {
      // Storage is switched off, which store() reports once there is work to lose.
    }
    this.sheet.frames.forEach((frame, i) => Object.assign(frame, edits[i] ?? this.original[i]));
    this.onchange(this.sheet.frames);
  }

  store() {
    const edits = {};
    this.sheet.frames.forEach(({ verdict, points }, i) => {
      if (verdict !== this.original[i].verdict || points !== this.original[i].points) edits[i] = { verdict, points };
    });
    try {
      localStorage.setItem(this.sheet.key, JSON.stringify(edits));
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
    const rows = this.reviewed.map((frame) => [
      `"${frame.cell.replaceAll('"', '""')}"`,
      frame.time,
      ...frame.points.flat().map((value) => (frame.verdict === "hidden" ? "nan" : value.toFixed(2))),
    ]);
    return [["video", "time", ...this.sheet.columns], ...rows].join("\n") + "\n";
  }
}
