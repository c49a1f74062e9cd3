// Painting, saving and training. A stroke is drawn here until a frame that includes it has come.

const BRUSH = { min: 0, max: 10, step: 0.25 }; // the diameter in pixels, in octaves

class Labelling {
  cursor = "crosshair";

  constructor(bench, steps) {
    Object.assign(this, { bench, steps, paint: "ink", shape: "brush", strokes: [] });
    const { pixel, box } = bench.state;
    this.pixel = Math.min(...pixel);
    this.paints = makeChoice("Paint", { ink: "Ink", papyrus: "Papyrus", unknown: "Unknown" }, (paint) => this.choose({ paint }));
    this.shapes = makeChoice("Shape", { brush: "Brush", lasso: "Lasso" }, (shape) => this.choose({ shape }));
    const value = Math.log2(Math.min(box[2], box[3]) / this.pixel / 25);
    this.size = makeSlider("Brush size", { ...BRUSH, value, show: (octaves) => length(this.pixel * 2 ** octaves) }, () => bench.map.redraw());
    this.keep = makeCheck("Only on unknown pixels", () => {}, "Paint the ink, then lasso the papyrus round it.");
    this.undo = makeButton("Undo", () => bench.act("undo"), { title: "Ctrl+Z" });
    this.redo = makeButton("Redo", () => bench.act("redo"), { title: "Ctrl+Shift+Z" });
    const lengths = { quick: [steps, "quick"], longer: [5 * steps, "longer"] };
    const options = Object.values(lengths).map(([count, name]) => make("option", { value: count }, `${name}: ${count} steps`));
    this.length = make("select", { "aria-label": "Length of the training" }, ...options);
    this.train = makeButton("Train", () => this.toggleTraining(), { class: "primary" });
    this.learning = make("svg", { class: "learning", viewBox: "0 0 200 44", role: "img", "aria-label": "Learning curve", hidden: "" });
    const field = (name) => make("input", { type: "text", "aria-label": name, title: name, spellcheck: "false" });
    [this.folder, this.name] = [field("Folder"), field("Name")];
    this.saved = make("small", { class: "saved", role: "status" });
    const row = (...children) => make("div", { class: "side-by-side" }, ...children);
    this.panel = make(
      "div",
      { class: "tool" },
      this.paints,
      row(this.shapes, this.undo, this.redo),
      this.size,
      this.keep,
      row(this.train, this.length),
      this.learning,
      row(makeButton("Save", () => this.save()), this.folder, "/", this.name),
      this.saved,
    );
  }

  get hint() {
    const how = this.shape === "brush" ? "Drag to paint; [ and ] size the brush" : "Draw round an area to fill it";
    return `${how}. Paint up to the edges, and leave what you can't tell unknown. Shift pans.`;
  }

  get radius() {
    return (this.pixel * 2 ** this.size.input.valueAsNumber) / 2;
  }

  choose(choice) {
    Object.assign(this, choice);
    this.paints.set(this.paint);
    this.shapes.set(this.shape);
    this.size.input.disabled = this.shape !== "brush";
    this.bench.update();
  }

  /** What a key does, if anything. */
  command(event) {
    if (event.ctrlKey || event.metaKey) {
      const action = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key.toLowerCase()];
      return action && (() => this.bench.act(action));
    }
    const paint = { 1: "ink", 2: "papyrus", 3: "unknown" }[event.key];
    const by = { "[": -0.5, "]": 0.5 }[event.key];
    return paint ? () => this.choose({ paint }) : by && (() => this.size.set(this.size.input.valueAsNumber + by));
  }

  grab(start) {
    const { bench } = this;
    const radius = this.shape === "brush" ? this.radius : null;
    const stroke = { paint: this.paint, points: [start], radius, keep: this.keep.input.checked };
    this.strokes.push(stroke);
    bench.map.redraw();
    const end = async () => {
      const isDone = (radius || stroke.points.length > 2) && (await bench.act("paint", stroke));
      if (isDone) stroke.action = isDone.number;
      else this.strokes = this.strokes.filter((other) => other !== stroke);
      bench.map.redraw();
    };
    // Painting blind would be no use.
    if (!bench.look.label) bench.show({ label: 0.3 });
    return { move: (point) => stroke.points.push(point), end };
  }

  async save() {
    const reply = await this.bench.act("save", { folder: this.folder.value.trim(), name: this.name.value.trim() });
    this.savedText = reply?.text;
  }

  async toggleTraining() {
    const { bench } = this;
    if (this.isTraining) return this.load(null), bench.act("stop");
    if (!(await bench.act("train", { steps: +this.length.value }))) return;
    this.load({ curve: [], isRunning: true });
    bench.poll();
  }

  load(training) {
    this.isTraining = !!training?.isRunning;
    this.train.textContent = this.isTraining ? "Stop" : "Train";
    this.learning.toggleAttribute("hidden", !training);
    if (training) drawLearning(this.learning, training);
  }

  update({ labels, folder, name }) {
    this.strokes = this.strokes.filter((stroke) => !(stroke.action <= this.bench.shownActions));
    [this.undo.disabled, this.redo.disabled] = [!labels.undo, !labels.redo];
    if (this.place !== `${folder}/${name}`) [this.folder.value, this.name.value] = [folder, name];
    this.place = `${folder}/${name}`;
    this.saved.textContent = labels.unsaved ? "The labels have changes that aren't saved." : (this.savedText ?? "");
  }

  decorate(context) {
    const { map, pointer, state } = this.bench;
    for (const { paint, points, radius } of this.strokes) {
      const colour = `rgb(${state.tints[paint] ?? [128, 128, 128]})`;
      const style = { strokeStyle: colour, fillStyle: colour, lineCap: "round", lineJoin: "round", globalAlpha: 0.5 };
      Object.assign(context, style, { lineWidth: radius ? 2 * radius * map.scale[0] : 2 });
      map.trace(context, [points[0], ...points]);
      context.lineTo(...map.toScreen(points.at(-1)).map((value) => value + 0.01));
      if (!radius) context.fill("evenodd");
      context.stroke();
    }
    if (!pointer || this.shape !== "brush") return;
    context.globalAlpha = 1;
    context.beginPath();
    context.arc(...map.toScreen(pointer), this.radius * map.scale[0], 0, 2 * Math.PI);
    outline(context, "#fff", 1);
  }
}
