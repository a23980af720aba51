"use strict";

// One viewer's trials. The server holds all progress, so a reload carries on where it left off.
(() => {
  const element = (id) => document.getElementById(id);
  const sound = new Audio();
  const clips = ["left", "right"].map((side) => {
    const [canvas, bar, play, choose] = element(side).children;
    return { side, canvas, bar, play, choose };
  });
  let trial = null;

  async function ask(path, method = "GET") {
    const response = await fetch(path, { method }).catch(() => null);
    if (response?.ok) return response.json();
    if (response?.status !== 409) throw new Error("The server did not answer. Earlier choices are saved: try again shortly.");
    await load(); // this page had fallen behind, perhaps because another was open
    throw new Error((await response.json()).error);
  }

  const tell = (step, clip) => ask(`${trial.position}/${step}/${clip.side}`, "POST");

  async function load() {
    const next = await ask("trial");
    element("trial").hidden = !next.position;
    element("done").hidden = Boolean(next.position);
    if (!next.position) return;
    trial = next;
    element("position").textContent = trial.position;
    sound.src = trial.sound;
    for (const clip of clips) {
      clip.mouth = new Mouth(clip.canvas, trial[clip.side]);
      clip.mouth.draw(0);
    }
  }

  // Fails if the page is hidden or a media key pauses it, since the clip is then not seen whole.
  function playThrough(clip) {
    return new Promise((resolve, reject) => {
      const interrupted = () => reject(new Error("The clip was interrupted. Play it again."));
      document.onvisibilitychange = interrupted;
      sound.onpause = () => sound.ended || interrupted();
      sound.onended = resolve;
      const draw = () => {
        if (sound.paused) return;
        clip.mouth.draw(sound.currentTime);
        clip.bar.value = sound.currentTime / sound.duration;
        requestAnimationFrame(draw);
      };
      sound.currentTime = 0;
      sound.play().then(draw, () => reject(new Error("The browser could not play the sound.")));
    });
  }

  async function watch(clip) {
    await tell("start", clip);
    element(clip.side).classList.add("playing");
    try {
      await playThrough(clip);
    } finally {
      sound.pause();
      clip.mouth.draw(0);
      element(clip.side).classList.remove("playing");
    }
    await tell("finish", clip);
    trial.watched[clip.side] = true;
  }

  async function choose(clip) {
    await tell("choose", clip);
    await load();
  }

  // Every button is off until the action ends.
  async function run(action) {
    for (const clip of clips) clip.play.disabled = clip.choose.disabled = true;
    element("message").textContent = "";
    await action().catch((error) => (element("message").textContent = error.message));
    if (!trial) return;
    for (const clip of clips) {
      clip.bar.value = Number(trial.watched[clip.side]);
      clip.play.disabled = false;
      clip.choose.disabled = !(trial.watched.left && trial.watched.right);
    }
  }

  for (const clip of clips) {
    clip.play.onclick = () => run(() => watch(clip));
    clip.choose.onclick = () => run(() => choose(clip));
  }
  run(load);
})();
