"use strict";

// Stands in for mouth.js where the mouths are the user's drawings. Its data comes from drawings.py.
class Mouth {
  constructor(canvas, data) {
    [canvas.width, canvas.height] = data.size;
    Object.assign(canvas.style, { maxHeight: "65vh", objectFit: "contain", background: "white" });
    this.canvas = canvas;
    this.data = data;
    this.time = 0;
    const loaded = (src) => Object.assign(new Image(), { onload: () => this.draw(this.time), src });
    this.pictures = new Map(Object.entries(data.pictures).map(([shape, src]) => [shape, loaded(src)]));
  }

  draw(time) {
    this.time = time;
    const frame = Math.max(0, this.data.times.findLastIndex((start) => start <= time + 1e-6));
    const pen = this.canvas.getContext("2d");
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.drawImage(this.pictures.get(this.data.shown[frame]), 0, 0);
  }

  static ramp(value, low, high) {
    return (value - low) / (high - low);
  }
}
