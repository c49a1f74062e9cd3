// The Transcriber's picture of a page, and how a word looks on it.

const DOUBT = { green: "", pink: "?", red: "??" };
const MARK_SIGNS = { unclear: "(unclear)", illegible: "(illegible)", struck: "(struck)", abbreviated: "(abbr.)" };

const rect = ([x0, y0, x1, y1], attributes) =>
  make("rect", { x: x0, y: y0, width: x1 - x0, height: y1 - y0, ...attributes });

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
