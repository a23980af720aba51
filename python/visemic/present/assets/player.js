
// The page around the mouths. A link that ends in #t=1.25 opens paused at that time.
(() => {
  const element = (id) => document.getElementById(id);
  const add = (parent, tag, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));
  const data = JSON.parse(element("data").textContent);
  const [button, slider, speed, track] = ["play", "scrub", "speed", "phones"].map(element);
  const film = data.video && add(add(element("mouths"), "figure"), "video", { src: data.video, playsInline: true });
  if (film) add(film.parentNode, "figcaption", { textContent: "The video" });
  const sound = film || (data.sound && add(document.body, "audio", { src: data.sound }));
  const PIXELS_PER_SECOND = 300;
  const length = Math.max(data.duration, 0.001);
  const frameTimes = data.mouths[0].times;
  let time = 0;
  let lastTick = null; // null while paused
  let nextTick = 0;

  const mouths = data.mouths.map((mouth) => {
    const figure = add(element("mouths"), "figure");
    const canvas = add(figure, "canvas", { width: 1200, height: 800, role: "img", ariaLabel: "A moving mouth" });
    const caption = add(figure, "figcaption", { textContent: mouth.label });
    if (mouth.note) add(caption, "small", { textContent: mouth.note });
    return new Mouth(canvas, mouth);
  });

  // A cell is as wide as its phone is long, unless its name needs more.
  const cells = data.phones.map(([name, start, end]) => {
    const cell = add(track, "span", { textContent: name, onclick: () => seek((start + end) / 2) });
    cell.style.minWidth = `${Math.min(end - start, 1) * PIXELS_PER_SECOND}px`;
    return cell;
  });

  const frameAt = (moment) => Math.max(0, frameTimes.findLastIndex((start) => start <= moment + 1e-6));

  function showPhone() {
    const now = data.phones.findIndex(([, start, end]) => start <= time && time < end);
    track.querySelector(".now")?.classList.remove("now");
    if (now < 0) return;
    const [cell, [, start, end]] = [cells[now], data.phones[now]];
    cell.classList.add("now");
    track.scrollLeft = cell.offsetLeft + cell.offsetWidth * Mouth.ramp(time, start, end) - track.clientWidth / 2;
  }

  function show() {
    for (const mouth of mouths) mouth.draw(time);
    showPhone();
    slider.value = time;
    slider.ariaValueText = `${time.toFixed(2)} seconds`;
    element("clock").textContent = `${time.toFixed(2)} / ${data.duration.toFixed(2)} s\nframe ${frameAt(time)}`;
  }

  function seek(to) {
    time = Math.min(length, Math.max(0, to));
    if (sound) {
      sound.currentTime = time;
      sound.playbackRate = Number(speed.value);
      // The lips may outlast the sound, which would start again if it were played at its end.
      if (lastTick !== null && !(time >= sound.duration)) sound.play().catch(() => sound.paused && pause());
    }
    show();
  }

  function step(frames) {
    pause();
    seek(frameTimes[Math.min(frameTimes.length - 1, Math.max(0, frameAt(time) + frames))]);
  }

  function tick() {
    const now = performance.now();
    time = sound && !sound.paused ? sound.currentTime : time + ((now - lastTick) / 1000) * speed.value;
    time = Math.min(time, length);
    lastTick = now;
    show();
    if (time < length) nextTick = requestAnimationFrame(tick);
    else pause();
  }

  function play() {
    lastTick = performance.now();
    button.textContent = "Pause";
    seek(time < length ? time : 0);
    nextTick = requestAnimationFrame(tick);
  }

  function pause() {
    cancelAnimationFrame(nextTick);
    lastTick = null;
    button.textContent = "Play";
    if (sound) sound.pause();
  }

  // Media keys, headphones and the browser's own controls act on the sound directly.
  if (sound) {
    sound.onplay = () => !sound.paused && lastTick === null && play();
    sound.onpause = () => {
      if (!sound.paused || sound.ended || lastTick === null) return;
      pause();
      seek(sound.currentTime);
    };
  }

  const keys = {
    " ": () => button.click(),
    ArrowLeft: (event) => (event.shiftKey ? seek(time - 1) : step(-1)),
    ArrowRight: (event) => (event.shiftKey ? seek(time + 1) : step(1)),
    Home: () => seek(0),
    End: () => seek(length),
  };
  document.onkeydown = (event) => {
    const synonym = event.target === slider && { ArrowDown: "ArrowLeft", ArrowUp: "ArrowRight" }[event.key];
    const action = keys[synonym || event.key];
    const taken = event.target === speed || (event.key === " " && event.target.tagName === "BUTTON");
    if (!action || taken || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action(event);
  };
  slider.max = length;
  slider.oninput = () => seek(Number(slider.value));
  button.onclick = () => (lastTick === null ? play() : pause());
  element("back").onclick = () => step(-1);
  element("forward").onclick = () => step(1);
  speed.onchange = () => sound && (sound.playbackRate = Number(speed.value));
  addEventListener("pagehide", pause);

  const start = /^#t=(\d+\.?\d*)$/.exec(location.hash);
  seek(start ? Number(start[1]) : 0);
  if (!start && !sound) play(); // browsers let a page start sound only after a click
})();
