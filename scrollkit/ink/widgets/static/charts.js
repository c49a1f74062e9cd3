// The Explorer's small drawings: the lamp's dial, the height profile and the learning curve.

const LOWEST_LAMP = 5;

/** The sky over the sheet, seen from above: the rim is the horizon, and the middle is overhead. Has `.set(look)`. */
function makeLamp(onmove) {
  const ray = make("line", { class: "ray" });
  const bulb = make("circle", { class: "bulb", r: 7 });
  const rings = [45, 30, 15].map((r) => make("circle", { r }));
  const attributes = { class: "lamp", viewBox: "-52 -52 104 104", tabindex: 0, role: "slider", "aria-label": "Lamp" };
  const dial = make("svg", attributes, ...rings, ray, bulb);
  let lamp;
  dial.set = ({ azimuth, elevation }) => {
    lamp = { azimuth, elevation };
    const [radius, angle] = [(90 - elevation) / 2, (azimuth * Math.PI) / 180];
    const [x, y] = [radius * Math.sin(angle), -radius * Math.cos(angle)];
    for (const [node, name, value] of [[bulb, "cx", x], [bulb, "cy", y], [ray, "x2", x], [ray, "y2", y]]) node.setAttribute(name, value);
    dial.ariaValueText = `From ${Math.round(azimuth)}°, ${Math.round(elevation)}° high`;
  };
  const move = (azimuth, elevation) =>
    onmove({ azimuth: (Math.round(azimuth) + 360) % 360, elevation: clamp(Math.round(elevation), LOWEST_LAMP, 90) });
  dial.onpointerdown = dial.onpointermove = (event) => {
    if (event.type === "pointerdown") dial.setPointerCapture(event.pointerId);
    if (!dial.hasPointerCapture(event.pointerId)) return;
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(dial.getScreenCTM().inverse());
    move((Math.atan2(x, -y) * 180) / Math.PI, 90 - 2 * Math.hypot(x, y));
  };
  dial.onkeydown = (event) => {
    const by = { ArrowLeft: [-15, 0], ArrowRight: [15, 0], ArrowUp: [0, 5], ArrowDown: [0, -5] }[event.key];
    if (by) event.preventDefault(), move(lamp.azimuth + by[0], lamp.elevation + by[1]);
  };
  return dial;
}

/** An SVG path through points, with a gap at each NaN. */
function curve(points, className) {
  const steps = points.map(([x, y], index) => {
    const isAfterGap = !index || Number.isNaN(points[index - 1][1]);
    return Number.isNaN(y) ? "" : `${isAfterGap ? "M" : "L"}${x.toFixed(1)} ${y.toFixed(1)}${isAfterGap ? "h0" : ""}`;
  });
  return make("path", { class: className, d: steps.join("") });
}

/** Round values between two bounds, at least `count` / 2 of them. */
function ticks(low, high, count) {
  const step = roundDown((2 * (high - low)) / count);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => +((first + index) * step).toPrecision(12));
}

/** The least-squares line through values, as a function of their index. */
function trend(values) {
  const known = [...values].map((value, index) => [index, value]).filter(([, value]) => !Number.isNaN(value));
  const mean = (of) => known.reduce((sum, point) => sum + of(point), 0) / known.length;
  const [x, y] = [mean(([index]) => index), mean(([, value]) => value)];
  const slope = mean(([index, value]) => (index - x) * (value - y)) / mean(([index]) => (index - x) ** 2) || 0;
  return (index) => y + slope * (index - x);
}

function drawProfile(svg, profile, withoutTilt) {
  const [left, right, top, bottom] = [58, svg.clientWidth - 14, 8, svg.clientHeight - 34];
  const base = withoutTilt ? trend(profile.heights) : () => 0;
  const curves = ["heights", "coarse"].filter((name) => profile[name]).map((name) => [name, profile[name].map((z, index) => z - base(index))]);
  const known = curves.flatMap(([, values]) => [...values]).filter(Number.isFinite).sort((a, b) => a - b);
  if (!known.length) return svg.replaceChildren(make("text", { x: left, y: 30 }, "Nothing was measured on this line."));
  // A lone spike may leave the chart, or it would flatten all else.
  const [floor, ceiling] = [0.01, 0.99].map((share) => known[Math.round(share * (known.length - 1))]);
  const margin = 0.2 * (ceiling - floor) || 1;
  const [low, high] = [floor - margin, ceiling + margin];
  const x = (share) => left + share * (right - left);
  const y = (z) => clamp(bottom - ((z - low) / (high - low)) * (bottom - top), 0, bottom);
  const along = (values, place) => [...values].map((value, index) => [x(index / Math.max(1, values.length - 1)), place(value)]);
  const bands = ["ink", "prediction"].map((name, row) =>
    curve(along(profile[name] ?? [], (isInk) => (isInk ? bottom + 5 + 6 * row : NaN)), `band ${name}`),
  );
  svg.replaceChildren(
    ...ticks(low, high, 4).flatMap((z) => [
      make("line", { x1: left, x2: right, y1: y(z), y2: y(z) }),
      make("text", { x: left - 6, y: y(z) + 4, "text-anchor": "end" }, z),
    ]),
    ...ticks(0, profile.length, 8).map((um) => make("text", { x: x(um / profile.length), y: bottom + 28, "text-anchor": "middle" }, um)),
    ...curves.map(([name, values]) => curve(along(values, y), name)),
    ...bands,
  );
}

function drawLearning(svg, { curve: rows, steps }) {
  const most = Math.max(...rows.map(([, loss]) => loss));
  const points = rows.map(([step, loss]) => [(200 * step) / steps, 42 - (38 * loss) / most]);
  const words = rows.length ? `step ${rows.at(-1)[0]}, loss ${figures(rows.at(-1)[1])}` : "Preparing the map…";
  svg.replaceChildren(curve(points, "loss"), make("text", { x: 196, y: 12, "text-anchor": "end" }, words));
}
