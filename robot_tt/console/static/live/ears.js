// Play the microphones as soon as they can be played without gaps, and measure how late that is.

import { RATE, stereo } from "../shared/sound.js";

const FRAME = 800;
const CUSHION_S = 0.004;
const WINDOW_FRAMES = 40;
const SPARE_S = 0.004;

export class Ears {
  #context = null;
  #next = 0;
  #slack = [];
  #delays = [];

  get on() {
    return this.#context !== null;
  }

  /** From a sound in the room to the same sound leaving this computer, in seconds; null if unknown. */
  get delay() {
    return this.#delays.length ? this.#delays.toSorted((a, b) => a - b)[this.#delays.length >> 1] : null;
  }

  toggle() {
    this.#context?.close();
    this.#context = this.on ? null : new AudioContext({ sampleRate: RATE, latencyHint: 0.008 });
    [this.#next, this.#slack, this.#delays] = [0, [], []];
  }

  /** `pcm` is a frame of each track in turn, ending at audio time `t`. `heard` says which tracks to play. */
  play(pcm, t, heard, clock) {
    const context = this.#context;
    if (context?.state !== "running" || !pcm.length) return;
    const slack = this.#next - context.currentTime;
    this.#slack.push(Math.max(0, slack));
    let skip = 0;
    if (slack < 0) {
      this.#next = context.currentTime + CUSHION_S;
    } else if (slack > 0.2) {
      return; // a burst after a stall
    } else if (this.#slack.length >= WINDOW_FRAMES) {
      const spare = Math.min(...this.#slack.splice(0)) - CUSHION_S;
      if (spare > SPARE_S) skip = Math.min(Math.round(spare * RATE), FRAME - 1);
    }
    const source = new AudioBufferSourceNode(context, { buffer: stereo(context, pcm, FRAME, heard) });
    source.connect(context.destination);
    source.start(this.#next, skip / RATE);

    const output = context.getOutputTimestamp();
    if (output.performanceTime && clock.error !== null) {
      const leaves = clock.at(output.performanceTime + (this.#next - output.contextTime) * 1000);
      this.#delays = [...this.#delays.slice(-20), leaves - (t - (FRAME - skip) / RATE)];
    }
    this.#next += (FRAME - skip) / RATE;
  }
}
