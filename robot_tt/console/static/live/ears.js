// Play the microphones as soon as they can be played without gaps, and measure how late that is.

import { RATE, stereo } from "../shared/sound.js";

// In samples. Sound is never scheduled nearer than the cushion, and what waited longer than that for a whole
// window is cut out.
const CUSHION = 0.008 * RATE;
const WINDOW = 2 * RATE;
const WORTH_CUTTING = 0.004 * RATE;
const BACKLOG = 0.15 * RATE;
const KEPT_DELAYS = 50;

export class Ears {
  #context = null;
  #next = 0;
  #windowEnd = 0;
  #leastSlack = Infinity;
  #owed = 0;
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
    this.#next = this.#windowEnd = this.#owed = 0;
    this.#delays = [];
  }

  /** `pcm` is a piece of each person in turn, from audio time `t`. `heard` says whom to play. */
  play({ t, pcm }, heard, clock) {
    const context = this.#context;
    if (context?.state !== "running") return;
    const [now, length] = [Math.round(context.currentTime * RATE), pcm.length / heard.length];
    const slack = this.#next - now;
    if (slack > BACKLOG) return;
    if (slack < 0) [this.#next, this.#owed] = [now + CUSHION, 0];
    this.#leastSlack = Math.min(this.#leastSlack, slack);
    if (now >= this.#windowEnd) {
      const spare = this.#leastSlack - CUSHION;
      [this.#owed, this.#leastSlack, this.#windowEnd] = [
        spare > WORTH_CUTTING ? spare : 0,
        Infinity,
        now + WINDOW,
      ];
    }
    const cut = Math.min(this.#owed, length);
    this.#owed -= cut;
    if (cut === length) return;
    const source = new AudioBufferSourceNode(context, { buffer: stereo(context, pcm, heard, heard.length) });
    source.connect(context.destination);
    source.start(this.#next / RATE, cut / RATE);

    const output = context.getOutputTimestamp();
    if (output.performanceTime && clock.error !== null) {
      const leaves = clock.at(output.performanceTime + (this.#next / RATE - output.contextTime) * 1000);
      if (this.#delays.push(leaves - t - cut / RATE) > KEPT_DELAYS) this.#delays.shift();
    }
    this.#next += length - cut;
  }
}
