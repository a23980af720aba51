// Runs on the browser's audio thread, and passes on 16-bit samples a fiftieth of a second at a time.
registerProcessor("microphone", class extends AudioWorkletProcessor {
  piece = new Int16Array(Math.round(sampleRate / 50));
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.piece[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.filled < this.piece.length) continue;
      this.port.postMessage(this.piece);
      this.filled = 0;
    }
    return true;
  }
});
