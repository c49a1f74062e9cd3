// Drawing a million patches as dots, straight into pixels. It needs no graphics card, and it knows whose each pixel is.

const SUBPIXELS = 2;

/** CSS colours as the bytes of opaque pixels, four to a colour. */
function colourBytes(colours) {
  const context = new OffscreenCanvas(colours.length, 1).getContext("2d", { willReadFrequently: true });
  colours.forEach((colour, place) => ((context.fillStyle = colour), context.fillRect(place, 0, 1, 1)));
  return context.getImageData(0, 0, colours.length, 1).data;
}

/** The drawn patches: their `rows` of x, y, z and turns, and their colours. Point i is patch i * stride. */
class Cloud {
  constructor({ places, stride }) {
    this.count = places.shape[1];
    this.stride = stride;
    this.rows = [0, 1, 2, 3].map((row) => places.subarray(row * this.count, (row + 1) * this.count));
    this.spans = this.rows.map(spanOf);
    // Room for the points in sight, which the views use by turns.
    this.seen = { point: new Int32Array(this.count), pixel: new Int32Array(this.count), depth: new Float32Array(this.count) };
    // How often each row and the colours have changed, so that a view repeats only the work that it must.
    this.moves = [0, 0, 0, 0];
    this.paints = 0;
  }

  move({ points, places }) {
    this.rows.forEach((row, axis) => {
      if (points.every((point, order) => row[point] === places[4 * order + axis])) return;
      points.forEach((point, order) => (row[point] = places[4 * order + axis]));
      this.spans[axis] = spanOf(row);
      this.moves[axis]++;
    });
  }

  paint({ codes, colours, on_top }) {
    Object.assign(this, { codes, bytes: colourBytes(colours), onTop: on_top });
    this.paints++;
  }
}

function spanOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (let place = 0; place < values.length; place++) {
    if (values[place] < low) low = values[place];
    if (values[place] > high) high = values[place];
  }
  return [low, high];
}

/** One view's picture of a cloud. */
class Raster {
  constructor(cloud) {
    this.cloud = cloud;
    this.canvas = make("canvas");
  }

  /**
   * `across`, `down` and `away` each weigh a point's four numbers and add a fifth, to give CSS pixels and a depth
   * from -1 to 1. Only points with z in `slice` are drawn. `fill` is how much of the picture the dots should cover.
   */
  update(lens, size) {
    const { moves, paints, onTop } = this.cloud;
    const layout = JSON.stringify([lens, size, moves.slice(0, lens.across[3] ? 4 : 3), onTop && paints]);
    if (layout === this.layout && paints === this.paints) return;
    if (layout !== this.layout) this.arrange(lens, size);
    Object.assign(this, { layout, paints });
    this.shade(lens.isSolid);
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
  }

  arrange(lens, size) {
    const [width, height] = size.map((side) => side * SUBPIXELS);
    if (width !== this.image?.width || height !== this.image?.height) {
      Object.assign(this.canvas, { width, height });
      Object.assign(this, { image: new ImageData(width, height), owner: new Int32Array(width * height), depth: new Float32Array(width * height) });
    }
    const count = this.project(lens);
    this.radius = clamp(Math.sqrt((lens.fill * width * height) / (Math.PI * count + 1)), 0.5, 4.5 * SUBPIXELS);
    this.splat(count);
  }

  project({ across, down, away = [0, 0, 0, 0, 0], slice }) {
    const { rows: [x, y, z, turns], seen: { point, pixel, depth }, count } = this.cloud;
    const { width, height } = this.image;
    const [ax, ay, az, at, a0] = across.map((weight) => weight * SUBPIXELS);
    const [dx, dy, dz, , d0] = down.map((weight) => weight * SUBPIXELS);
    const [wx, wy, wz, , w0] = away;
    const [low, high] = slice ?? [-Infinity, Infinity];
    let found = 0;
    for (let i = 0; i < count; i++) {
      if (z[i] < low || z[i] > high) continue;
      const column = ax * x[i] + ay * y[i] + az * z[i] + at * turns[i] + a0;
      const row = dx * x[i] + dy * y[i] + dz * z[i] + d0;
      if (column < 0 || column >= width || row < 0 || row >= height) continue;
      point[found] = i;
      pixel[found] = ((row | 0) << 16) | column;
      depth[found++] = wx * x[i] + wy * y[i] + wz * z[i] + w0;
    }
    return found;
  }

  /** Give each pixel to the nearest dot that covers it. Colours that are on top count as nearer than any other. */
  splat(count) {
    const { seen, codes, onTop } = this.cloud;
    const { owner, depth, radius, image: { width, height } } = this;
    const reach = Math.floor(radius);
    const halves = Int32Array.from({ length: 2 * reach + 1 }, (_, row) => Math.sqrt(radius ** 2 - (row - reach) ** 2));
    owner.fill(-1);
    depth.fill(Infinity);
    for (let k = 0; k < count; k++) {
      const point = seen.point[k], column = seen.pixel[k] & 0xffff, row = seen.pixel[k] >> 16;
      const away = Math.fround(seen.depth[k] - (onTop ? 4 * onTop[codes[point]] : 0));
      for (let y = Math.max(row - reach, 0); y <= Math.min(row + reach, height - 1); y++) {
        const half = halves[y - row + reach], last = y * width + Math.min(column + half, width - 1);
        for (let at = y * width + Math.max(column - half, 0); at <= last; at++) {
          if (away < depth[at]) (depth[at] = away), (owner[at] = point);
        }
      }
    }
  }

  /** Colour the pixels. In a solid, those that lie behind their neighbours are darker, which brings out its form. */
  shade(isSolid) {
    const { codes, bytes } = this.cloud;
    const { owner, depth, image: { data, width } } = this;
    const step = Math.ceil(this.radius / 2), last = owner.length - 1;
    data.fill(0);
    for (let at = 0; at <= last; at++) {
      if (owner[at] < 0) continue;
      const colour = 4 * codes[owner[at]];
      const nearest = isSolid && Math.min(depth[Math.max(at - step * width, 0)], depth[Math.max(at - step, 0)]);
      const light = isSolid ? 1 - clamp(3 * (depth[at] - nearest), 0, 0.4) : 1;
      data[4 * at] = bytes[colour] * light;
      data[4 * at + 1] = bytes[colour + 1] * light;
      data[4 * at + 2] = bytes[colour + 2] * light;
      data[4 * at + 3] = 255;
    }
  }

  /** The point that shows at a place on the screen, or the nearest within a few pixels, or null. */
  pick(place) {
    if (!this.image) return null;
    const { width, height } = this.image;
    const [column, row] = place.map((value) => Math.round(value * SUBPIXELS));
    const reach = 7 * SUBPIXELS;
    let [best, nearest] = [null, reach];
    for (let y = Math.max(row - reach, 0); y <= Math.min(row + reach, height - 1); y++) {
      for (let x = Math.max(column - reach, 0); x <= Math.min(column + reach, width - 1); x++) {
        const distance = Math.hypot(x - column, y - row);
        if (distance < nearest && this.owner[y * width + x] >= 0) [best, nearest] = [this.owner[y * width + x], distance];
      }
    }
    return best;
  }
}
