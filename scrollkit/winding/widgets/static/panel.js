// The explorer's side panel and legend.

const plural = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

function factList(facts) {
  return make("div", { class: "facts" }, ...Object.entries(facts).map(([name, value]) => make("div", {}, make("small", {}, name), make("div", {}, value))));
}

function welcome() {
  const steps = [
    ["Look.", " Drag to turn or pan, and scroll to zoom. “Most doubtful” jumps to where the solver is least sure."],
    ["Select.", " Click a patch to see its edges. Shift-drag around several, in the cross-section or on the sheet."],
    ["Correct.", " Pin patches to the layer that they belong on, or cut a wrong edge. Squares mark the pins."],
    ["Solve again,", " and save the corrections."],
  ];
  return [make("h4", {}, "How to"), ...steps.map(([verb, rest]) => make("p", {}, make("b", {}, verb), rest))];
}

function edgeTable(edges, act) {
  const rows = edges.map((edge) => {
    const state = edge.cut ? "cut" : edge.believed ? "agreeing" : "disagreeing";
    const cells = [
      makeButton(edge.name, () => act("select", { patches: edge.neighbour }), { class: "link", title: `Select ${edge.name}` }),
      edge.across ? "across" : "along",
      figures(edge.certainty),
      `${edge.believed ? "✓" : "✗"} ${edge.claimed_layer}`,
      makeButton(edge.cut ? "Restore" : "Cut", () => act(edge.cut ? "restore" : "cut", { edge: edge.edge }), { title: `Edge ${edge.edge}` }),
    ];
    return make("div", { class: state, role: "row" }, ...cells.map((cell) => make("span", { role: "cell" }, cell)));
  });
  const heads = ["to", "runs", "certainty", "says layer"].map((name) => make("small", { role: "columnheader" }, name));
  return make("div", { class: "edges", role: "table" }, make("div", { role: "row" }, ...heads), ...rows);
}

function onePatch(facts, act) {
  const layer = make("input", { type: "number", value: facts.pin ?? facts.layer, "aria-label": "Layer to pin to" });
  const pin = () => act("pin", { layer: layer.valueAsNumber });
  layer.addEventListener("keydown", (event) => event.key === "Enter" && pin());
  const remarks = [
    facts.pin !== null && `Pinned to layer ${facts.pin}.`,
    facts.component > 0 && `No edges join it to the main piece${facts.placed ? "" : ", so its layer is arbitrary"}.`,
  ];
  return [
    make("div", { class: "heading" }, `Patch ${facts.name}`, " ", make("small", {}, facts.name === String(facts.patch) ? "" : `number ${facts.patch}`)),
    factList({ layer: facts.layer, confidence: facts.confidence.toFixed(2), noise: facts.noise.toFixed(2) }),
    ...remarks.filter(Boolean).map((remark) => make("p", {}, remark)),
    make("div", { class: "toolbar" }, makeButton("Pin to layer", pin), layer, ...commonButtons(facts, act)),
    make("h4", {}, `${plural(facts.degree, "edge")}, ${facts.disagreeing} disagreeing`),
    ...(facts.degree ? [edgeTable(facts.edges, act)] : []),
  ];
}

function severalPatches(facts, act) {
  const ways = ["One turn in", "Here", "One turn out"];
  const buttons = ways.map((name, place) => makeButton(name, () => act("move", { turns: place - 1 })));
  return [
    make("div", { class: "heading" }, plural(facts.count, "patch", "patches"), " ", make("small", {}, facts.pinned ? `${facts.pinned} pinned` : "")),
    factList({ layers: [...new Set(facts.layers)].join(" to "), confidence: facts.confidence.toFixed(2), noise: facts.noise.toFixed(2) }),
    make("h4", {}, "Edges to the rest say"),
    factList({ "further in": facts.votes[0], here: facts.votes[1], "further out": facts.votes[2] }),
    make("h4", {}, "Pin them all"),
    make("div", { class: "choice" }, ...buttons),
    make("div", { class: "toolbar" }, ...commonButtons(facts, act)),
  ];
}

function commonButtons(facts, act) {
  const grow = makeButton("Grow", () => act("grow"), { title: "Also select the patches that agreeing edges lead to" });
  return facts.pinned ? [makeButton("Unpin", () => act("unpin")), grow] : [grow];
}

function selectionPanel(facts, act) {
  return facts.count ? (facts.count > 1 ? severalPatches : onePatch)(facts, act) : welcome();
}

function legendOf({ colours, labels, span, caption, has_unknown }) {
  const swatch = (background, kind = "swatch") => {
    const node = make("i", { class: kind });
    node.style.background = background;
    return node;
  };
  const keys = labels
    ? labels.map((label, code) => make("span", {}, swatch(colours[code]), label))
    : [make("span", {}, figures(span[0]), swatch(`linear-gradient(to right, ${colours.slice(0, -1)})`, "scale"), figures(span[1]))];
  if (has_unknown) keys.push(make("span", {}, swatch(colours.at(-1)), "no value"));
  return [...keys, make("span", { class: "hint" }, caption)];
}
