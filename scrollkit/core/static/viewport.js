// A canvas to pan and zoom. World coordinates have y downward; screen coordinates are CSS pixels.

const CLICK_PIXELS = 4;
const SCROLLING_MS = 400;

/**
 * Put `node` in the page and give it a height. Of the options only `draw` is needed:
 *   draw(context)        paint, in screen coordinates
 *   moved()              the view or its size has changed
 *   click(point, event)  a press that hardly moved
 *   hover(point, event)  `point` is null once the pointer has left
 *   grab(point, event)   give {move(point, event), end(point)} to take over a left-button drag, which otherwise pans
 *   stretch              fit x and y each to the canvas, where they have different units
 *   closest              the most screen pixels to a world unit
 */
class Viewport {
  constructor(options) {
    Object.assign(this, { options, box: [0, 0, 1, 1], centre: [0, 0], scale: [1, 1], size: [0, 0], isFitted: true });
    this.canvas = make("canvas", { tabindex: 0, role: "img", "aria-label": options.label ?? "" });
    const buttons = [
      makeButton("+", () => this.zoom(2), { "aria-label": "Zoom in", title: "Zoom in" }),
      makeButton("−", () => this.zoom(0.5), { "aria-label": "Zoom out", title: "Zoom out" }),
      makeButton("⌂", () => this.fit(), { "aria-label": "Show all", title: "Show all" }),
    ];
    this.node = make("div", { class: "viewport" }, this.canvas, make("div", { class: "zoom" }, ...buttons));
    this.closing = new AbortController();
    this.listen();
    this.resizes = new ResizeObserver(() => this.resize());
    this.resizes.observe(this.canvas);
  }

  listen() {
    const { canvas, options } = this;
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => options.hover?.(this.pointOf(event), event));
    canvas.addEventListener("pointerleave", (event) => options.hover?.(null, event));
    canvas.addEventListener("contextmenu", (event) => (event.preventDefault(), event.stopPropagation()));
    // Someone who is scrolling through the notebook isn't caught by a canvas that passes under the pointer.
    const wheel = (event) => {
      const isScrolling = event.timeStamp - this.scrolled < SCROLLING_MS;
      if (event.target !== canvas || isScrolling) this.scrolled = event.timeStamp;
    };
    document.addEventListener("wheel", wheel, { capture: true, passive: true, signal: this.closing.signal });
    canvas.addEventListener("wheel", (event) => {
      if (this.scrolled === event.timeStamp) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
      this.zoom(2 ** (-clamp(pixels, -150, 150) / 240), this.pointOf(event));
    });
  }

  toScreen(point) {
    return [0, 1].map((axis) => (point[axis] - this.centre[axis]) * this.scale[axis] + this.size[axis] / 2);
  }

  toWorld(point) {
    return [0, 1].map((axis) => (point[axis] - this.size[axis] / 2) / this.scale[axis] + this.centre[axis]);
  }

  pointOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return this.toWorld([event.clientX - left, event.clientY - top]);
  }

  /** The world's [x0, y0, x1, y1] that is in sight. */
  get visible() {
    return [...this.toWorld([0, 0]), ...this.toWorld(this.size)];
  }

  scaleFor([x0, y0, x1, y1]) {
    const scale = [x1 - x0, y1 - y0].map((side, axis) => (0.96 * (this.size[axis] || 1)) / (side || 1));
    return this.options.stretch ? scale : scale.map(() => Math.min(...scale));
  }

  /** Show the whole world, which is `box` from now on. */
  fit(box = this.box) {
    this.box = box;
    this.show(box);
    this.isFitted = true;
  }

  /** Bring a part of the world into sight. */
  show(box) {
    this.wanted = this.size[0] ? null : box;
    this.place([(box[0] + box[2]) / 2, (box[1] + box[3]) / 2], this.scaleFor(box));
  }

  zoom(factor, about = this.centre) {
    const whole = this.scaleFor(this.box)[0];
    const closest = Math.max(this.options.closest ?? 2000 * whole, whole);
    const by = clamp(this.scale[0] * factor, whole / 2, closest) / this.scale[0];
    const centre = about.map((fixed, axis) => fixed + (this.centre[axis] - fixed) / by);
    this.place(centre, this.scale.map((scale) => scale * by));
  }

  place(centre, scale = this.scale) {
    this.centre = centre.map((value, axis) => clamp(value, this.box[axis], this.box[axis + 2]));
    Object.assign(this, { scale, isFitted: false });
    if (this.size[0]) this.options.moved?.();
    this.redraw();
  }

  press(event) {
    const { canvas, options } = this;
    if (!event.isPrimary) return;
    const start = this.pointOf(event);
    const tool = event.button === 0 && options.grab?.(start, event);
    let hasMoved = false;
    canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (move) => {
      if (!move.isPrimary) return;
      hasMoved ||= Math.hypot(move.clientX - event.clientX, move.clientY - event.clientY) > CLICK_PIXELS;
      const point = this.pointOf(move);
      if (tool) tool.move(point, move);
      else if (hasMoved) this.place(this.centre.map((value, axis) => value + start[axis] - point[axis]));
    };
    canvas.onpointerup = canvas.onpointercancel = (release) => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      if (tool) tool.end(this.pointOf(release));
      else if (!hasMoved && event.button === 0 && release.type === "pointerup") options.click?.(start, event);
    };
  }

  resize() {
    const { clientWidth, clientHeight } = this.canvas;
    if (!clientWidth || !clientHeight) return;
    this.size = [clientWidth, clientHeight];
    if (this.isFitted) this.fit();
    else if (this.wanted) this.show(this.wanted);
    else this.place(this.centre);
  }

  /** Paint at the next frame, however often this is called before it. */
  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      const { canvas } = this;
      const [width, height] = this.size.map((side) => Math.round(side * devicePixelRatio));
      if (!width) return;
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      const context = canvas.getContext("2d");
      context.reset();
      context.scale(width / this.size[0], height / this.size[1]);
      this.options.draw(context);
    });
  }

  close() {
    this.resizes.disconnect();
    this.closing.abort();
  }
}
