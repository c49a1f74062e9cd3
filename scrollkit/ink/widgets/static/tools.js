// The Explorer's tools. Each has a `panel` of controls and a `hint`, and may have `update(state)`, and for the map's
// stage `click`, `grab` and `decorate`.

const heading = (text) => make("h4", {}, text);

function makeCheck(name, onchange, title = "") {
  const input = make("input", { type: "checkbox", onchange: () => onchange(input.checked) });
  return Object.assign(make("label", { class: "check", title }, input, name), { input });
}

/** Pan and zoom, move the lamp, and try a coarser instrument. */
class Looking {
  hint = "Drag to pan, and scroll to zoom. Move the lamp: ridges that point at it vanish.";

  constructor(bench) {
    this.bench = bench;
    this.lamp = makeLamp((lamp) => bench.show(lamp));
    this.bearing = make("small");
    this.colours = makeChoice("Colours", { light: "Grey", height: "Height" }, (colours) => bench.show({ colours }));
    const { factors, pixel } = bench.state;
    this.factors = factors;
    const pixelSize = (index) => [...new Set(pixel.toReversed().map((side) => length(side * this.factors[index])))].join(" × ");
    this.factor = makeSlider("Pixel size", { min: 0, max: factors.length - 1, show: pixelSize }, (index) =>
      bench.show({ factor: this.factors[index] }),
    );
    // Bins go in octaves about the pixel size, so that the paper's choice, a bin as wide as a pixel, is among them.
    const widths = [1 / 256, 1 / 128, 1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, ...factors];
    this.bins = [0, ...widths.map((factor) => factor * Math.max(...pixel))];
    const binWidth = () => (bench.look.bin_um ? length(bench.look.bin_um) : "none");
    this.bin = makeSlider("Height bins", { min: 0, max: this.bins.length - 1, show: binWidth }, (index) =>
      bench.show({ bin_um: this.bins[index] }),
    );
    const light = make("div", { class: "light" }, this.lamp, make("div", {}, this.bearing, this.colours));
    this.panel = make("div", { class: "tool" }, heading("Raking light"), light, heading("A coarser instrument"), this.factor, this.bin);
  }

  update({ factors }) {
    const { look } = this.bench;
    this.factors = factors;
    this.factor.input.max = factors.length - 1;
    this.factor.set(factors.indexOf(look.factor));
    this.bin.set(this.bins.findLastIndex((width) => width <= look.bin_um));
    this.lamp.set(look);
    this.bearing.textContent = this.lamp.ariaValueText;
    this.colours.set(look.colours);
  }
}

/** Drag a line, and see the heights along it. */
class Profiling {
  hint = "Drag a line across the map, or move its ends. To pan, hold Shift or use the right button.";
  cursor = "crosshair";

  constructor(bench, panel) {
    Object.assign(this, { bench, panel });
    this.svg = make("svg", { role: "img", "aria-label": "Height profile" });
    this.title = make("span");
    this.level = makeCheck("Take out the tilt", () => this.draw());
    this.level.input.checked = true;
    const close = makeButton("×", () => this.setLine(null), { "aria-label": "Remove the profile" });
    this.chart = make("div", { class: "profile", hidden: "" }, make("div", { class: "toolbar" }, this.title, this.level, close), this.svg);
  }

  grab(start) {
    const end = this.bench.map.near(this.line ?? [], start);
    const line = end < 0 ? [this.bench.map.inside(start), null] : [...this.line];
    const move = (point) => {
      line[end < 0 ? 1 : end] = this.bench.map.inside(point);
      if (String(line[0]) !== String(line[1])) this.setLine([...line]);
    };
    return { move, end() {} };
  }

  setLine(line) {
    this.line = line;
    this.bench.map.redraw();
    this.bench.kernel.latest("line", () => this.bench.act("line", { line: this.line }));
  }

  load(profile) {
    this.profile = profile;
    if (!this.bench.kernel.turns.has("line")) this.line = profile?.line;
    this.draw();
  }

  draw() {
    this.chart.hidden = !this.profile;
    if (!this.profile) return;
    const coarse = this.profile.coarse ? [" · ", make("span", { class: "coarse" }, "as the coarser instrument sees it")] : [];
    this.title.replaceChildren(`Height in µm along ${length(this.profile.length)}, from A to B`, ...coarse);
    drawProfile(this.svg, this.profile, this.level.input.checked);
  }

  drawLine(context) {
    const { map } = this.bench;
    if (!this.line) return;
    map.trace(context, this.line);
    outline(context);
    this.line.forEach((point, end) => marker(context, map.toScreen(point), "AB"[end]));
  }
}

function marker(context, [x, y], name, colour = "#fff") {
  context.beginPath();
  context.arc(x, y, 6, 0, 2 * Math.PI);
  outline(context, colour);
  caption(context, name, x + 9, y - 7);
}

/** What lies over the relief. These controls show beside every tool. */
class Layers {
  constructor(bench) {
    this.bench = bench;
    const opacity = { min: 0, max: 1, step: 0.05, show: (share) => (share ? `${Math.round(100 * share)}%` : "off") };
    const slider = (name, key, range) => [key, makeSlider(name, range, (value) => bench.show({ [key]: value }))];
    this.sliders = Object.fromEntries([
      slider("Photograph", "photo", opacity),
      slider("Label", "label", opacity),
      slider("Prediction", "prediction", opacity),
      slider("Threshold", "threshold", { min: 0.01, max: 0.99, step: 0.01, show: (value) => value.toFixed(2) }),
    ]);
    for (const [key, slider] of Object.entries(this.sliders)) slider.classList.add(key);
    this.soft = makeCheck("Show probabilities", (probabilities) => bench.show({ probabilities }));
    this.note = make("small", { class: "model" });
    this.panel = make("div", { class: "tool" }, heading("Overlays"), ...Object.values(this.sliders), this.soft, this.note);
  }

  update({ photo, model }) {
    const { look } = this.bench;
    const isUseful = { photo: photo?.isPlaced, label: true, prediction: model, threshold: model && !look.probabilities };
    for (const [key, slider] of Object.entries(this.sliders)) {
      slider.set(look[key]);
      slider.input.disabled = !isUseful[key];
    }
    this.soft.hidden = !model;
    this.soft.input.checked = look.probabilities;
    this.note.textContent = model || "No model yet. Paint, then train.";
  }
}
