
// The page around the mouths. A link that ends in #t=1.25 opens paused at that time.
(() => {
  const element = (id) => document.getElementById(id);
  const add = (parent, tag, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));
  const data = JSON.parse(element("data").textContent);
  const [button, slider, speed, track] = ["play", "scrub", "speed", "phones"].map(element);
  const sound = data.sound && new Audio(data.sound);
  const VISIBLE_SECONDS = 3.2;
  const length = Math.max(data.duration, 0.001);
  let time = 0;
  let lastTick = null; // null while paused

  const mouths = data.mouths.map((mouth) => {
    const figure = add(element("mouths"), "figure");
    const canvas = add(figure, "canvas", { width: 1200, height: 800, role: "img", ariaLabel: "A moving mouth" });
    add(figure, "figcaption", { textContent: mouth.label });
    return new Mouth(canvas, mouth);
  });

  track.style.width = `${100 * Math.max(1, length / VISIBLE_SECONDS)}%`;
  track.parentElement.hidden = !data.phones.length;
  const cells = data.phones.map(([name, start, end]) => {
    const cell = add(track, "span", { textContent: name, title: name, onclick: () => seek((start + end) / 2) });
    cell.style.left = `${(100 * start) / length}%`;
    cell.style.width = `${(100 * (end - start)) / length}%`;
    return cell;
  });

  function show() {
    for (const mouth of mouths) mouth.draw(time);
    const now = data.phones.findIndex(([, start, end]) => start <= time && time < end);
    track.querySelector(".now")?.classList.remove("now");
    cells[now]?.classList.add("now");
    track.parentElement.scrollLeft = (time / length) * track.clientWidth - track.parentElement.clientWidth / 2;
    slider.value = time;
    element("phone").textContent = data.phones[now]?.[0] ?? "";
    element("clock").textContent = `${time.toFixed(2)} / ${data.duration.toFixed(2)} s`;
  }

  function seek(to) {
    time = Math.min(length, Math.max(0, to));
    if (sound) sound.currentTime = time;
    if (sound && lastTick !== null && sound.paused) sound.play().catch(() => {});
    show();
  }

  function tick() {
    if (lastTick === null) return;
    const now = performance.now();
    time = sound && !sound.paused ? sound.currentTime : time + ((now - lastTick) / 1000) * speed.value;
    time = Math.min(time, length);
    lastTick = now;
    show();
    if (time < length) requestAnimationFrame(tick);
    else pause();
  }

  function play() {
    lastTick = performance.now();
    button.textContent = "Pause";
    seek(time < length ? time : 0);
    requestAnimationFrame(tick);
  }

  function pause() {
    lastTick = null;
    button.textContent = "Play";
    if (sound) sound.pause();
  }

  slider.max = length;
  slider.oninput = () => seek(Number(slider.value));
  button.onclick = () => (lastTick === null ? play() : pause());
  speed.onchange = () => sound && (sound.playbackRate = Number(speed.value));
  document.onkeydown = (event) => {
    if (event.code !== "Space" || event.target === button || event.target === speed) return;
    event.preventDefault();
    button.click();
  };

  const start = /^#t=(\d+\.?\d*)$/.exec(location.hash);
  seek(start ? Number(start[1]) : 0);
  if (!start && !sound) play(); // browsers let a page start sound only after a click
})();
