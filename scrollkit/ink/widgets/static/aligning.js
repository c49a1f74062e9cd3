// Aligning: the photograph beside the map, and pairs of points on the two. A pair is [on the photograph, on the map].

const UPLOAD_BYTES = 2 ** 21;

class Aligning {
  cursor = "crosshair";

  constructor(bench) {
    Object.assign(this, { bench, pairs: [], half: [null, null] });
    this.stage = new Stage({
      label: "Photograph",
      closest: 40,
      moved: () => this.refresh(),
      click: (point) => this.click(point, null, 0),
      grab: (point) => this.grab(point, null, 0),
      decorate: (context) => this.decorate(context, 0),
    });
    this.stage.node.classList.add("photo");
    const file = make("input", { type: "file", accept: ".png,.jpg,.jpeg,.tif,.tiff", hidden: "" });
    file.onchange = () => this.upload(file.files[0]).then(() => (file.value = ""));
    this.open = makeButton("Open a photograph…", () => file.click());
    this.same = makeCheck("It shows just the map's field", () => this.send(), "Such a photograph needs no points.");
    this.list = make("div", { class: "pairs" });
    this.verdict = make("div", { class: "verdict", role: "status" });
    this.panel = make("div", { class: "tool" }, heading("Photograph"), this.open, file, this.same, this.list, this.verdict);
  }

  get hint() {
    if (!this.photo) return "Ink shows in a photograph. Open one to lay it over the relief.";
    if (this.half.some(Boolean)) return `Now click the same spot on the ${this.half[0] ? "relief" : "photograph"}. Esc cancels.`;
    return "Click a spot in one picture, then the same spot in the other. Three pairs align; four or more allow for perspective.";
  }

  stageOf(side) {
    return side ? this.bench.map : this.stage;
  }

  async upload(file) {
    if (!file) return;
    const { name, size } = file;
    if (!size) return this.bench.kernel.warn(`${name} is empty.`);
    this.open.disabled = true;
    for (let offset = 0; offset < size; offset += UPLOAD_BYTES) {
      const piece = await file.slice(offset, offset + UPLOAD_BYTES).arrayBuffer();
      if (!(await this.bench.act("upload", { name, offset, size }, [piece]))) break;
    }
    this.open.disabled = false;
  }

  refresh() {
    this.bench.kernel.latest("photo", async () => {
      const frame = await this.bench.kernel.ask("photo_frame", this.stage.request);
      if (frame) await this.stage.load(frame);
    });
  }

  click(point, _event, side = 1) {
    if (!this.photo || !this.stageOf(side).contains(point)) return;
    this.half[side] = point;
    if (this.half.every(Boolean)) this.pairs.push(this.half), this.send();
    this.bench.update();
  }

  grab(start, _event, side = 1) {
    const stage = this.stageOf(side);
    const number = stage.near(this.pairs.map((pair) => pair[side]), start);
    if (number < 0) return;
    this.isDragging = true;
    const move = (point) => ((this.pairs[number][side] = stage.inside(point)), stage.redraw());
    return { move, end: () => ((this.isDragging = false), this.send()) };
  }

  escape() {
    this.half = [null, null];
  }

  send() {
    this.escape();
    const details = { pairs: structuredClone(this.pairs), same_field: this.same.input.checked };
    this.bench.act("pairs", details);
  }

  update({ photo }) {
    this.photo = photo;
    this.stage.node.hidden = !photo || this.bench.tool !== this;
    this.open.classList.toggle("primary", !photo);
    this.same.hidden = !photo || this.pairs.length > 0;
    if (!photo) return;
    if (photo.name !== this.name) this.escape(), this.stage.fit(photo.box);
    this.name = photo.name;
    if (!this.stage.node.hidden) this.stage.redraw();
    if (!this.isDragging && this.bench.isCurrent && photo !== this.listed) this.listPairs(photo);
  }

  listPairs(photo) {
    const { pairs, fit, warning } = (this.listed = photo);
    this.pairs = structuredClone(pairs);
    this.same.input.checked = photo.sameField;
    const rows = pairs.map((_, number) => {
      const remove = () => (this.pairs.splice(number, 1), this.send());
      const miss = fit ? `off by ${length(+fit.residuals[number].toPrecision(2))}` : "";
      const button = makeButton("×", remove, { "aria-label": `Remove pair ${number + 1}` });
      return make("div", {}, make("b", {}, number + 1), make("span", {}, miss), button);
    });
    this.list.replaceChildren(...rows);
    const expected = fit?.expected == null ? "" : ` Expect errors of about ${length(+fit.expected.toPrecision(2))}.`;
    const standing = fit ? `Aligned (${fit.kind}).${expected}` : pairs.length < 3 && !photo.isPlaced ? `${pairs.length} of 3 pairs.` : "";
    this.verdict.replaceChildren(standing, make("div", { class: "errors" }, ...(warning ? [warning] : [])));
  }

  /** The points, and on the map a line to where each of the photograph's has landed. */
  decorate(context, side = 1) {
    const stage = this.stageOf(side);
    const landed = side && this.bench.isCurrent && !this.isDragging ? this.photo?.fit?.landed : null;
    this.pairs.forEach((pair, number) => {
      if (landed?.[number]) stage.trace(context, [pair[1], landed[number]]), outline(context, "#ff5e00", 2);
      marker(context, stage.toScreen(pair[side]), number + 1);
    });
    if (this.half[side]) marker(context, stage.toScreen(this.half[side]), this.pairs.length + 1, "#f0e442");
  }
}
