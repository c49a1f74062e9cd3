// The shape playground's pictures, each made afresh from the kernel's news. The bent word is blue, the other orange.

const WORD_COLOURS = ["#0072b2", "#d97a00"];

/** An SVG path from x, y pairs, in which NaN lifts the pen. */
function pathOf(numbers) {
  let path = "";
  for (let at = 0; at < numbers.length; at += 2) {
    if (!Number.isNaN(numbers[at])) path += `${at && !Number.isNaN(numbers[at - 2]) ? "L" : "M"}${numbers[at].toFixed(2)} ${numbers[at + 1].toFixed(2)}`;
  }
  return path;
}

const pictureOf = ({ uri, size: [width, height] }) => make("image", { href: uri, x: -0.5, y: -0.5, width, height, preserveAspectRatio: "none" });

/** One word above the other at equal widths, with their points and matches. A click calls `inspect(point)`. */
function matchesView({ pictures, points, pairs, inspection }, inspect) {
  const [width, height, gap] = [500, 160, 30];
  const frames = pictures.map(({ size }, word) => {
    const scale = Math.min(width / size[0], height / size[1]);
    return { scale, left: (width - scale * size[0]) / 2, top: word * (height + gap) + (height - scale * size[1]) / 2 };
  });
  const place = (word, point) => {
    const { scale, left, top } = frames[word];
    return [left + scale * points[word][2 * point], top + scale * points[word][2 * point + 1]];
  };
  const framed = (word, ...children) => make("g", { transform: `translate(${frames[word].left} ${frames[word].top}) scale(${frames[word].scale})` }, ...children);
  const count = pairs.shape[1], kept = [new Set(pairs.subarray(0, count)), new Set(pairs.subarray(count))];
  const dot = (word, point, attributes) => {
    const [cx, cy] = place(word, point);
    return make("circle", { cx, cy, stroke: WORD_COLOURS[word], fill: kept[word].has(point) ? WORD_COLOURS[word] : "#fff", ...attributes });
  };
  const numbers = [...Array(points[0].shape[0]).keys()], link = (from, to) => pathOf([...place(0, from), ...place(1, to)]);
  const view = make("svg", { viewBox: `-8 -8 ${width + 16} ${2 * height + gap + 16}`, class: "matches", role: "img", "aria-label": "Matches" },
    framed(0, pictureOf(pictures[0])),
    framed(1, pictureOf(pictures[1])),
    make("svg", { width, height: height + gap / 2 }, framed(0, make("path", { class: "bins", d: pathOf(inspection.bins) }))),
    make("path", { class: "links", d: numbers.slice(0, count).map((pair) => link(pairs[pair], pairs[count + pair])).join("") }),
    ...[0, 1].flatMap((word) => numbers.map((point) => dot(word, point, { r: numbers.length > 200 ? 1.5 : 2.3 }))),
    make("path", { class: inspection.is_kept ? "chosen" : "chosen dropped", d: link(...inspection.points) }),
    ...inspection.points.map((point, word) => dot(word, point, { r: 5, class: "chosen" })));
  view.addEventListener("click", ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(view.getScreenCTM().inverse());
    const away = (word, point) => Math.hypot(place(word, point)[0] - x, place(word, point)[1] - y);
    // A click on the lower word goes to the partner of its nearest matched point.
    const choices = y < height + gap / 2 || !count
      ? numbers.map((point) => [away(0, point), point])
      : numbers.slice(0, count).map((pair) => [away(1, pairs[count + pair]), pairs[pair]]);
    inspect(choices.reduce((best, choice) => (choice[0] < best[0] ? choice : best))[1]);
  });
  return view;
}

/** The first word's outline and a grid, a `share` of the way onto the second word. */
function warpView({ pictures, grid, outline }, share) {
  const sides = [0, 1].map((axis) => grid[0].filter((value, at) => at % 2 === axis && !Number.isNaN(value)));
  const [left, top] = sides.map((side) => Math.min(...side));
  const [width, height] = sides.map((side) => Math.max(...side) - Math.min(...side));
  const bent = ([before, after]) => pathOf(before.map((value, at) => value + share * (after[at] - value)));
  return make("svg", { viewBox: `${left - 0.05 * width} ${top - 0.1 * height} ${1.1 * width} ${1.2 * height}`, role: "img", "aria-label": "Warp" },
    pictureOf(pictures[1]), make("path", { class: "grid", d: bent(grid) }), make("path", { class: "outline", d: bent(outline) }));
}

function captioned(node, caption) {
  return make("figure", {}, node, make("figcaption", {}, caption));
}

function overlayViews({ overlays }) {
  return overlays.map((pixels, place) => {
    const [height, width] = pixels.shape, canvas = make("canvas", { width, height });
    canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width), 0, 0);
    return captioned(canvas, place ? "after the warp" : "before");
  });
}

/** The two histograms, as wheels with one cell for each bin. */
function histogramViews({ inspection, settings: { rings, sectors }, names }) {
  const most = Math.max(...inspection.histograms.flatMap((counts) => [...counts]));
  return inspection.histograms.map((counts, word) => {
    const cells = [...counts].map((count, bin) => {
      const [ring, sector] = [Math.floor(bin / sectors), bin % sectors];
      const arc = (radius) => Array.from({ length: 25 }, (_, step) => (2 * Math.PI * (sector + step / 24)) / sectors)
        .map((angle) => [Math.cos(angle), Math.sin(angle)].map((side) => (100 * side * radius) / rings));
      const d = `${pathOf([...arc(ring + 1), ...arc(ring).reverse()].flat())}Z`;
      return make("path", { d, fill: WORD_COLOURS[word], "fill-opacity": count / most });
    });
    return captioned(make("svg", { viewBox: "-101 -101 202 202", class: "wheel" }, ...cells), `point ${inspection.points[word]} of ${names[word]}`);
  });
}
