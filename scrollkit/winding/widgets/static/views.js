// The explorer's three views. They share a `scene`: its cloud, slice and marks, and act(method, arguments).

const MARKS = { agreeing: "#00875a", disagreeing: "#e0162b", cut: "#777" };

/** What the views have in common. Each gives its `lens()`: how a patch's four numbers become a place in its world. */
class CloudView {
  constructor(scene, name, title, options = {}) {
    Object.assign(this, { scene, name, raster: new Raster(scene.cloud) });
    this.port = new Viewport({
      label: title,
      draw: (context) => this.draw(context),
      click: (point) => this.choose(point),
      hover: (point) => this.hover(point),
      grab: (point, event) => this.grab(point, event),
      ...options,
    });
    this.tip = make("div", { class: "tip" });
    this.node = this.port.node;
    this.node.classList.add(name);
    this.node.append(make("div", { class: "title" }, title), this.tip);
    this.port.fit(this.box());
  }

  /** The lens with the viewport's pan and zoom. */
  screenLens() {
    const lens = this.lens(), origin = this.port.toScreen([0, 0]);
    const [across, down] = [lens.across, lens.down].map((weights, axis) =>
      weights.map((weight, place) => weight * this.port.scale[axis] + (place === 4 ? origin[axis] : 0)));
    return { ...lens, across, down };
  }

  /** Where the rows of four numbers in a flat array lie, through a lens. */
  static through({ across, down }, places) {
    return Array.from({ length: places.length / 4 }, (_, row) =>
      [across, down].map((weights) => weights.reduce((sum, weight, axis) => sum + weight * (axis < 4 ? places[4 * row + axis] : 1), 0)));
  }

  /** Zoom to some places, and show at least `margins` to each side. */
  zoomTo(places, margins) {
    const points = CloudView.through(this.lens(), places);
    const spans = [0, 1].map((axis) => spanOf(points.map((point) => point[axis])));
    this.port.show([0, 1].flatMap((end) => spans.map((span, axis) => span[end] + (2 * end - 1) * margins[axis])));
  }

  draw(context) {
    const lens = this.screenLens(), { marks } = this.scene;
    const lines = (places, colour, width) => {
      context.beginPath();
      CloudView.through(lens, places).forEach((point, end) => context[end % 2 ? "lineTo" : "moveTo"](...point));
      Object.assign(context, { strokeStyle: colour, lineWidth: width });
      context.stroke();
    };
    const inSlice = (places) => places.filter((_, at) => !lens.slice || Math.abs(places[at - (at % 4) + 2] - this.scene.slice[0]) <= this.scene.slice[1] / 2);
    const outlines = (places, shape, width) => {
      context.beginPath();
      for (const point of CloudView.through(lens, inSlice(places))) shape(...point);
      for (const [strokeStyle, lineWidth] of [["#fff", width + 2], ["#111", width]]) Object.assign(context, { strokeStyle, lineWidth }).stroke();
    };
    this.raster.update(lens, this.port.size);
    this.guides?.(context);
    if (!lens.slice || this.scene.slice[1] > extent(this.scene.cloud.spans[2])) lines(marks.all, "#8885", 1);
    context.drawImage(this.raster.canvas, 0, 0, ...this.port.size);
    this.overlay(context, lines);

    context.setLineDash([3, 3]);
    lines(marks.cut, MARKS.cut, 2);
    context.setLineDash([]);
    lines([...marks.agreeing, ...marks.disagreeing], "#fff", 4.5);
    for (const state of ["agreeing", "disagreeing"]) lines(marks[state], MARKS[state], 2.2);
    const isAlone = marks.selected.length === 4, radius = this.raster.radius / SUBPIXELS + (isAlone ? 4 : 1.2);
    const side = 2 * (this.raster.radius / SUBPIXELS + 1.5);
    outlines(marks.pinned, (x, y) => context.rect(x - side / 2, y - side / 2, side, side), 1.2);
    outlines(marks.selected, (x, y) => (context.moveTo(x + radius, y), context.arc(x, y, radius, 0, 7)), isAlone ? 2 : 1);
    if (this.lasso) {
      context.beginPath();
      this.lasso.forEach((point) => context.lineTo(...this.port.toScreen(point)));
      Object.assign(context, { fillStyle: "#1565c033", strokeStyle: "#1565c0", lineWidth: 1.5 }).closePath();
      context.fill("evenodd");
      context.stroke();
    }
  }

  overlay() {}

  choose(place) {
    const point = this.raster.pick(this.port.toScreen(place));
    this.scene.act("select", { patches: point === null ? [] : point * this.scene.cloud.stride });
  }

  hover(place) {
    const { cloud } = this.scene, point = place && this.raster.pick(this.port.toScreen(place));
    this.tip.textContent = point === null ? "" : `number ${point * cloud.stride}, layer ${Math.floor(cloud.rows[3][point] + 1e-5)}`;
    this.port.canvas.style.cursor = point === null ? "" : "pointer";
  }

  grab(start, event) {
    if (!event.shiftKey) return null;
    this.lasso = [start];
    return {
      move: (point) => (this.lasso.push(point), this.port.redraw()),
      end: () => {
        this.scene.act("encircle", { within: this.name, outline: this.lasso });
        this.lasso = null;
      },
    };
  }
}

const extent = ([low, high]) => high - low;
const middle = ([low, high]) => (low + high) / 2;

/** The scroll on a turntable. From straight above it looks as the cross-section does, so nothing is mirrored. */
class ScrollView extends CloudView {
  turn = 0.5;
  tilt = 0.85;

  constructor(scene) {
    super(scene, "scroll", "Scroll");
  }

  get reach() {
    const [x, y, z] = this.scene.cloud.spans.map(extent);
    return Math.hypot(Math.max(x, y), z) / 2 || 1;
  }

  box() {
    return [-1, -1, 1, 1].map((side) => side * this.reach);
  }

  lens() {
    const [cos, sin, level, steep] = [this.turn, this.tilt].flatMap((angle) => [Math.cos(angle), Math.sin(angle)]);
    const centred = (weights) => [...weights, 0, -weights.reduce((sum, weight, axis) => sum + weight * middle(this.scene.cloud.spans[axis]), 0)];
    const away = centred([-sin * level, -cos * level, steep].map((weight) => weight / this.reach));
    return { across: centred([cos, -sin, 0]), down: centred([sin * steep, cos * steep, level]), away, isSolid: true, fill: 1.6 };
  }

  /** The plane of the cross-section. */
  overlay(context, lines) {
    const [[x0, x1], [y0, y1]] = this.scene.cloud.spans;
    const corners = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]].map((corner) => [...corner, this.scene.slice[0], 0]);
    lines(corners.flatMap((corner, place) => [...corner, ...corners[(place + 1) % 4]]), "#1565c088", 1);
  }

  grab(start, event) {
    if (event.shiftKey) return null;
    const { turn, tilt } = this;
    let hasMoved = false;
    const move = (_, { clientX, clientY }) => {
      const [across, down] = [clientX - event.clientX, clientY - event.clientY];
      if (!(hasMoved ||= Math.hypot(across, down) > CLICK_PIXELS)) return;
      this.turn = turn - across / 120;
      this.tilt = clamp(tilt + down / 120, -Math.PI / 2, Math.PI / 2);
      this.port.redraw();
    };
    return { move, end: () => hasMoved || this.choose(start) };
  }
}

class SectionView extends CloudView {
  constructor(scene) {
    super(scene, "section", "Cross-section");
  }

  box() {
    const [[x0, x1], [y0, y1]] = this.scene.cloud.spans;
    return [x0, y0, x1, y1];
  }

  lens() {
    const [height, thickness] = this.scene.slice;
    return { across: [1, 0, 0, 0, 0], down: [0, 1, 0, 0, 0], slice: [height - thickness / 2, height + thickness / 2], fill: 0.3 };
  }
}

/** The sheet laid flat: layers across, and z down. */
class SheetView extends CloudView {
  constructor(scene) {
    super(scene, "sheet", "Unrolled sheet", { stretch: true, moved: () => this.keepHeight() });
  }

  box() {
    const [, , z, [first, last]] = this.scene.cloud.spans, room = extent(z) || 1;
    return [first - 0.045 * (last - first) - 0.1, z[0] - 0.14 * room, last + 0.1, z[1] + 0.1 * room];
  }

  /** A sheet is far longer than high, so zooming widens it alone until its proportions are about true. */
  keepHeight() {
    const { port } = this, turnLength = (Math.PI / 2) * extent(this.scene.cloud.spans[0]) || 1;
    const whole = port.scaleFor(port.box)[1];
    port.scale[1] = port.isFitted || port.scale[0] <= port.scaleFor(port.box)[0] ? whole : Math.max(whole, port.scale[0] / turnLength);
    const half = (0.48 * port.size[1]) / port.scale[1];
    port.centre[1] = clamp(port.centre[1], port.box[1] + half, port.box[3] - half);
  }

  lens() {
    return { across: [0, 0, 0, 1, 0], down: [0, 0, 1, 0, 0], fill: 0.55 };
  }

  /** The band that the cross-section shows. */
  guides(context) {
    const [height, thickness] = this.scene.slice;
    context.fillStyle = "#1565c022";
    context.fillRect(0, this.port.toScreen([0, height - thickness / 2])[1], this.port.size[0], thickness * this.port.scale[1]);
  }

  /** The layers' numbers along the foot. */
  overlay(context) {
    const { port } = this, [left, , right] = port.visible, [width, foot] = port.size;
    const step = [1, 2, 5, 10, 20, 50, 100].find((layers) => layers * port.scale[0] > 22) ?? 1000;
    const style = getComputedStyle(this.node);
    Object.assign(context, { fillStyle: style.backgroundColor }).fillRect(0, foot - 17, width, 17);
    Object.assign(context, { fillStyle: style.color, font: "11px system-ui", textAlign: "center" });
    const [first, last] = this.scene.cloud.spans[3].map((turns) => Math.floor(turns + 1e-5));
    for (let layer = step * Math.ceil(Math.max(left - 1, first) / step); layer <= Math.min(right, last); layer += step) {
      const [start, end] = [layer, layer + 1].map((turns) => port.toScreen([turns, 0])[0]);
      const text = step === 1 && end - start > 70 ? `layer ${layer}` : String(layer + 0);
      context.fillText(text, middle([Math.max(start, 0), Math.min(end, width)]), foot - 4);
      if (step === 1) context.fillRect(start, foot - 17, 0.6, 6);
    }
  }
}
