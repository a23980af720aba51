// Sends the microphone's sound to the server, and draws the newest frame that comes back.
(async () => {
  const [canvas, button, level, status] = ["mouth", "listen", "level", "status"].map((id) => document.getElementById(id));
  const MOST_WAITING = 50; // pieces; a server that stalls for longer misses the oldest
  const resting = await (await fetch("/mouth")).json();
  const mouth = new Mouth(canvas, resting);
  let stop = null; // null unless listening
  let nextDrawing = 0;

  function show(frame) {
    mouth.data = { ...resting, frames: [frame] };
    cancelAnimationFrame(nextDrawing);
    nextDrawing = requestAnimationFrame(() => mouth.draw(0));
  }

  async function post(address, body) {
    const reply = await fetch(address, { method: "POST", body }).catch(() => {
      throw new Error("visemic live is no longer running.");
    });
    const content = await reply.json().catch(() => ({ error: `The server said: ${reply.statusText}.` }));
    if (content.error) throw new Error(content.error);
    return content;
  }

  // One request at a time keeps the pieces in order. Those that arrive meanwhile go together.
  function sender(address, port) {
    let [waiting, isSending] = [[], false];
    return async ({ data: piece }) => {
      waiting = [...waiting.slice(1 - MOST_WAITING), piece];
      level.value = 20 * Math.log10(piece.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 1) / 32768);
      if (isSending) return;
      isSending = true;
      try {
        const { frames } = await post(address, joined(waiting.splice(0)));
        if (frames.length && port.onmessage) show(frames.at(-1));
      } catch (error) {
        if (port.onmessage) end(error.message);
      }
      isSending = false;
    };
  }

  function joined(pieces) {
    const whole = new Int16Array(pieces.length * pieces[0].length);
    pieces.forEach((piece, number) => whole.set(piece, number * piece.length));
    return whole;
  }

  async function listen() {
    // Noise suppression takes a held note for noise, and gain control undoes a shout.
    const audio = { noiseSuppression: false, autoGainControl: false, echoCancellation: false };
    const microphone = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
      throw new Error(`The browser gave no microphone: ${error.message}.`);
    });
    const context = new AudioContext();
    let [node, address] = [null, null];
    stop = () => {
      if (node) node.port.onmessage = null;
      if (address) navigator.sendBeacon(`${address}/end`); // it is sent even as the page closes
      microphone.getTracks().forEach((track) => track.stop());
      context.close();
    };
    microphone.getTracks()[0].onended = () => end("The microphone was disconnected.");
    await context.audioWorklet.addModule("/microphone.js");
    ({ address } = await post(`/rates/${Math.round(context.sampleRate)}`));
    node = new AudioWorkletNode(context, "microphone", { channelCount: 1, channelCountMode: "explicit" });
    node.port.onmessage = sender(address, node.port);
    context.createMediaStreamSource(microphone).connect(node).connect(context.destination);
    [button.textContent, status.textContent] = ["Stop", "Listening."];
  }

  function end(message) {
    stop?.();
    stop = null;
    [button.textContent, status.textContent, level.value] = ["Start", message, level.min];
    show(resting.frames[0]);
  }

  button.onclick = async () => {
    button.disabled = true;
    if (stop) end("Stopped.");
    else await listen().catch((error) => end(error.message));
    button.disabled = false;
  };
  addEventListener("pagehide", () => stop && end("Stopped."));
  button.disabled = false;
  show(resting.frames[0]);
})();
