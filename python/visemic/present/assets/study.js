"use strict";

// One viewer's trials. The server holds all progress, so a reload carries on where it left off.
(() => {
  const element = (id) => document.getElementById(id);
  const say = (text) => (element("message").textContent = text);
  const SLOW_MS = 1500, REPLY_MS = 8000, DOWNLOAD_MS = 60000;
  const sound = new Audio();
  const clips = ["left", "right"].map((side) => {
    const [canvas, bar, play, choose] = element(side).children;
    return { side, canvas, bar, play, choose };
  });
  let trial = null;
  let current = false; // whether `trial` is known to agree with the server
  let unconfirmed = null; // the position of a choice that was sent but not acknowledged

  // Returns the status and the body; the status is 0 if no whole reply came in time.
  async function request(path, method) {
    const aborter = new AbortController();
    const slow = setTimeout(say, SLOW_MS, "Waiting for the server…");
    let limit = setTimeout(() => aborter.abort(), REPLY_MS);
    try {
      const response = await fetch(path, { method, signal: aborter.signal });
      clearTimeout(limit);
      limit = setTimeout(() => aborter.abort(), DOWNLOAD_MS);
      return [response.status, [200, 409].includes(response.status) ? await response.json() : null];
    } catch {
      return [0, null];
    } finally {
      [slow, limit].forEach(clearTimeout);
      say("");
    }
  }

  // `consequence` tells the viewer what a failure means for their work.
  async function ask(path, method, consequence) {
    const [status, body] = await request(path, method);
    if (status === 200) return body;
    if (status === 404) location.reload(); // another study is served here now, as its page will say
    if (status !== 409) throw new Error(`The server ${status ? "had an error" : "did not answer"}. ${consequence}`);
    unconfirmed = null;
    await load(); // this page had fallen behind, perhaps because another was open
    throw new Error(body.error);
  }

  const tell = (step, clip, consequence) => ask(`${trial.position}/${step}/${clip.side}`, "POST", consequence);

  async function load() {
    current = false;
    const unknown = "Your last choice may or may not be saved; earlier ones are.";
    const next = await ask("trial", "GET", unconfirmed ? unknown : "The pair could not be loaded. Any choices so far are saved.");
    if (unconfirmed) say(next.position === unconfirmed ? "Your choice was not saved. Please choose again." : "Your choice was saved.");
    [trial, current, unconfirmed] = [next, true, null];
    element("trial").hidden = !trial.position;
    element("done").hidden = Boolean(trial.position);
    if (!trial.position) return;
    element("position").textContent = trial.position;
    sound.src = trial.sound;
    for (const clip of clips) {
      clip.canvas.width = Math.min(1200, clip.canvas.clientWidth * devicePixelRatio); // more would be slow on a phone
      clip.canvas.height = (clip.canvas.width * 2) / 3;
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
    await tell("start", clip, "Any choices so far are saved. Try to play the clip again shortly.");
    element(clip.side).classList.add("playing");
    try {
      await playThrough(clip);
    } finally {
      sound.pause();
      clip.mouth.draw(0);
      element(clip.side).classList.remove("playing");
    }
    await tell("finish", clip, "Any choices so far are saved, but please play that clip again.");
    trial.watched[clip.side] = true;
  }

  async function choose(clip) {
    [current, unconfirmed] = [false, trial.position];
    await tell("choose", clip, "Your choice may or may not be saved; earlier ones are.");
    unconfirmed = null;
    await load();
  }

  // Every button is off until the action ends.
  async function run(action) {
    for (const clip of clips) clip.play.disabled = clip.choose.disabled = true;
    element("retry").hidden = true;
    say("");
    await action().catch((error) => say(error.message));
    element("retry").hidden = current;
    if (!current || !trial.position) return;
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
  element("retry").onclick = () => run(load);
  run(load);
})();
