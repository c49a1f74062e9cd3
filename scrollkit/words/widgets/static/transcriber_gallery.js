// The Transcriber's gallery.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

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
