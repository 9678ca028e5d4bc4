// The WebSocket to the console's process. It reconnects for ever, and never saves a command for later.

import { AudioClock } from "./clock.js";

const PING_MS = 500;
const EAGER_PINGS = 6;
const SILENT_MS = 3000;
const RETRY_MS = 500;

export class Link extends EventTarget {
  clock = new AudioClock();
  ready = false;
  listening = false;
  #socket = null;
  #replies = new Map();
  #count = 0;
  #pings = 0;
  #pingedAt = 0;
  #heardAt = 0;
  #seen = 0;

  /** Types: each event's, and setup, agreement, absent, lines, frame, sound, picture and closed.
   * Returns a function that stops it. */
  on(type, handle) {
    const listener = (event) => handle(event.detail);
    this.addEventListener(type, listener);
    return () => this.removeEventListener(type, listener);
  }

  start() {
    this.#open();
    let checkedAt = 0;
    setInterval(() => {
      // After this page has itself been frozen, the messages that it missed are still to be read.
      const punctual = performance.now() - checkedAt < 3 * PING_MS;
      checkedAt = performance.now();
      if (this.ready && punctual && checkedAt - this.#heardAt > SILENT_MS) this.#closed("");
      else this.ping(PING_MS);
    }, PING_MS);
  }

  /** Resolves with the service's reply, or with null if the command may not have reached it. */
  send(command) {
    if (!this.ready || this.#socket.readyState !== WebSocket.OPEN) return Promise.resolve(null);
    this.#socket.send(JSON.stringify({ type: "order", n: ++this.#count, command }));
    return new Promise((resolve) => this.#replies.set(this.#count, resolve));
  }

  /** The console sends these for this page, should it close, stall or lose its connection. */
  onParting(commands) {
    if (this.#socket.readyState === WebSocket.OPEN)
      this.#socket.send(JSON.stringify({ type: "parting", commands }));
  }

  ping(unlessWithinMs = 0) {
    const sent = performance.now();
    if (this.#socket?.readyState !== WebSocket.OPEN || sent - this.#pingedAt < unlessWithinMs) return;
    [this.#pingedAt, this.#pings] = [sent, this.#pings + 1];
    this.#socket.send(JSON.stringify({ type: "ping", sent, seen: this.#seen, listening: this.listening }));
  }

  #open() {
    this.#socket = Object.assign(new WebSocket(`${location.origin.replace("http", "ws")}/live`), {
      binaryType: "arraybuffer",
      onopen: () => this.ping(),
      onmessage: ({ data }) => this.#receive(data),
      onclose: ({ reason }) => this.#closed(reason),
    });
    [this.clock, this.#pings] = [new AudioClock(), 0];
  }

  #closed(reason) {
    Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    this.ready = false;
    for (const resolve of this.#replies.values()) resolve(null);
    this.#replies.clear();
    this.#emit("closed", reason);
    setTimeout(() => this.#open(), RETRY_MS);
  }

  #receive(data) {
    if (typeof data === "string") this.#read(JSON.parse(data));
    else this.#unpack(data);
    // Driven by messages as well, because a browser slows the timers of a tab that is out of sight.
    this.ping(this.#pings < EAGER_PINGS || this.clock.error === null ? 40 : PING_MS);
  }

  #read(message) {
    if (message.type === "pong") return this.clock.hear(message);
    if (message.type === "reply") {
      this.#replies.get(message.n)?.(message.reply);
      return this.#replies.delete(message.n);
    }
    if (message.type === "setup") this.ready = true;
    if (message.type === "frame") this.#seen = message.t;
    this.#heardAt = performance.now();
    if (this.ready) this.#emit(message.type, message);
  }

  /** "P", a line of JSON and a JPEG; or "S", the first sample's time, and each person's 16-bit PCM in turn. */
  #unpack(buffer) {
    const view = new DataView(buffer);
    if (view.getUint8(0) === "P".charCodeAt(0)) {
      const bytes = new Uint8Array(buffer);
      const end = bytes.indexOf("\n".charCodeAt(0));
      const caption = JSON.parse(new TextDecoder().decode(bytes.subarray(1, end)));
      return this.#emit("picture", { caption, jpeg: bytes.subarray(end + 1) });
    }
    this.#emit("sound", { t: view.getFloat64(1, true), pcm: new Int16Array(buffer.slice(9)) });
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
