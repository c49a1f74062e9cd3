// The browser's half of the Transcriber. The kernel's half, and the reasons, are in nbs/src/words/widgets.
//
// Typing never waits for the kernel. Each request names its word where the browser can know it (`cursor`), and
// otherwise leaves it null, which means "wherever the request before this one ended". A reply moves the cursor only
// when nothing else is on its way, and nothing but a key ever writes in the text field.

const FINISH_FIRST = "First confirm with Enter, or drop the text with Esc.";
const IDLE_MS = 250;

/** A key's name, such as "Ctrl+Shift+D". On a Greek or Arabic keyboard a letter is known by its place. */
function keyName(event) {
  if (!(event.ctrlKey || event.metaKey)) return (event.shiftKey ? "Shift+" : "") + event.key;
  if (/^Digit/.test(event.code)) return `Ctrl+${event.code.slice(5)}`;
  if (event.key === "=" || event.key === "+") return "Ctrl++";
  const isForeign = /^Key/.test(event.code) && !/^[a-z]$/i.test(event.key);
  const key = isForeign ? event.code.slice(3) : event.key;
  return `Ctrl+${event.shiftKey ? "Shift+" : ""}${key.length === 1 ? key.toUpperCase() : key}`;
}

/** The commands, the keys, and the requests that they become. */
class Desk extends DeskScreen {
  constructor(model, el) {
    super();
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
