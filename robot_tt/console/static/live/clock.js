// The service's audio clock, as read from this page.
//
// A ping's answer was made between its sending and its return, which bounds the offset between the clocks.
// The middle is right if both ways take as long. On the service's own computer the wall clock is exact.

const KEPT = 20;
// A browser rounds its clocks.
const COARSE_S = 0.003;

export class AudioClock {
  #pongs = [];
  #offset = 0;
  /** The most by which `at` can be wrong, in seconds; null until the clock is set. */
  error = null;

  /** `sent` is performance.now() at the ping; `t` and `wall` are the service's clocks at its answer. */
  hear({ sent, t, wall }) {
    const now = performance.now() / 1000;
    const byWall = wall === null ? null : t - wall + (Date.now() + 0.5) / 1000 - now;
    this.#pongs = [...this.#pongs.slice(1 - KEPT), { low: t - now, high: t - sent / 1000 }];
    let { low, high } = this.#pongs.at(-1);
    for (const pong of this.#pongs.toReversed()) {
      if (pong.low > high || pong.high < low) break; // one of the clocks has moved since
      [low, high] = [Math.max(low, pong.low), Math.min(high, pong.high)];
    }
    const shared = byWall !== null && low - COARSE_S <= byWall && byWall <= high + COARSE_S;
    this.#offset = shared ? Math.min(high, Math.max(low, byWall)) : (low + high) / 2;
    this.error = Math.max(this.#offset - low, high - this.#offset);
  }

  /** The audio time of a performance.now() reading, such as an event's timeStamp. */
  at(milliseconds = performance.now()) {
    return milliseconds / 1000 + this.#offset;
  }
}
