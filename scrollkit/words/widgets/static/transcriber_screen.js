// The Transcriber's elements, and drawing them. `Desk` adds the state that they show and the commands that they call.

const OVERDUE_MS = 1500;

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];
const percent = (share) => `${Math.floor(100 * share)}%`;

class DeskScreen {
  build(el) {
    const plain = { autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false" };
    this.field = make("input", { ...plain, "aria-label": "Text of the current word", oninput: () => this.typed() });
    this.field.addEventListener("keydown", (event) => this.press(event));
    this.ghost = make("div", { class: "ghost", dir: "auto", "aria-hidden": "true" });
    this.field.placeholder = "Click here to type";
    this.options = make("div", { class: "options", role: "listbox" });
    this.pageList = make("select", { "aria-label": "Page", tabindex: -1 });
    this.pageList.onchange = () => (this.request("jump", { to: "page", name: this.pageList.value }), this.focus());
    this.bar = make("progress");
    this.tally = make("span", { class: "tally" });
    this.saved = make("span", { class: "saved", role: "status" });
    this.hint = make("div", { class: "hint", role: "status" });
    this.errors = make("div", { class: "errors", role: "alert" });
    this.scroller = make("div", { class: "scroller" }, this.sheet.svg);
    this.scroller.addEventListener("wheel", (event) => {
      if (event.ctrlKey) event.preventDefault(), this.setZoom(event.deltaY < 0 ? 1.1 : 1 / 1.1);
    });
    this.help = make("details", {}, make("summary", {}, "Commands and their keys (F1)"), ...this.buttons());
    this.root = makeRoot(
      "scrollkit-transcriber",
      make("div", { class: "top" }, this.pageList, this.bar, this.tally, this.saved),
      this.strip.svg,
      make("div", { class: "entry" }, this.ghost, this.field),
      this.options,
      this.hint,
      this.errors,
      this.help,
      make("div", { class: "pane" }, this.scroller, this.gallery.node),
    );
    // The field keeps the focus, so that every key has one meaning wherever the mouse has been.
    this.root.addEventListener("mousedown", (event) => {
      if (event.target.closest("input, select, .errors")) return;
      event.preventDefault();
      event.stopPropagation();
      this.focus();
    });
    el.append(this.root);
    this.resizes = new ResizeObserver(() => this.draw());
    this.resizes.observe(this.scroller);
  }

  buttons() {
    const arrows = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
    return [...new Set(this.commands.map((command) => command.group))].map((group) => {
      const buttons = this.commands
        .filter((command) => command.group === group)
        .map((command) => {
          const key = make("kbd", {}, command.key.replace(/Arrow\w+/, (name) => arrows[name]));
          return make("button", { tabindex: -1, onclick: () => this.run(command) }, `${command.name} `, key);
        });
      return make("div", { class: "commands" }, make("b", {}, group), ...buttons);
    });
  }

  focus() {
    this.field.focus({ preventScroll: true });
  }

  say(message) {
    this.message = message;
    this.drawEntry();
  }

  setZoom(factor) {
    this.zoom = clamp(this.zoom * factor, 0.2, 8);
    this.followed = null;
    this.draw();
  }

  draw() {
    this.drawEntry();
    this.drawSaved();
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (this.page) this.drawStrip(), this.drawSheet();
    });
  }

  drawEntry() {
    const choices = this.gallery.kind || this.tool ? [] : this.choices;
    // A reply may reorder the list, but what was picked stays picked.
    if (this.picked !== undefined) this.choice = choices.findIndex((option) => option.text === this.picked);
    if (this.choice < 0) Object.assign(this, { choice: 0, picked: undefined });
    const offered = this.gallery.kind === "cluster" && !this.field.value ? this.gallery.text : choices[this.choice]?.text;
    const rest = offered?.slice(this.parts[1].length) ?? "";
    this.ghost.replaceChildren(make("span", {}, this.field.value), rest);
    this.ghost.dir = this.field.value || rest ? "auto" : this.word?.rtl ? "rtl" : "ltr";
    this.field.dir = getComputedStyle(this.ghost).direction;
    this.ghost.scrollLeft = this.field.scrollLeft;
    const chips = choices.map((option, index) => {
      const attributes = { role: "option", tabindex: -1, "aria-selected": index === this.choice };
      const note = option.note ?? percent(option.confidence);
      const parts = [make("kbd", {}, index + 1), make("bdi", {}, option.text), make("small", {}, note)];
      return make("button", { ...attributes, class: option.colour ?? "", onclick: () => this.pick(index) }, ...parts);
    });
    const isBrowsing = this.gallery.kind || this.tool;
    this.options.replaceChildren(...(chips.length || isBrowsing ? chips : [make("small", {}, "No suggestion")]));
    this.hint.textContent = this.message || this.page?.notice || this.advice(choices.length);
  }

  advice(choices) {
    if (this.tool?.action === "split") return "←/→ or a click moves the cut · Enter splits · Esc cancels";
    if (this.tool) return "Drag a box, or move it with the arrows and size it with Shift+arrows · Enter keeps it · Esc cancels";
    if (this.gallery.kind === "cluster") {
      const confirm = this.gallery.text ? "Enter confirms the rest" : "type their text and press Enter";
      return `Space strikes out a stranger · ${confirm} · Shift+Enter shows a word on its page · Esc closes`;
    }
    if (this.gallery.kind) return "Type to search for a text · arrows choose · Enter goes to the word · Esc closes";
    if (this.field.value) return "Enter confirms what you typed · Tab completes · Space goes on along the line · Esc drops it";
    return choices
      ? "Enter accepts · ↑/↓ or Ctrl+1…5 picks another · Tab accepts and goes on along the line · or just type"
      : "Type the word, or the rest of the line, and press Enter · ←/→ moves · Ctrl+D goes to the next doubtful word";
  }

  drawSaved() {
    const unsaved = this.pending.filter((request) => request.saves);
    const isOverdue = this.pending.length && Date.now() - this.pending[0].sent > OVERDUE_MS;
    const texts = unsaved.map((request) => request.text ?? request.action).join(" ");
    const waiting = `Waiting for the kernel${unsaved.length ? `. Not saved yet: ${texts}` : "…"}`;
    const settled = this.errors.children.length ? "See the warning" : "✓ All saved";
    this.saved.textContent = isOverdue ? waiting : unsaved.length ? "Saving…" : settled;
    this.saved.classList.toggle("overdue", !!isOverdue);
    this.root.setAttribute("aria-busy", this.pending.length > 0);
  }

  drawProgress({ done, words, saved }) {
    Object.assign(this.bar, { max: Math.max(1, words), value: done });
    const typing = saved === null ? "" : ` · ${percent(Math.max(0, saved))} of the typing saved`;
    this.tally.textContent = `${done.toLocaleString()} of ${words.toLocaleString()} words${typing}`;
  }

  /** The current line, as large as fits, with the texts in a band below it. A long line slides to the current word. */
  drawStrip() {
    const word = this.words.find((word) => word.id === this.draft.target) ?? this.word;
    const { clientWidth, clientHeight } = this.strip.svg;
    if (!word || !clientWidth) return this.words.length || this.strip.draw([]);
    const line = this.words.filter((other) => other.line === word.line);
    const boxes = [...line.map((other) => other.box), ...(this.tool ? [this.tool.box] : [])];
    const [x0, y0, x1, y1] = [0, 1, 2, 3].map((side) => Math[side < 2 ? "min" : "max"](...boxes.map((box) => box[side])));
    const tallest = (clientHeight - 40) / (y1 - y0);
    const scale = clamp((clientWidth - 30) / (x1 - x0), 0.45 * tallest, tallest);
    const [width, height, margin] = [clientWidth / scale, clientHeight / scale, 15 / scale];
    const slid = clamp((word.box[0] + word.box[2] - width) / 2, x0 - margin, x1 + margin - width);
    const left = width >= x1 - x0 ? (x0 + x1 - width) / 2 : slid;
    const top = (y0 + y1 - height + 28 / scale) / 2;
    this.strip.svg.setAttribute("viewBox", `${left} ${top} ${width} ${height}`);
    this.strip.draw(line, 17 / scale, () => top + height - 8 / scale);
    this.strip.boxes.prepend(rect([left, top + height - 28 / scale, left + width, top + height], { class: "band" }));
  }

  drawSheet() {
    const { scroller, words, word } = this;
    const scale = (this.zoom * scroller.clientWidth) / this.page.size[0];
    if (!scale) return;
    this.sheet.svg.style.width = `${100 * this.zoom}%`;
    const lineHeight = median(words.map(({ box }) => box[3] - box[1]));
    const fontSize = Math.min(lineHeight / 2.5, 14 / scale);
    // Labels hang from the foot of their line, which the words nearby show better than one box with a descender does.
    this.sheet.draw(words, fontSize, (other) => {
      const place = words.indexOf(other);
      const near = words.slice(Math.max(0, place - 3), place + 4).filter(({ line }) => line === other.line);
      return -median(near.map(({ box }) => -box[3])) + 0.6 * fontSize;
    });
    if (!word || this.followed === word.id) return;
    this.followed = word.id;
    const [x0, y0, x1, y1] = word.box.map((side) => side * scale);
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = scroller;
    if (x0 < scrollLeft || x1 > scrollLeft + clientWidth) scroller.scrollLeft = (x0 + x1 - clientWidth) / 2;
    if (y0 < scrollTop || 2 * y1 - y0 > scrollTop + clientHeight) scroller.scrollTop = y0 - clientHeight / 4;
  }
}
