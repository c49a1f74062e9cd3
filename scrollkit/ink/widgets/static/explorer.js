// The browser's half of the ink Explorer. The kernel owns the state and draws every picture; this asks and shows.
// One frame is on its way at a time, and whatever happens meanwhile goes into the next.

const POLL_MS = 400;
const RESTING_MS = 120;

class Bench {
  constructor(model, el) {
    Object.assign(this, { changes: {}, sentChanges: {}, actions: 0, shownActions: 0 });
    this.root = makeRoot("ink-explorer");
    this.kernel = new Kernel(model, this.root, (news) => this.hear(news));
    this.root.append(this.kernel.notice);
    el.append(this.root);
    this.kernel.ask("open").then((reply) => reply && this.build(reply));
  }

  /** The kernel's settings, with the changes that it hasn't answered yet. */
  get look() {
    return { ...this.state.look, ...this.sentChanges, ...this.changes };
  }

  /** Whether `state` includes every action that was sent. */
  get isCurrent() {
    return this.shownActions === this.actions;
  }

  build({ state, zoom, steps, training }) {
    this.state = state;
    this.map = new Stage({
      label: "Heightmap",
      closest: 48 / Math.min(...state.pixel),
      moved: () => this.refresh(),
      click: (point, event) => this.tool.click?.(point, event),
      grab: (point, event) => !event.shiftKey && this.tool.grab?.(point, event),
      hover: (point) => this.hover(point),
      decorate: (context) => this.decorate(context),
    });
    const look = new Looking(this);
    this.tools = { look, profile: new Profiling(this, look.panel), align: new Aligning(this), paint: new Labelling(this, steps) };
    this.layers = new Layers(this);
    const names = { look: "Look", profile: "Profile", align: "Align a photograph", paint: "Paint and train" };
    for (const name of ["about", "readout", "hint", "legend", "panel"]) this[name] = make("div", { class: name });
    this.badge = make("div", { class: "badge", role: "status" });
    this.map.node.append(this.badge, this.legend);
    const stages = make("div", { class: "stages" }, this.tools.align.stage.node, this.map.node);
    this.root.append(
      make("div", { class: "toolbar" }, makeChoice("Tool", names, (name) => this.choose(name)), this.about),
      make("div", { class: "body" }, make("div", { class: "main" }, stages, this.tools.profile.chart), this.panel),
      make("div", { class: "status" }, this.hint, this.readout),
    );
    for (const [name, tint] of Object.entries(state.tints)) this.root.style.setProperty(`--${name}-tint`, `rgb(${tint})`);
    this.root.tabIndex = -1;
    this.root.addEventListener("keydown", (event) => this.press(event));
    // JupyterLab would hand the focus to the cell, and the keys with it.
    this.root.addEventListener("mousedown", (event) => event.stopPropagation());
    this.map.fit(state.box);
    if (String(zoom) !== String(state.box)) this.map.show(zoom);
    this.tools.paint.load(training);
    this.choose("look");
  }

  choose(name) {
    this.tool = this.tools[name];
    this.panel.replaceChildren(this.tool.panel, this.layers.panel);
    this.map.canvas.style.cursor = this.tool.cursor ?? "";
    const isPainting = name === "paint";
    // One paints what the photograph shows, so the first visit brings it forward.
    const photo = isPainting && this.state.photo?.isPlaced && !this.hasPainted ? { photo: 0.9 } : {};
    this.hasPainted ||= "photo" in photo;
    this.show({ papyrus: isPainting, ...photo });
    this.map.redraw();
  }

  press(event) {
    if (event.target.matches("input[type=text]")) return;
    const command = event.key === "Escape" ? () => this.tool.escape?.() : this.tool.command?.(event);
    if (!command) return;
    event.preventDefault();
    event.stopPropagation();
    command();
    this.update();
  }

  // Talking to the kernel

  show(changes) {
    Object.assign(this.changes, changes);
    this.refresh();
    this.updateControls();
  }

  /** Change something in the kernel, and see the result. The reply gains the action's `number`. */
  async act(action, details, buffers) {
    this.kernel.warn("");
    const number = ++this.actions;
    const asking = this.kernel.ask(action, details, buffers);
    this.refresh();
    const reply = await asking;
    return reply && { ...reply, number };
  }

  refresh() {
    clearTimeout(this.polling);
    this.kernel.latest("frame", async () => {
      const { actions } = this;
      [this.sentChanges, this.changes] = [this.changes, {}];
      const frame = await this.kernel.ask("frame", { ...this.map.request, look: this.sentChanges });
      if (frame) {
        await this.map.load(frame);
        Object.assign(this, { frame, state: frame.state, shownActions: actions });
        this.tools.profile.load(frame.profile);
      }
      this.sentChanges = {};
      this.update();
      if (frame || this.tools.paint.isTraining) this.poll();
    });
  }

  /** While the kernel has slow work, ask after it in each pause. */
  poll() {
    const { paint } = this.tools;
    clearTimeout(this.polling);
    if (this.isClosed || !(this.frame?.preview || paint.isTraining)) return;
    this.polling = setTimeout(async () => {
      const reply = await this.kernel.ask("poll");
      const wasTraining = paint.isTraining;
      if (wasTraining) paint.load(reply?.training);
      if (wasTraining && !paint.isTraining) this.show(this.look.prediction ? {} : { prediction: 0.45 });
      else if (reply && String(reply.preview) !== String(this.frame?.preview)) this.refresh();
      else if (reply) this.poll();
    }, POLL_MS);
  }

  hear({ zoom, changedBy }) {
    if (!this.map) return;
    if (zoom) this.map.show(zoom);
    else if (changedBy !== this.kernel.view) this.refresh();
  }

  hover(point) {
    this.pointer = point;
    clearTimeout(this.resting);
    if (this.tool === this.tools.paint) this.map.redraw();
    const place = point && this.map.contains(point) ? `x ${point[0].toFixed(1)}, y ${point[1].toFixed(1)} µm` : "";
    this.readout.textContent = place;
    const probe = async () => {
      const reply = !this.kernel.open && (await this.kernel.ask("probe", { point }));
      if (reply && point === this.pointer) this.readout.textContent = `${place} · ${reply.text}`;
    };
    if (place) this.resting = setTimeout(probe, RESTING_MS);
  }

  // Drawing

  update() {
    this.updateControls();
    this.map.redraw();
  }

  updateControls() {
    const { state } = this;
    for (const part of [...Object.values(this.tools), this.layers]) part.update?.(state);
    this.about.replaceChildren(make("bdi", {}, state.name), ` · ${state.about}`);
    this.hint.textContent = this.tool.hint;
    const preview = this.frame?.preview ? "Preview, in the dashed frame only. Predicting the whole map…" : "";
    this.badge.textContent = [state.notice, preview].filter(Boolean).join(" ");
    this.drawLegend();
  }

  drawLegend() {
    const { look, state } = this;
    const isPredicted = state.model && look.prediction;
    const entries = [
      [look.colours === "height" && this.frame, "heights", `levelled height, over ${length(this.frame?.span ?? 0)}`],
      [true, "hole", "not measured"],
      [look.label, "ink", "ink"],
      [look.label && look.papyrus, "papyrus", "papyrus"],
      [isPredicted && !look.probabilities, "prediction", "predicted"],
      [isPredicted && look.probabilities, "probabilities", "probability, 0 to 1"],
    ];
    this.legend.replaceChildren(...entries.filter(([isShown]) => isShown).map(([, key, text]) => make("span", { class: key }, text)));
  }

  decorate(context) {
    if (this.frame?.preview) {
      context.beginPath();
      context.rect(...this.map.rectangle(this.frame.preview));
      context.setLineDash([6, 5]);
      outline(context);
      context.setLineDash([]);
    }
    this.tools.profile.drawLine(context);
    this.map.drawScaleBar(context);
    this.tool.decorate?.(context);
  }

  close() {
    this.isClosed = true;
    for (const timer of [this.polling, this.resting]) clearTimeout(timer);
    for (const part of [this.kernel, this.map, this.tools?.align.stage]) part?.close();
  }
}

function render({ model, el }) {
  const bench = new Bench(model, el);
  return () => bench.close();
}

export default { render };
