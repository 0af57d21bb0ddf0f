// The stage: panes that share one centre and zoom. Lengths are CSS pixels unless named as texels.
"use strict";

const MOST_ZOOM = 256, GRID_ZOOM = 14, NUMBERS_ZOOM = 44, MOST_TILES = 400, GAP = 2;
const TITLES = { expected: "Expected", actual: "Actual", heat: "Difference" };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class Viewer {
  images = null;
  mode = "side";
  look = { channel: -1, stops: 0 };
  centre = [0, 0]; // in texels
  zoom = 1;
  fitted = true;
  swipe = 0.5;
  flipped = false;
  pointed = null; // a texel
  marked = null; // the worst one

  constructor(canvas, onDraw) {
    Object.assign(this, { canvas, onDraw, context: canvas.getContext("2d") });
    this.checks = patternOf(this.context, drawChecks);
    this.hatching = patternOf(this.context, drawHatching);
  }

  // Panes that lie over each other differ in the part that they show.
  panes() {
    const { images, canvas } = this, whole = { x: 0, y: 0, width: canvas.clientWidth, height: canvas.clientHeight };
    const pane = (layer, rect = whole, shown = rect) => ({ layer, ...rect, shown });
    if (images.roles.length === 1) return [pane(images.roles[0])];
    if (this.mode === "heat" && images.heat) return [pane("heat")];
    if (this.mode === "flicker") return [pane(ROLES[Number(this.flipped)])];
    if (this.mode === "swipe") {
      const split = Math.round(whole.width * this.swipe);
      return [pane("expected", whole, { ...whole, width: split }),
              pane("actual", whole, { ...whole, x: split, width: whole.width - split })];
    }
    const layers = images.heat ? [...ROLES, "heat"] : ROLES;
    const stacked = images.width / images.height > (1.6 * whole.width) / whole.height;
    const [start, size] = stacked ? ["y", "height"] : ["x", "width"];
    const step = Math.floor((whole[size] + GAP) / layers.length);
    return layers.map((layer, i) => pane(layer, { ...whole, [start]: i * step, [size]: step - GAP }));
  }

  fitZoom() {
    const [pane] = this.panes();
    const zoom = Math.min((pane.width - 16) / this.images.width, (pane.height - 16) / this.images.height);
    return clamp(zoom > 2 ? Math.floor(zoom) : zoom, 1e-4, MOST_ZOOM);
  }

  // Where the image's corner lies.
  origin(pane) {
    return [pane.x + pane.width / 2 - this.centre[0] * this.zoom,
            pane.y + pane.height / 2 - this.centre[1] * this.zoom].map(Math.round);
  }

  texelsAt(x, y) {
    const origin = this.origin(this.panes().findLast((p) => x >= p.x && y >= p.y) ?? this.panes()[0]);
    return [(x - origin[0]) / this.zoom, (y - origin[1]) / this.zoom];
  }

  point(x, y) {
    const [u, v] = this.texelsAt(x, y).map(Math.floor);
    this.pointed = u >= 0 && v >= 0 && u < this.images.width && v < this.images.height ? [u, v] : null;
    this.redraw();
  }

  goTo(centre, zoom = this.zoom) {
    this.centre = [clamp(centre[0], 0, this.images.width), clamp(centre[1], 0, this.images.height)];
    this.zoom = zoom;
    this.fitted = false;
    this.redraw();
  }

  pan(dx, dy) {
    this.goTo([this.centre[0] + dx / this.zoom, this.centre[1] + dy / this.zoom]);
  }

  zoomBy(factor, anchor = this.centre) {
    const zoom = clamp(this.zoom * factor, Math.min(this.fitZoom(), 1) / 2, MOST_ZOOM);
    this.goTo(anchor.map((at, axis) => at + ((this.centre[axis] - at) * this.zoom) / zoom), zoom);
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
      this.onDraw();
    });
  }

  draw() {
    const { canvas, context, images } = this;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (!images) return;
    context.scale(devicePixelRatio, devicePixelRatio);
    if (this.fitted) Object.assign(this, { zoom: this.fitZoom(), centre: [images.width / 2, images.height / 2] });
    this.lacksValues = false;
    for (const pane of this.panes()) {
      context.save();
      context.beginPath();
      context.rect(pane.shown.x, pane.shown.y, pane.shown.width, pane.shown.height);
      context.clip();
      this.drawImage(pane);
      this.drawMarks(pane);
      this.drawTitle(pane);
      context.restore();
    }
  }

  // A rectangle of texels on the canvas, with edges on whole pixels so that tiles meet.
  place(pane, x, y, width, height) {
    const [left, top] = this.origin(pane), at = (texel) => Math.round(texel * this.zoom);
    return [left + at(x), top + at(y), at(x + width) - at(x) || 1, at(y + height) - at(y) || 1];
  }

  extent(layer) {
    const sides = (layer === "heat" ? ROLES : [layer]).map((role) => this.images[role]);
    return ["width", "height"].map((key) => Math.min(...sides.map((side) => side[key])));
  }

  // The visible cells of a grid, or none if they are more than `most`.
  visible(pane, side, most) {
    const origin = this.origin(pane), extent = this.extent(pane.layer), cells = [];
    const range = (axis, start, length) => [
      Math.max(0, Math.floor((start - origin[axis]) / this.zoom / side)),
      Math.ceil(Math.min(extent[axis], (start + length - origin[axis]) / this.zoom) / side)];
    const [left, right] = range(0, pane.x, pane.width), [top, bottom] = range(1, pane.y, pane.height);
    if ((right - left) * (bottom - top) <= most)
      for (let y = top; y < bottom; y++) for (let x = left; x < right; x++) cells.push([x, y]);
    return cells;
  }

  drawBlock(pane, holder, x, y, cell) {
    const { context } = this, bitmap = bitmapFor(holder, pane.layer, this.images, this.look);
    if (!bitmap) return;
    const [width, height] = this.extent(pane.layer);
    const size = [Math.min(bitmap.width * cell, width - x), Math.min(bitmap.height * cell, height - y)];
    const rect = this.place(pane, x, y, ...size);
    context.fillStyle = this.checks;
    context.fillRect(...rect);
    context.imageSmoothingEnabled = this.zoom * cell * devicePixelRatio < 1.5;
    context.imageSmoothingQuality = "high";
    context.drawImage(bitmap, 0, 0, size[0] / cell, size[1] / cell, ...rect);
  }

  // Tiles take over where the preview would be enlarged, or has lost what the look asks for.
  drawImage(pane) {
    const { images, context, look } = this, side = index.tile, [width, height] = this.extent(pane.layer);
    this.drawBlock(pane, images.small, 0, 0, images.cell);
    if (this.zoom * images.cell < 1.5 && look.stops === 0 && look.channel < 0) return;
    for (const [column, row] of this.visible(pane, side, MOST_TILES)) {
      const tile = images.tile(column, row), x = column * side, y = row * side;
      if (tile?.ready) this.drawBlock(pane, tile, x, y, 1);
      if (tile) continue;
      this.lacksValues = true;
      context.fillStyle = this.hatching;
      context.fillRect(...this.place(pane, x, y, Math.min(side, width - x), Math.min(side, height - y)));
    }
    if (this.zoom >= GRID_ZOOM) this.drawTexels(pane);
  }

  drawTexels(pane) {
    const { context } = this;
    context.font = `${Math.min(13, Math.floor(this.zoom / 4.6))}px ui-monospace, Menlo, Consolas, monospace`;
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
    for (const [x, y] of this.visible(pane, 1, Infinity)) {
      const [left, top, width, height] = this.place(pane, x, y, 1, 1);
      context.fillStyle = "#80808040";
      context.fillRect(left, top, width, 1);
      context.fillRect(left, top, 1, height);
      const lines = this.zoom >= NUMBERS_ZOOM ? this.numbersAt(pane.layer, x, y) : [];
      if (lines.length) context.fillStyle = this.isLight(pane.layer, x, y) ? "#000c" : "#fffe";
      lines.forEach((text, i) => {
        const at = [left + width / 2, top + height / 2 + (i - (lines.length - 1) / 2) * Math.min(15, this.zoom / 4.2), width - 6];
        context.fillText(text, ...at);
      });
    }
  }

  isLight(layer, x, y) {
    const side = index.tile, tile = this.images.tile(Math.floor(x / side), Math.floor(y / side));
    const { pixels, width } = bitmapFor(tile, layer, this.images, this.look);
    const [red, green, blue, alpha] = pixels.subarray(4 * ((y % side) * width + (x % side)));
    return alpha < 100 || 0.3 * red + 0.6 * green + 0.1 * blue > 135;
  }

  numbersAt(layer, x, y) {
    const values = this.images.valuesAt(x, y), { channel } = this.look;
    if (!values) return [];
    const numbers = layer === "heat" ? differencesOf(values) : values[layer];
    if (layer === "heat" && numbers.every((number) => number === 0)) return [];
    return (channel < 0 ? numbers.slice(0, 4) : numbers.slice(channel, channel + 1)).map((n) => shortText(n));
  }

  drawMarks(pane) {
    const { context } = this;
    const outline = (trace) => {
      for (const [strokeStyle, lineWidth] of [["#000a", 4], ["#fff", 1.5]]) {
        Object.assign(context, { strokeStyle, lineWidth }).beginPath();
        trace();
        context.stroke();
      }
    };
    if (this.marked && pane.layer === "heat" && this.zoom < GRID_ZOOM) {
      const [x, y, width, height] = this.place(pane, ...this.marked, 1, 1);
      outline(() => context.arc(x + width / 2, y + height / 2, 10, 0, 2 * Math.PI));
    }
    if (this.pointed && this.zoom >= 4) outline(() => context.rect(...this.place(pane, ...this.pointed, 1, 1)));
  }

  drawTitle(pane) {
    const { context } = this, title = TITLES[pane.layer], isHeat = pane.layer === "heat";
    Object.assign(context, { font: "600 12px Inter, system-ui, sans-serif", textAlign: "left", textBaseline: "middle" });
    const top = isHeat ? shortText(heatTop(this.images, this.look)) : "";
    const titleWidth = context.measureText(title).width + 20, barWidth = 72;
    const width = titleWidth + (isHeat ? barWidth + context.measureText(top).width + 30 : 0);
    const x = pane.shown.x > pane.x ? pane.x + pane.width - width - 10 : pane.x + 10, y = pane.y + 10;
    context.fillStyle = "#22252f";
    context.beginPath();
    context.roundRect(x, y, width, 24, 6);
    context.fill();
    context.fillStyle = "#fff";
    context.fillText(title, x + 10, y + 12.5);
    if (!isHeat) return;
    context.fillStyle = "#c3c8d4";
    context.fillText("0", x + titleWidth, y + 12.5);
    context.fillText(top, x + titleWidth + barWidth + 20, y + 12.5);
    for (let i = 0; i < barWidth; i++) {
      context.fillStyle = `rgb(${index.heat[1 + Math.floor((i * LEVEL_TOP) / barWidth)]})`;
      context.fillRect(x + titleWidth + 14 + i, y + 8, 1, 8);
    }
  }
}

function differencesOf({ expected, actual }) {
  return expected.slice(0, actual.length).map((value, c) => distance(value, actual[c]) && actual[c] - value);
}
