// The winding explorer: its toolbars, and how the kernel's news reaches the views and the panel.

class Explorer {
  constructor(model, element) {
    this.root = makeRoot("winding-explorer");
    this.kernel = new Kernel(model, this.root, (news) => this.views && this.update(news));
    this.message = make("div", { class: "message", role: "status" }, "Loading the scroll…");
    this.root.append(this.message, this.kernel.notice);
    element.append(this.root);
    this.kernel.ask("start").then((start) => start && this.build(start));
  }

  /** Call a method of the Python object. What it changes comes back as news. */
  act = (method, details = {}, doing = "") => {
    this.kernel.warn("");
    if (doing) this.message.textContent = doing;
    return this.kernel.ask("do", { method, arguments: details }).then((reply) => {
      if (!reply) this.message.textContent = "";
      this.colour.value = this.painted;
    });
  };

  toolbar({ colours }) {
    const { act } = this;
    const options = colours.map((name) => make("option", { value: name }, name));
    const recolour = () => act("colour_by", { colour: this.colour.value }, "Working out the colours…");
    this.colour = make("select", { "aria-label": "Colour by", onchange: recolour }, ...options);
    const find = (event) => event.key === "Enter" && act("find", { name: event.target.value });
    this.buttons = {
      pending: makeButton("Solve again", () => act("solve", {}, "Solving…"), { class: "primary", title: "Solve around the new corrections" }),
      undo: makeButton("Undo", () => act("undo")),
      redo: makeButton("Redo", () => act("redo")),
    };
    return make("div", { class: "toolbar" },
      make("label", {}, "Colour by ", this.colour),
      makeButton("Most doubtful ▸", () => act("next_doubtful"), { title: "Jump to the most doubtful region that you haven't visited" }),
      make("input", { type: "text", size: 12, placeholder: "Find a patch", "aria-label": "Find a patch", onkeydown: find }),
      make("span", { class: "spacer" }),
      this.buttons.undo, this.buttons.redo, this.buttons.pending,
      makeButton("Solve all", () => act("solve", { whole: true }, "Solving the whole graph…"), { title: "Solve the whole graph afresh, with all corrections" }));
  }

  sliders({ has_heights }) {
    const [low, high] = this.cloud.spans[2], range = high - low || 1;
    const show = (value) => (has_heights ? `${Math.round(value).toLocaleString("en")}` : "");
    const slide = (place, value) => {
      this.slice[place] = value;
      this.views.forEach((view) => view.port.redraw());
      this.kernel.latest("slide", () => this.kernel.ask("slide", { height: this.slice[0], thickness: this.slice[1] }));
    };
    this.height = makeSlider("Height", { min: low, max: high, step: "any", show }, (height) => slide(0, height));
    const scale = { min: Math.log(range / 500), max: Math.log(2 * range), step: "any", show: (power) => show(Math.exp(power)) };
    this.thickness = makeSlider("Thickness", scale, (power) => slide(1, Math.exp(power)));
    return make("div", { class: "sliders" }, this.height, this.thickness);
  }

  filing() {
    this.path = make("input", { type: "text", "aria-label": "File of corrections" });
    this.tally = make("span", { class: "hint" });
    const save = makeButton("Save", () => this.act("save", { path: this.path.value }));
    const load = makeButton("Load", () => this.act("load", { source: this.path.value }), { title: "Add the corrections in this file" });
    return make("div", { class: "panel filing" }, make("h4", {}, "Corrections"), this.tally, make("div", { class: "toolbar" }, this.path, save, load));
  }

  build(start) {
    Object.assign(this, { cloud: new Cloud(start), slice: start.slice });
    this.views = [ScrollView, SectionView, SheetView].map((View) => new View(this));
    this.legend = make("div", { class: "legend" });
    this.panel = make("div", { class: "panel selection" });
    const side = make("div", { class: "side" }, this.panel, this.filing());
    const body = make("div", { class: "body" }, ...this.views.map((view) => view.node), this.sliders(start), side);
    const foot = make("div", { class: "foot" }, this.message, make("small", {}, start.notes.join(" ")));
    this.root.prepend(this.toolbar(start), this.legend, body, foot);
    this.root.tabIndex = -1;
    this.root.addEventListener("keydown", (event) => this.press(event));
    this.update(start);
  }

  press(event) {
    if (event.target.matches("input[type=text], input[type=number]")) return;
    if (event.key === "Escape") this.act("select", { patches: [] });
    else if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") this.act(event.shiftKey ? "redo" : "undo");
    else return;
    event.preventDefault();
  }

  update(news) {
    const [, section, sheet] = this.views;
    if (news.moves) {
      this.cloud.move(news.moves);
      this.views.forEach((view) => (view.port.box = view.box()));
    }
    if (news.paint) {
      this.cloud.paint(news.paint);
      this.colour.value = this.painted = news.paint.name;
      this.legend.replaceChildren(...legendOf(news.paint));
    }
    if (news.slice) {
      this.slice = news.slice;
      this.height.set(news.slice[0]);
      this.thickness.set(Math.log(news.slice[1]));
    }
    if (news.zoom) {
      const margin = (4 * extent(this.cloud.spans[0])) / (2 * extent(this.cloud.spans[3]) + 16); // about four sheets
      section.zoomTo(news.zoom, [margin, margin]);
      sheet.zoomTo(news.zoom, [0.3, 0]);
    }
    this.marks = news.marks;
    this.views.forEach((view) => view.port.redraw());
    this.describe(news);
  }

  describe(news) {
    const focused = this.root.contains(document.activeElement) && document.activeElement;
    for (const [name, button] of Object.entries(this.buttons)) button.disabled = !news[name];
    this.panel.replaceChildren(...selectionPanel(news.facts, this.act));
    // Or the next key would go to the notebook.
    if (focused && (focused.disabled || !focused.isConnected)) this.root.focus({ preventScroll: true });
    this.message.textContent = news.message;
    const counts = [plural(news.pins, "pin"), plural(news.cuts, "cut"), ...(news.ties ? [plural(news.ties, "tie")] : [])];
    this.tally.textContent = counts.join(", ") + (news.unsaved ? ", not saved yet" : "");
    if (news.path !== this.savedPath) this.path.value = this.savedPath = news.path;
  }

  close() {
    this.kernel.close();
    this.views?.forEach((view) => view.port.close());
  }
}

function render({ model, el }) {
  const explorer = new Explorer(model, el);
  return () => explorer.close();
}

export default { render };
