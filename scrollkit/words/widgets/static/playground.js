// The shape playground: its sliders, and the cards that the pictures go in.

const DISTANCES = {
  Matching: "How unlike the shape contexts stay",
  Bending: "The energy that the warp takes",
  Appearance: "How unlike the pictures stay",
};
// A slider's `from` and `to` turn a setting into its position, and back.
const SLIDERS = {
  points: { name: "Points", min: 10, max: 400, step: 1, hint: "How many stand for each outline" },
  rings: { name: "Distance bins", min: 1, max: 10, hint: "The rings of each point's histogram" },
  sectors: { name: "Angle bins", min: 1, max: 24, hint: "The sectors of each point's histogram" },
  stiffness: {
    name: "Stiffness", min: -2.1, max: 3, step: "any", hint: "A limp warp meets every match, and a stiff one only stretches and shears",
    from: (value) => Math.log10(value || 1e-3), to: (power) => (power < -2 ? 0 : Number((10 ** power).toPrecision(2))),
  },
  kept: { name: "Share of matches kept", min: 0.05, max: 1, step: 0.05, hint: "Only the cheapest matches steer the warp" },
};
const WAYS = "The large figures are those of shape_distances. To be symmetric, it bends the same one of the two words in whichever order it gets them.";
const PLAY_MS = 1200;

function render({ model, el }) {
  const root = makeRoot("shape-playground");
  const kernel = new Kernel(model, root, show);
  const act = (method, details = {}) => (kernel.warn(""), kernel.ask("do", { method, arguments: details }));
  let [state, frame, drags, lastDrag] = [null, null, 0, null];

  const sliders = Object.entries(SLIDERS).map(([setting, { name, hint, from = Number, to = Number, ...range }]) => {
    const slider = makeSlider(name, { ...range, show: (position) => figures(to(position)) }, (position) => {
      const drag = drags;
      kernel.latest(setting, () => {
        const continues = drag === lastDrag;
        lastDrag = drag;
        return kernel.ask("adjust", { changes: { [setting]: to(position) }, continues });
      });
    });
    slider.input.addEventListener("change", () => drags++);
    const follow = (settings) => {
      if (kernel.turns.has(setting)) return; // the hand is ahead of the kernel
      slider.set(from(settings[setting]));
      slider.querySelector("output").textContent = figures(settings[setting]); // a script may go past the slider's ends
    };
    return Object.assign(slider, { title: hint, follow });
  });

  const card = (name, ...extras) => {
    const [heading, body, hint] = [make("h4"), make("div", { class: "picture" }), make("small")];
    const fill = (title, pictures, remark) => {
      heading.textContent = title;
      body.replaceChildren(...pictures);
      hint.textContent = remark;
    };
    return Object.assign(make("div", { class: `panel ${name}` }, heading, body, ...extras, hint), { fill });
  };
  const bend = makeSlider("Bent", { min: 0, max: 1, step: 0.01, value: 1, show: (share) => `${Math.round(100 * share)}%` }, () => {
    cancelAnimationFrame(frame);
    showWarp();
  });
  const play = (start = performance.now()) => {
    cancelAnimationFrame(frame);
    bend.set((performance.now() - start) / PLAY_MS);
    showWarp();
    if (bend.input.valueAsNumber < 1) frame = requestAnimationFrame(() => play(start));
  };
  const cards = {
    matches: card("matching"),
    warp: card("warp", make("div", { class: "toolbar" }, makeButton("▶ Play", () => play()), bend)),
    histograms: card("histograms"),
    overlays: card("overlays"),
  };
  const [tiles, note, undo] = [make("div", { class: "tiles" }), make("small"), makeButton("Undo", () => act("undo"))];
  const swap = makeButton("Swap", () => act("swap"), { title: "Bend the other word" });
  const buttons = make("div", { class: "toolbar" }, swap, undo, makeButton("Reset", () => act("reset")));
  const controls = make("div", { class: "panel controls" }, make("h4", {}, "Settings"), ...sliders, buttons, make("small", {}, WAYS), note);
  root.append(make("div", { class: "body" }, controls, tiles, ...Object.values(cards)), kernel.notice);
  el.append(root);

  function showWarp() {
    if (!state) return;
    const [first, second] = state.names;
    cards.warp.fill(`The warp of ${first} onto ${second}`, [warpView(state, bend.input.valueAsNumber)], `Blue is ${first}'s outline, and grey is ${second}.`);
  }

  function show(news) {
    state = news;
    const { names: [first, second], inspection, distances: [symmetric, there, back], settings } = news;
    sliders.forEach((slider) => slider.follow(settings));
    [note.textContent, undo.disabled] = [news.note, !news.undo];
    tiles.replaceChildren(...Object.entries(DISTANCES).map(([name, meaning], place) => {
      const ways = `${first} onto ${second} ${there[place].toFixed(3)} · ${second} onto ${first} ${back[place].toFixed(3)}`;
      const value = make("output", { "aria-label": name }, symmetric[place].toFixed(3));
      return make("div", { class: "panel" }, make("h4", {}, name), value, make("span", {}, meaning), make("small", {}, ways));
    }));
    const matches = matchesView(news, (point) => act("inspect", { point }));
    cards.matches.fill(`${news.pairs.shape[1]} matches from ${first} down to ${second}`, [matches], "Click a point to see its bins. Hollow ones are unmatched.");
    const verdict = inspection.is_kept ? "They are matched" : "This point has no kept match. Its likest is shown";
    cards.histograms.fill("Two shape contexts", histogramViews(news), `${verdict}, at a χ² cost of ${inspection.cost.toFixed(2)}. Darker bins hold more points.`);
    cards.overlays.fill("What appearance compares", overlayViews(news), `Blue is ${first} alone, orange is ${second} alone, and black is both.`);
    showWarp();
  }

  kernel.ask("start").then((news) => news && show(news));
  return () => (cancelAnimationFrame(frame), kernel.close());
}

export default { render };
