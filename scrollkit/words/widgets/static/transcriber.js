// The browser's half of the Transcriber. The kernel's half, and the reasons, are in nbs/src/words/widgets.
//
// Typing never waits for the kernel. Each request names its word where the browser can know it (`cursor`), and
// otherwise leaves it null, which means "wherever the request before this one ended". A reply moves the cursor only
// when nothing else is on its way, and nothing but a key ever writes in the text field.

const DOUBT = { green: "", pink: "?", red: "??" };
const MARK_SIGNS = { unclear: "(unclear)", illegible: "(illegible)", struck: "(struck)", abbreviated: "(abbr.)" };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const FINISH_FIRST = "First confirm with Enter, or drop the text with Esc.";
const IDLE_MS = 250;
const OVERDUE_MS = 1500;

const rect = ([x0, y0, x1, y1], attributes) =>
  make("rect", { x: x0, y: y0, width: x1 - x0, height: y1 - y0, ...attributes });
const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];
const percent = (share) => `${Math.floor(100 * share)}%`;

/** A key's name, such as "Ctrl+Shift+D". On a Greek or Arabic keyboard a letter is known by its place. */
function keyName(event) {
  if (!(event.ctrlKey || event.metaKey)) return (event.shiftKey ? "Shift+" : "") + event.key;
  if (/^Digit/.test(event.code)) return `Ctrl+${event.code.slice(5)}`;
  if (event.key === "=" || event.key === "+") return "Ctrl++";
  const isForeign = /^Key/.test(event.code) && !/^[a-z]$/i.test(event.key);
  const key = isForeign ? event.code.slice(3) : event.key;
  return `Ctrl+${event.shiftKey ? "Shift+" : ""}${key.length === 1 ? key.toUpperCase() : key}`;
}

/** How a word is shown: its CSS classes, and a label that says the same without colour. */
function look(word) {
  const signs = word.marks.map((mark) => MARK_SIGNS[mark]);
  const guess = word.options?.[0];
  if (word.done) {
    const label = [word.text ?? "", ...signs, word.disputed ? "≠" : ""].join(" ").trim();
    return { style: word.disputed ? "confirmed disputed" : "confirmed", label };
  }
  if (!guess || guess.idle) return { style: "unread", label: signs.join(" ") };
  return { style: `suggested ${guess.colour}`, label: [guess.text + DOUBT[guess.colour], ...signs].join(" ") };
}

/** A picture of the page with boxes on it. Both the whole page and the strip with the current line are one. */
class Sheet {
  constructor(desk, className) {
    this.desk = desk;
    this.image = make("image", { preserveAspectRatio: "none" });
    this.boxes = make("g");
    this.tool = make("g", { class: "tool" });
    this.svg = make("svg", { class: className }, this.image, this.boxes, this.tool);
    this.svg.addEventListener("pointerdown", (event) => this.press(event));
  }

  load({ image, size: [width, height] }) {
    for (const [name, value] of Object.entries({ href: image, width, height })) this.image.setAttribute(name, value);
    this.svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  }

  point(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [Math.round(x), Math.round(y)];
  }

  /** A click chooses a word or moves the cut. A drag draws a box, with Shift or while a box is being drawn. */
  press(event) {
    const { desk } = this;
    const [x, y] = this.point(event);
    if (desk.tool?.action === "split") return desk.setTool({ ...desk.tool, x });
    if (!desk.tool && !event.shiftKey) {
      const word = event.target.closest("[data-id]")?.dataset.id;
      return word && desk.goTo(word);
    }
    this.svg.setPointerCapture(event.pointerId);
    const tool = desk.tool ?? { action: "draw", word: desk.cursor };
    this.svg.onpointermove = (move) => {
      const [u, v] = this.point(move);
      desk.setTool({ ...tool, box: [Math.min(x, u), Math.min(y, v), Math.max(x, u), Math.max(y, v)] });
    };
    this.svg.onpointerup = (release) => {
      this.svg.onpointermove = this.svg.onpointerup = null;
      const [u, v] = this.point(release);
      if (Math.min(Math.abs(u - x), Math.abs(v - y)) > 3) desk.useTool();
    };
  }

  draw(words, fontSize, labelY) {
    const { cursor, draft } = this.desk;
    const groups = words.map((word) => {
      const typed = draft.placed[word.id];
      const { style, label } = typed === undefined ? look(word) : { style: "typed", label: typed };
      const [x0, , x1] = word.box;
      const size = clamp((2 * (x1 - x0)) / Math.max(1, label.length), 0.6 * fontSize, fontSize);
      const place = { x: (x0 + x1) / 2, y: labelY(word), "font-size": size, "stroke-width": size / 4 };
      const isCurrent = word.id === (draft.target ?? cursor);
      const attributes = { class: `word ${style}${isCurrent ? " current" : ""}`, "data-id": word.id };
      return make("g", attributes, rect(word.box), make("text", place, label));
    });
    this.boxes.replaceChildren(...groups);
    const tool = this.desk.tool;
    const cut = tool?.action === "split" && { x1: tool.x, x2: tool.x, y1: tool.box[1], y2: tool.box[3] };
    this.tool.replaceChildren(...(tool ? [cut ? make("line", cut) : rect(tool.box)] : []));
  }
}

/** Pictures of words from all over the manuscript: a cluster to confirm, or the results of a search. */
class Gallery {
  constructor(desk) {
    this.desk = desk;
    this.title = make("div", { class: "title" });
    this.grid = make("div", { class: "grid", role: "listbox" });
    this.node = make("div", { class: "gallery", hidden: "" }, this.title, this.grid);
    this.close();
  }

  open(kind) {
    this.kind = kind;
    this.node.hidden = false;
    this.fill({ items: [], title: "Looking…" });
  }

  close() {
    this.kind = null;
    this.node.hidden = true;
  }

  fill({ items, title, text }) {
    Object.assign(this, { items, text, chosen: Math.max(0, items.findIndex((item) => !item.done)) });
    if (this.kind !== "cluster") this.chosen = 0;
    this.title.textContent = title;
    this.draw();
  }

  draw() {
    const cards = this.items.map((item, index) => {
      const { style, label } = look(item);
      const onclick = () => {
        this.chosen = index;
        this.kind === "cluster" ? this.strike() : this.visit();
      };
      const classes = `card ${style}${item.struck ? " struck" : ""}`;
      return make(
        "div",
        { class: classes, role: "option", "aria-selected": index === this.chosen, "data-id": item.id, onclick },
        make("img", { src: item.image, alt: label }),
        make("bdi", {}, item.struck ? "✗ another word" : label || "unread"),
        make("small", {}, item.page),
      );
    });
    this.grid.replaceChildren(...cards);
    const card = cards[this.chosen];
    if (card) this.grid.scrollTop = card.offsetTop - this.grid.clientHeight / 2;
  }

  strike() {
    const item = this.items[this.chosen];
    if (item && !item.done) item.struck = !item.struck;
    this.draw();
  }

  visit() {
    const item = this.items[this.chosen];
    if (!item) return;
    this.close();
    this.desk.field.value = "";
    this.desk.goTo(item.id);
  }

  confirm() {
    const open = this.items.filter((item) => !item.done);
    const text = this.desk.field.value.trim() || this.text;
    if (!open.length || !text) return this.desk.say(open.length ? "Type the text of these words first." : "");
    const ids = (isStruck) => open.filter((item) => !!item.struck === isStruck).map((item) => item.id);
    this.close();
    this.desk.save("confirm_all", { text, ids: ids(false), struck: ids(true) }, this.desk.cursor);
  }

  /** Handle a key, or return false to leave it to the text field. */
  press(key) {
    if (key in ARROWS) {
      const cards = [...this.grid.children];
      const columns = cards.filter((card) => card.offsetTop === cards[0].offsetTop).length;
      this.chosen = clamp(this.chosen + ARROWS[key][0] + columns * ARROWS[key][1], 0, cards.length - 1);
      this.draw();
    } else if (this.kind === "cluster" && (key === " " || key === "Delete")) this.strike();
    else if (this.kind === "cluster" && key === "Enter") this.confirm();
    else if (key === "Enter" || key === "Shift+Enter") this.visit();
    else return false;
  }
}

class Desk {
  constructor(model, el) {
    this.model = model;
    this.view = Math.random().toString(36).slice(2);
    Object.assign(this, { pending: [], words: [], cursor: null, tool: null, zoom: 1, keystrokes: 0, choice: 0 });
    this.draft = { placed: {} };
    this.commands = this.listCommands();
    this.strip = new Sheet(this, "strip");
    this.sheet = new Sheet(this, "sheet");
    this.gallery = new Gallery(this);
    this.build(el);
    this.request("show");
  }

  /** Rows of [group, key, name, action, whether it waits for an empty field]. Keys and buttons both come from here. */
  listCommands() {
    const mark = (name) => () => this.mark(name);
    const jump = (to) => () => this.request("jump", { to });
    return [
      ["Go to", "ArrowLeft", "Word at left", () => this.step(this.word?.rtl ? 1 : -1), true],
      ["Go to", "ArrowRight", "Word at right", () => this.step(this.word?.rtl ? -1 : 1), true],
      ["Go to", "Ctrl+ArrowUp", "Line above", jump("previous line"), true],
      ["Go to", "Ctrl+ArrowDown", "Line below", jump("next line"), true],
      ["Go to", "Ctrl+D", "Next doubtful", jump("next doubtful"), true],
      ["Go to", "Ctrl+Shift+D", "Previous doubtful", jump("previous doubtful"), true],
      ["Go to", "Ctrl+E", "Most useful to type", jump("most useful"), true],
      ["Go to", "PageUp", "Previous page", jump("previous page"), true],
      ["Go to", "PageDown", "Next page", jump("next page"), true],
      ["Text", "F2", "Edit", () => this.complete("")],
      ["Text", "Ctrl+Z", "Undo", () => this.save("undo"), true],
      ["Text", "Ctrl+Backspace", "Clear", () => this.save("clear", {}, this.cursor), true],
      ["Text", "Ctrl+U", "Unclear", mark("unclear")],
      ["Text", "Ctrl+I", "Illegible", mark("illegible")],
      ["Text", "Ctrl+O", "Struck out", mark("struck")],
      ["Text", "Ctrl+B", "Abbreviated", mark("abbreviated")],
      ["Box", "Ctrl+K", "Split", () => this.startTool("split"), true],
      ["Box", "Ctrl+J", "Join with next", () => this.save("join"), true],
      ["Box", "Ctrl+M", "Mend", () => this.startTool("redraw"), true],
      ["Box", "Ctrl+L", "Draw new", () => this.startTool("draw"), true],
      ["Box", "Ctrl+Delete", "Delete", () => this.save("delete"), true],
      ["View", "Ctrl+G", "Cluster", () => this.browse("cluster")],
      ["View", "Ctrl+F", "Search", () => this.browse("search")],
      ["View", "Ctrl++", "Zoom in", () => this.setZoom(1.25)],
      ["View", "Ctrl+-", "Zoom out", () => this.setZoom(0.8)],
      ["View", "F4", "Colours", () => this.root.classList.toggle("coloured")],
      ["View", "F1", "Keys", () => (this.help.open = !this.help.open)],
    ].map(([group, key, name, act, needsEmpty]) => ({ group, key, name, act, needsEmpty }));
  }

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

  // Talking to the kernel

  /** Send a request. `next` is where the cursor will be after it, if the browser can tell. */
  request(action, details = {}, next = null) {
    const request = { view: this.view, action, word: this.cursor, draft: this.field.value, ...details };
    this.pending.push({ ...request, sent: Date.now() });
    if (next !== this.cursor) Object.assign(this, { cursor: next, choice: 0, draft: { placed: {} } });
    clearTimeout(this.idle);
    if (this.pending.length === 1) this.overdue = setTimeout(() => this.drawSaved(), OVERDUE_MS + 50);
    this.draw();
    try {
      this.model.send(request);
    } catch {
      this.pending.pop();
      if (request.saves) this.fail(request, "The kernel has stopped. Run the cell again; all earlier work is saved.");
      this.draw();
    }
  }

  /** Send a request that changes the file, and empty the field for the next word. */
  save(action, details = {}, next = null) {
    const keystrokes = this.keystrokes;
    this.field.value = "";
    Object.assign(this, { keystrokes: 0, choice: 0, draft: { placed: {} }, message: "" });
    this.request(action, { ...details, keystrokes, saves: true }, next);
  }

  receive(reply) {
    if (reply.view !== this.view) return;
    const request = this.pending.shift();
    if (reply.error) this.fail(request, reply.error);
    if (reply.message) this.message = reply.message;
    if (reply.page) this.loadPage(reply.page);
    if (reply.progress) this.drawProgress(reply.progress);
    if (reply.gallery && this.gallery.kind === request.action) this.gallery.fill(reply.gallery);
    if (reply.words && (reply.page || !this.pending.length)) {
      const known = new Map(this.words.map((word) => [word.id, word.options]));
      this.words = reply.words.map((word) => ({ options: known.get(word.id), ...word }));
    }
    if (this.pending.length) return this.draw();
    clearTimeout(this.overdue);
    this.cursor = reply.failed ? request.word : reply.cursor;
    if (reply.draft?.text === this.field.value) this.draft = reply.draft;
    if (reply.cut && this.tool?.isGuess) this.tool = { ...this.tool, x: reply.cut };
    if (request.draft !== this.field.value) this.typed();
    else if (!request.whole && !reply.failed) this.idle = setTimeout(() => this.refresh(), IDLE_MS);
    this.draw();
  }

  /** In a pause, bring the suggestions of the whole page up to date. */
  refresh() {
    if (!this.field.value && !this.gallery.kind) this.request("show", { whole: true }, this.cursor);
  }

  fail(request, error) {
    const lost = request.text ? ["Not saved: ", make("bdi", {}, request.text), ". "] : [];
    this.errors.append(make("div", {}, "⚠ ", ...lost, error));
  }

  loadPage(page) {
    const isFirst = !this.page;
    this.page = page;
    this.pageList.replaceChildren(...page.names.map((name) => make("option", { value: name }, `Page ${name}`)));
    this.pageList.value = page.name;
    for (const sheet of [this.strip, this.sheet]) sheet.load(page);
    // Shift+Enter leaves the focus in a new, empty cell. Take it from there, but not from someone who is typing.
    const editor = document.activeElement?.closest("input, textarea, [contenteditable=true]");
    if (isFirst && !(editor?.value ?? editor?.textContent)) this.focus();
  }

  // Keys

  press(event) {
    if (event.isComposing || event.keyCode === 229 || event.altKey) return;
    const key = keyName(event);
    if (!["Shift", "Control", "Meta", "AltGraph", "CapsLock"].includes(event.key)) this.keystrokes += 1;
    const mode = this.tool ? (name) => this.pressTool(name) : this.gallery.kind && ((name) => this.gallery.press(name));
    if ((key === "Escape" ? this.escape() : mode ? mode(key) : this.pressField(key, event)) === false) return;
    event.preventDefault();
    event.stopPropagation();
  }

  pressField(key, event) {
    const command = this.commands.find((command) => command.key === key);
    const choices = this.choices.length;
    if (key === "Enter" || key === "Shift+Enter") event.repeat || this.enter();
    else if (key === "Tab") this.complete(" ");
    else if (key === "ArrowDown" || key === "ArrowUp") {
      this.choice = choices && (this.choice + ARROWS[key][1] + choices) % choices;
      this.picked = this.choices[this.choice]?.text;
      this.drawEntry();
    } else if (/^Ctrl\+[1-5]$/.test(key)) this.pick(key.slice(5) - 1);
    else if (key === "Ctrl+S") this.say("There is no need to save: each word is on disk as soon as you confirm it.");
    else if (command && !(command.needsEmpty && this.field.value && /Arrow|Backspace|Delete|Z/.test(key))) {
      // A key that is held to empty the field must not go on to clear or undo confirmed words.
      if (!event.repeat || command.group === "Go to" || command.group === "View") this.run(command);
    } else return false;
  }

  run(command) {
    if (command.needsEmpty && this.field.value.trim()) return this.say(FINISH_FIRST);
    if (command.group !== "View") this.gallery.close();
    this.message = "";
    command.act();
  }

  escape() {
    if (this.tool) this.tool = null;
    else if (this.gallery.kind) this.gallery.close(), (this.field.value = "");
    else if (this.field.value) this.field.value = "";
    else if (this.errors.children.length) this.errors.replaceChildren();
    else this.field.blur();
    this.typed();
  }

  // Typing

  get word() {
    return this.words.find((word) => word.id === this.cursor);
  }

  /** The field's finished words, and the one that is being typed. */
  get parts() {
    return this.field.value.match(/^(.*\s)?(\S*)$/su).slice(1).map((part) => part ?? "");
  }

  /** The texts on offer. Until the kernel has seen the draft, each finished word is taken to fill one box. */
  get choices() {
    const [head, prefix] = this.parts;
    const ahead = head.split(/\s+/).filter(Boolean).length;
    const word = this.word && this.words[this.words.indexOf(this.word) + ahead];
    const isFresh = this.draft.options && this.draft.head === head;
    const options = (isFresh ? this.draft.options : word?.line === this.word?.line && word?.options) || [];
    return options.filter((option) => option.text.startsWith(prefix) && (prefix || !option.idle));
  }

  typed() {
    Object.assign(this, { choice: 0, picked: undefined, message: "" });
    if (!this.field.value) this.draft = { placed: {} };
    if (!this.pending.length && this.gallery.kind !== "cluster") this.request(this.gallery.kind ?? "show", {}, this.cursor);
    else this.draw();
  }

  /** Put the chosen suggestion in the field. */
  complete(ending) {
    const chosen = this.choices[this.choice];
    if (!chosen) return;
    this.field.value = this.parts[0] + chosen.text + ending;
    this.typed();
  }

  pick(index) {
    if (!this.choices[index]) return;
    this.choice = index;
    this.picked = this.choices[index].text;
    this.parts[0] ? this.complete(" ") : this.enter();
  }

  /** Confirm exactly what was typed or picked. With an empty field, confirm the suggestion that is on show. */
  enter() {
    const chosen = this.choices[this.choice];
    const takesChoice = chosen && (this.picked !== undefined || !this.field.value.trim());
    const isOneWord = takesChoice ? !this.parts[0].trim() : !/\S\s+\S/.test(this.field.value);
    const text = (takesChoice ? this.parts[0] + chosen.text : this.field.value).trim();
    const word = this.word;
    this.picked = undefined;
    if (!text || (word?.done && !word.disputed && text === word.text)) {
      this.field.value = "";
      return this.step(1);
    }
    if (!isOneWord) return this.save("type_line", { text });
    if (word) Object.assign(word, { text, done: true, disputed: false, options: [{ text, note: "confirmed" }] });
    this.save("confirm", { text }, this.neighbour(1));
  }

  neighbour(by) {
    return this.word ? (this.words[this.words.indexOf(this.word) + by]?.id ?? null) : null;
  }

  step(by) {
    this.request("step", { by }, this.neighbour(by));
  }

  goTo(id) {
    if (this.field.value.trim()) return this.say(FINISH_FIRST);
    this.field.value = "";
    this.request("show", { word: id }, id);
  }

  mark(mark) {
    if (this.parts[0].trim()) return this.say("Confirm the line first, then go back to mark a word.");
    this.request("mark", { mark, saves: true }, this.cursor);
  }

  browse(kind) {
    this.gallery.open(kind);
    this.request(kind, {}, this.cursor);
  }

  // Mending boxes

  startTool(action) {
    const word = this.word;
    if (!word && (action !== "draw" || this.words.length)) return;
    const [width, height] = this.page.size;
    const [x0, y0, x1, y1] = word?.box ?? [0, height / 10, width / 10, height / 10 + width / 25].map(Math.round);
    const side = y1 - y0;
    const beside = word?.rtl ? [x0 - side, y0, x0, y1] : [x1, y0, x1 + side, y1];
    const box = action === "draw" ? beside : word.box;
    this.tool = { action, word: this.cursor, box, x: (x0 + x1) >> 1, step: Math.ceil(side / 10), isGuess: true };
    action === "split" ? this.request("propose_cut", {}, this.cursor) : this.draw();
  }

  setTool(tool) {
    this.tool = { ...tool, isGuess: false };
    this.draw();
  }

  useTool() {
    const { action, word, box, x } = this.tool;
    this.tool = null;
    this.save(action, { word, box, x, name: this.page.name });
  }

  pressTool(key) {
    if (key === "Enter") return this.useTool();
    const arrow = ARROWS[key.replace("Shift+", "")];
    if (!arrow) return;
    const { action, box, x, step = 4 } = this.tool;
    const [dx, dy] = arrow.map((by) => by * step);
    if (action === "split") return this.setTool({ ...this.tool, x: clamp(x + dx, box[0] + 1, box[2] - 1) });
    const [x0, y0] = key.startsWith("Shift") ? box : [box[0] + dx, box[1] + dy];
    this.setTool({ ...this.tool, box: [x0, y0, Math.max(x0 + 1, box[2] + dx), Math.max(y0 + 1, box[3] + dy)] });
  }

  // Drawing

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

  close() {
    clearTimeout(this.idle);
    clearTimeout(this.overdue);
    this.resizes.disconnect();
  }
}

function render({ model, el }) {
  let desk;
  const receive = (reply) => desk.receive(reply);
  model.on("msg:custom", receive);
  desk = new Desk(model, el);
  return () => (model.off("msg:custom", receive), desk.close());
}

export default { render };
