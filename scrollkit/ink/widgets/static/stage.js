// A viewport on a picture that the kernel draws. Until a new frame comes, the last one moves with the view, over a
// small copy of the whole.

const MOST_FRAME_PIXELS = 1.2e6;
const INSET_PIXELS = 120;

async function decoded({ jpeg, box }) {
  return { bitmap: await createImageBitmap(new Blob([jpeg], { type: "image/jpeg" })), box };
}

/** The largest of 1, 2 and 5 times a power of ten that is at most `value`. */
function roundDown(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [5, 2, 1].find((digit) => digit * power <= value * 1.000001);
}

function length(um) {
  return um >= 1000 ? `${figures(um / 1000)} mm` : um && um < 0.1 ? `${figures(um * 1000)} nm` : `${figures(um)} µm`;
}

/** Stroke the current path so that it shows on any ground. */
function outline(context, colour = "#fff", width = 1.5) {
  for (const [strokeStyle, lineWidth] of [["#000a", width + 2], [colour, width]]) {
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  }
}

function caption(context, text, x, y, textAlign = "left") {
  const style = { font: "600 12px system-ui, sans-serif", fillStyle: "#fff", strokeStyle: "#000c", lineWidth: 3, lineJoin: "round" };
  Object.assign(context, style, { textAlign });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

class Stage extends Viewport {
  /** The options are a Viewport's, with `decorate(context)` in place of `draw`. */
  constructor(options) {
    super({ ...options, draw: (context) => this.draw(context) });
  }

  /** What to ask the kernel for: the part in sight, and the pixels on its longer side. */
  get request() {
    const box = this.visible.map((side, index) => Math[index < 2 ? "max" : "min"](side, this.box[index]));
    const [width, height] = [box[2] - box[0], box[3] - box[1]].map((side) => side * this.scale[0]);
    const density = Math.min(devicePixelRatio, Math.sqrt(MOST_FRAME_PIXELS / (width * height)));
    return this.size[0] ? { box, side: Math.ceil(Math.max(width, height) * density) } : { box: this.box, side: 256 };
  }

  async load(frame) {
    const old = [this.image, this.overview];
    [this.image, this.overview] = await Promise.all([frame.image, frame.overview].map(decoded));
    for (const picture of old) picture?.bitmap.close();
    this.redraw();
  }

  /** A box of the world as [x, y, width, height] on the screen. */
  rectangle(box) {
    const [[x0, y0], [x1, y1]] = [box.slice(0, 2), box.slice(2)].map((corner) => this.toScreen(corner));
    return [x0, y0, x1 - x0, y1 - y0];
  }

  /** Begin a path through points of the world. */
  trace(context, points) {
    context.beginPath();
    for (const point of points) context.lineTo(...this.toScreen(point));
  }

  /** The number of the point that is within reach of a press at `point`, or -1. */
  near(points, point) {
    return points.findLastIndex((other) => other && Math.hypot(other[0] - point[0], other[1] - point[1]) * this.scale[0] < 9);
  }

  inside(point) {
    return point.map((value, axis) => clamp(value, this.box[axis], this.box[axis + 2]));
  }

  contains(point) {
    return this.inside(point).every((value, axis) => value === point[axis]);
  }

  draw(context) {
    if (!this.image) return;
    const pictures = String(this.image.box) === String(this.request.box) ? [this.image] : [this.overview, this.image];
    for (const { bitmap, box } of pictures) context.drawImage(bitmap, ...this.rectangle(box));
    context.save();
    this.options.decorate(context);
    context.restore();
    if (this.scale[0] > 1.5 * this.scaleFor(this.box)[0]) this.drawInset(context);
  }

  /** The whole picture in a corner, with a frame round what is in sight. */
  drawInset(context) {
    const scale = INSET_PIXELS / Math.max(this.box[2], this.box[3]);
    const [width, height] = [this.box[2] * scale, this.box[3] * scale];
    const [left, top] = [this.size[0] - width - 8, 8];
    const [x0, y0, x1, y1] = this.request.box.map((side) => side * scale);
    context.drawImage(this.overview.bitmap, left, top, width, height);
    context.beginPath();
    context.rect(left, top, width, height);
    context.rect(left + x0, top + y0, x1 - x0, y1 - y0);
    outline(context, "#fff", 1);
  }

  drawScaleBar(context) {
    const um = roundDown(120 / this.scale[0]);
    const y = this.size[1] - 12;
    context.beginPath();
    context.moveTo(12, y);
    context.lineTo(12 + um * this.scale[0], y);
    outline(context, "#fff", 3);
    caption(context, length(um), 12, y - 8);
  }
}
