
const NONE = -2, ALL = -1; // what can be chosen besides one point
const DRAG_PIXELS = 4, REACH_PIXELS = { mouse: 8, pen: 12, touch: 22 }, TIE_PIXELS = 2;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const centreOf = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

function setAttributes(element, attributes) {
  for (const name in attributes) element.setAttribute(name, attributes[name]);
}

// A frame's picture, with lips that can be moved. Coordinates are in the video's own pixels.
class Tile {
  constructor(frame, review, enlarged = false) {
    Object.assign(this, { frame, review, enlarged, chosen: NONE, whole: false, box: frame.box });
    [this.outer, this.inner] = review.sheet.rings;
    this.figure = document.getElementById("tile").content.firstElementChild.cloneNode(true);
    [this.svg, this.menu] = ["svg", "select"].map((tag) => this.figure.querySelector(tag));
    [this.background, this.crop, this.lips] = this.svg.children;
    const [x, y, size] = frame.box;
    setAttributes(this.background, { width: frame.size[0], height: frame.size[1] });
    setAttributes(this.crop, { x, y, width: size, height: size, href: frame.crop });
    this.dots = frame.points.map(() => this.lips.appendChild(document.createElementNS(this.svg.namespaceURI, "circle")));
    const doubt = frame.doubt === null ? ", lost" : frame.doubt > 1 ? `, doubt ${frame.doubt}` : "";
    this.svg.ariaLabel = this.figure.querySelector("span").textContent = `${frame.video} ${frame.time.toFixed(2)} s${doubt}`;
    this.menu.onchange = () => review.change(frame, { verdict: this.menu.value });
    this.svg.onpointerdown = (event) => this.press(event);
    this.svg.onkeydown = (event) => this.type(event);
    this.svg.onclick = (event) => this.whole && this.place(event);
    this.onupdate = () => {};
  }

  get editable() {
    return !this.whole && this.frame.verdict !== "hidden";
  }

  get lipWidth() {
    return distance(this.frame.points[0], this.frame.points[this.outer / 2]);
  }

  update() {
    this.follow();
    const [x, y, size] = this.box;
    setAttributes(this.svg, { viewBox: (this.whole ? [0, 0, ...this.frame.size] : [x, y, size, size]).join(" ") });
    if (this.whole || this.box !== this.frame.box) setAttributes(this.background, { href: this.frame.picture });
    this.menu.value = this.frame.verdict;
    this.figure.className = this.frame.verdict ? "reviewed" : this.frame.group === "doubtful" ? "doubtful" : "";
    this.figure.classList.toggle("absent", this.frame.verdict === "hidden");
    this.draw(this.frame.points);
    this.onupdate();
  }

  // Pans and zooms to the lips if they have left the middle of the view, or no longer suit its size.
  follow() {
    const centre = centreOf(this.frame.points), wanted = Math.max(1.9 * this.lipWidth, 16);
    const suits = ([x, y, size]) =>
      distance(centre, [x + size / 2, y + size / 2]) < size / 5 && size < 1.6 * wanted && wanted < 1.35 * size;
    this.box = [this.frame.box, this.box].find(suits) ?? [centre[0] - wanted / 2, centre[1] - wanted / 2, wanted];
  }

  draw(points) {
    points.forEach(([cx, cy], i) =>
      setAttributes(this.dots[i], { cx, cy, r: this.box[2] / 170, class: [i, ALL].includes(this.chosen) ? "chosen" : "" }));
    setAttributes(this.lips.children[0], { points: points.slice(0, this.outer).join(" ") });
    setAttributes(this.lips.children[1], { points: points.slice(this.outer, this.outer + this.inner).join(" ") });
  }

  move(points) {
    this.review.change(this.frame, { verdict: "right", points });
  }

  scale(factor) {
    const centre = centreOf(this.frame.points);
    this.move(this.frame.points.map((point) => point.map((value, axis) => centre[axis] + factor * (value - centre[axis]))));
  }

  // The points after the chosen one has moved. Its neighbours follow, less with each step round their ring.
  shifted(shift, alone) {
    const [first, count] = this.chosen < this.outer ? [0, this.outer] : [this.outer, this.inner];
    const onRing = (i) => i >= first && i < first + count;
    return this.frame.points.map((point, i) => {
      const apart = Math.abs(i - this.chosen), steps = Math.min(apart, count - apart);
      const follows = !alone && onRing(i) && onRing(this.chosen);
      const weight = this.chosen === ALL || !apart ? 1 : follows ? Math.exp(-(((10 * steps) / count) ** 2)) : 0;
      return point.map((value, axis) => value + weight * shift[axis]);
    });
  }

  at(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y];
  }

  // The nearest point in reach. Where the inner lips touch, a drag upward takes the upper one.
  grabbed(press, upward) {
    const pixels = this.frame.points.map((point) => distance(point, this.at(press)) * this.svg.getScreenCTM().a);
    const least = Math.min(...pixels), nearest = pixels.indexOf(least), step = nearest - this.outer;
    if (least > (REACH_PIXELS[press.pointerType] ?? REACH_PIXELS.mouse)) return ALL;
    if (step <= 0 || step >= this.inner) return nearest;
    const upper = this.outer + Math.min(step, this.inner - step), lower = this.outer + Math.max(step, this.inner - step);
    const likely = upward ? upper : lower;
    return pixels[likely] < least + TIE_PIXELS ? likely : nearest;
  }

  // On the sheet a finger only scrolls; it moves points in the enlarged frame.
  press(down) {
    if (!this.editable || down.button || !down.isPrimary || (down.pointerType === "touch" && !this.enlarged)) return;
    let points = null;
    this.svg.setPointerCapture(down.pointerId);
    this.svg.onpointermove = (event) => {
      if (!event.isPrimary) return;
      if (!points) {
        if (distance([event.clientX, event.clientY], [down.clientX, down.clientY]) < DRAG_PIXELS) return;
        this.chosen = this.grabbed(down, event.clientY < down.clientY);
      }
      const [from, to] = [this.at(down), this.at(event)];
      this.draw((points = this.shifted([to[0] - from[0], to[1] - from[1]], event.shiftKey)));
    };
    this.svg.onpointerup = this.svg.onpointercancel = (event) => {
      this.svg.onpointermove = this.svg.onpointerup = this.svg.onpointercancel = null;
      if (!points) this.chosen = this.grabbed(down, true);
      if (this.chosen === ALL) this.chosen = NONE; // the arrow keys should still scroll
      if (points && event.type === "pointerup") this.move(points);
      else this.update();
    };
  }

  place(event) {
    const [from, to] = [centreOf(this.frame.points), this.at(event)];
    if (to.some((value, axis) => value < 0 || value > this.frame.size[axis])) return;
    this.whole = false;
    this.move(this.frame.points.map((point) => point.map((value, axis) => value + to[axis] - from[axis])));
  }

  type(event) {
    if (this.frame.verdict === "hidden" || event.ctrlKey || event.metaKey || event.altKey) return;
    const count = this.dots.length, arrow = ARROWS[event.key];
    const choices = { n: (Math.max(this.chosen, -1) + 1) % count, p: (this.chosen > 0 ? this.chosen : count) - 1, a: ALL };
    const choice = choices[event.key.toLowerCase()];
    if (choice !== undefined) {
      this.chosen = choice;
      this.update();
    } else if (arrow && this.chosen !== NONE) {
      const step = (this.whole ? this.frame.size[1] : this.box[2]) / 200;
      this.move(this.shifted(arrow.map((sign) => sign * step), event.shiftKey));
    } else return;
    event.preventDefault();
  }
}
