"use strict";

// Draws a mouth on a canvas. Its data comes from mouth_data() in player.py, in units of a
// thousandth of the mouth's usual width, with the origin between the corners and y down.
class Mouth {
  constructor(canvas, data) {
    this.canvas = canvas;
    this.data = data;
    this.pen = canvas.getContext("2d");
  }

  pointsAt(time) {
    const { times, frames } = this.data;
    let before = 0;
    let after = times.length - 1;
    while (after - before > 1) {
      const middle = (before + after) >> 1;
      if (times[middle] <= time) before = middle;
      else after = middle;
    }
    const share = Mouth.ramp(time, times[before], times[after]);
    const value = (i) => frames[before][i] + share * (frames[after][i] - frames[before][i]);
    return Array.from({ length: frames[0].length / 2 }, (_, i) => [value(2 * i), value(2 * i + 1)]);
  }

  draw(time) {
    const points = this.pointsAt(time);
    const [top, bottom, innerTop, innerBottom] = this.data.arcs.map((arc) => arc.map((i) => points[i]));
    const scale = this.canvas.width / 1600;
    this.pen.setTransform(scale, 0, 0, scale, this.canvas.width / 2, this.canvas.height * 0.45);
    this.blur = scale;
    this.skin(top, bottom);
    this.lips(top, bottom, innerTop, innerBottom);
    this.interior(innerTop, innerBottom, top.at(-1)[0] - top[0][0], this.data.teeth && points.slice(-2));
  }

  skin(top, bottom) {
    this.pen.fillStyle = "#e2ad90";
    this.pen.fillRect(-2000, -2000, 4000, 4000);
    const [above, below] = [Mouth.middle(top), Mouth.middle(bottom)];
    this.glow(0, 0, 1100, 800, "244,200,172", 0.7);
    this.glow(0, below + 40, 400, 120, "140,80,62", 0.45);
    this.glow(0, above - 110, 70, 170, "170,108,86", 0.3);
    for (const [x, y] of [top[0], top.at(-1)]) this.glow(x, y, 120, 110, "150,84,66", 0.26);
  }

  lips(top, bottom, innerTop, innerBottom) {
    const pen = this.pen;
    pen.save();
    pen.shadowColor = "#b4605c";
    pen.shadowBlur = 16 * this.blur;
    this.fill(Mouth.between(top, bottom), "#b45c5e");
    pen.restore();
    const joined = (arc) => [top[0], ...arc, top.at(-1)];
    this.fill(Mouth.between(top, joined(innerTop)),
      this.shade(Mouth.middle(top) - 40, Mouth.middle(innerTop), ["#c4706e", "#b2565a", "#8c3a42"]));
    const [from, to] = [Mouth.middle(innerBottom), Mouth.middle(bottom)];
    const lower = Mouth.between(joined(innerBottom), bottom);
    this.fill(lower, this.shade(from - 30, to, ["#9c444c", "#cf7476", "#c96f70", "#ac5658"]));
    pen.save();
    pen.clip(lower);
    this.glow(0, from + 0.42 * (to - from), 0.5 * top.at(-1)[0], 0.2 * (to - from) + 1, "255,226,220", 0.42);
    pen.restore();
    pen.strokeStyle = "#5e2229";
    pen.lineWidth = 8;
    pen.lineJoin = pen.lineCap = "round";
    pen.stroke(Mouth.between(joined(innerTop), joined(innerBottom)));
  }

  // Without tracked teeth, the upper row hangs behind the upper lip and the lower row rides on the
  // jaw. Rounded lips, which are narrow, cover both.
  interior(top, bottom, width, teeth) {
    const pen = this.pen;
    const [above, below] = [Mouth.middle(top), Mouth.middle(bottom)];
    const gap = below - above;
    const bared = Mouth.ramp(width, 880, 990);
    const upperEdge = teeth ? teeth[0][1] : above - 20 * (1 - bared) + bared * Math.min(40 + 0.2 * gap, 90);
    const lowerEdge = teeth ? teeth[1][1] : below - bared * Math.min(0.25 * gap, 36);
    const opening = Mouth.between(top, bottom);
    pen.save();
    pen.clip(opening);
    this.fill(opening, "#22080c");
    this.glow(0, below, 300, 0.5 * gap + 1, "176,72,82", 0.95);
    this.row(lowerEdge, 1, [62, 64, 66, 62, 56], 190);
    this.row(upperEdge, -1, [92, 76, 68, 58, 52], 246);
    pen.shadowColor = "#22080c";
    pen.shadowBlur = 22 * this.blur;
    pen.strokeStyle = "#4a181e";
    pen.lineWidth = 7;
    pen.stroke(opening);
    pen.restore();
  }

  // Teeth grow from their biting edge in `direction`, and darken as the row curves away.
  row(edge, direction, widths, brightness) {
    const pen = this.pen;
    let x = 0;
    widths.forEach((width, i) => {
      const light = brightness * (1 - 0.035 * i * i);
      const y = edge + (direction < 0 ? -1.2 : -1.5) * i * i;
      pen.fillStyle = `rgb(${light},${light * 0.96},${light * 0.89})`;
      for (const left of [x, -x - width]) {
        pen.beginPath();
        pen.roundRect(left + 1.5, y, width - 3, 220 * direction, 14);
        pen.fill();
      }
      x += width;
    });
  }

  fill(path, style) {
    this.pen.fillStyle = style;
    this.pen.fill(path);
  }

  shade(from, to, colours) {
    const gradient = this.pen.createLinearGradient(0, from, 0, to);
    colours.forEach((colour, i) => gradient.addColorStop(i / (colours.length - 1), colour));
    return gradient;
  }

  glow(x, y, width, height, colour, strength) {
    const pen = this.pen;
    const gradient = pen.createRadialGradient(0, 0, 0, 0, 0, 1);
    for (const r of [0, 0.25, 0.5, 0.75, 1]) {
      gradient.addColorStop(r, `rgba(${colour},${strength * (1 - r * r) ** 2})`);
    }
    pen.save();
    pen.transform(width, 0, 0, height, x, y);
    pen.fillStyle = gradient;
    pen.fillRect(-1, -1, 2, 2);
    pen.restore();
  }

  static ramp(value, low, high) {
    return high > low ? Math.min(1, Math.max(0, (value - low) / (high - low))) : 0;
  }

  static middle(arc) {
    return arc[arc.length >> 1][1];
  }

  // The region between two arcs, each a Catmull-Rom spline, with sharp corners where they meet.
  static between(upper, lower) {
    const path = new Path2D();
    for (const arc of [upper, [...lower].reverse()]) {
      path.lineTo(...arc[0]);
      for (let i = 0; i + 1 < arc.length; i++) {
        const [a, b, c, d] = [arc[i - 1] ?? arc[i], arc[i], arc[i + 1], arc[i + 2] ?? arc[i + 1]];
        path.bezierCurveTo(
          b[0] + (c[0] - a[0]) / 6, b[1] + (c[1] - a[1]) / 6,
          c[0] - (d[0] - b[0]) / 6, c[1] - (d[1] - b[1]) / 6, ...c);
      }
    }
    path.closePath();
    return path;
  }
}
