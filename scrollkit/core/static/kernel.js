// The browser's half of core/widget: requests, replies and news.

const ARRAYS = {
  uint8: Uint8Array, int8: Int8Array, uint16: Uint16Array, int16: Int16Array,
  uint32: Uint32Array, int32: Int32Array, float32: Float32Array, float64: Float64Array,
};
const SLOW_MS = 1500;

/** Put a message's buffers back in their places, as flat typed arrays with a `shape`. */
function unpack(value, buffers) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => unpack(item, buffers));
  if (!("$buffer" in value)) {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, unpack(item, buffers)]));
  }
  // The copy starts at byte 0, as a typed array needs.
  const part = buffers[value.$buffer];
  const bytes = part.buffer ? part.buffer.slice(part.byteOffset, part.byteOffset + part.byteLength) : part;
  return Object.assign(new ARRAYS[value.dtype](bytes), { shape: value.shape });
}

/**
 * One view's line to the kernel. Put `notice` in the page: it shows errors, and says when the kernel is slow.
 * `root` has aria-busy while a request is open, and counts the finished ones in data-answered.
 */
class Kernel {
  constructor(model, root, onNews = () => {}) {
    Object.assign(this, { model, root, onNews, pending: [], turns: new Map(), open: 0, answered: 0 });
    this.view = Math.random().toString(36).slice(2);
    this.errors = make("div", { class: "errors", role: "alert", title: "Click to dismiss", onclick: () => this.warn("") });
    this.waiting = make("div", { class: "waiting", role: "status" });
    this.notice = make("div", { class: "notice" }, this.errors, this.waiting);
    this.listener = (message, buffers) => this.receive(unpack(message, buffers));
    model.on("msg:custom", this.listener);
  }

  /** Call the widget's `on_<action>(**details)`. Gives its reply, or null once its error is on show. */
  async ask(action, details = {}, buffers = []) {
    this.count(1);
    const reply = await new Promise((resolve) => {
      this.pending.push(resolve);
      try {
        this.model.send({ view: this.view, action, ...details }, undefined, buffers);
      } catch {
        this.pending.pop()({ error: "The kernel has stopped. Run the cell again." });
      }
    });
    // The caller has used the reply by the time that this runs.
    setTimeout(() => this.count(-1));
    if (!reply.error) return reply;
    this.warn(reply.error);
    return null;
  }

  /** Run an async `job` once the one of the same name has ended, unless a newer one comes first. For sliders and pans. */
  async latest(name, job) {
    const isRunning = this.turns.has(name);
    this.turns.set(name, job);
    if (isRunning) return;
    this.count(1);
    try {
      for (let next; (next = this.turns.get(name)); ) {
        this.turns.set(name, null);
        await next();
      }
    } finally {
      this.turns.delete(name);
      this.count(-1);
    }
  }

  receive(message) {
    if (message.view === this.view) this.pending.shift()(message);
    else if (!message.view) this.onNews(message);
  }

  count(change) {
    this.open += change;
    this.root.setAttribute("aria-busy", this.open > 0);
    if (change < 0) this.root.dataset.answered = ++this.answered;
    if (change > 0 && this.open > 1) return;
    clearTimeout(this.timer);
    this.waiting.textContent = "";
    if (this.open) this.timer = setTimeout(() => (this.waiting.textContent = "Waiting for the kernel…"), SLOW_MS);
  }

  /** Show an error, or with "" take it away. */
  warn(message) {
    this.errors.textContent = message && `⚠ ${message}`;
  }

  close() {
    clearTimeout(this.timer);
    this.model.off("msg:custom", this.listener);
  }
}
