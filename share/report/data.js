// Reading what src/compare/payload.c wrote. Each preview and tile is an element of its own, and is
// parsed only when it is looked at.
"use strict";

const ROLES = ["expected", "actual"];
const LEVEL_TOP = 254, LEVEL_MISSING = 255;
const ARRAYS = { u8: Uint8Array, u16: Uint16Array, f32: Float32Array, f64: Float64Array };

const byId = (id) => document.getElementById(id);
const readElement = (id) => JSON.parse(byId(id)?.textContent ?? "null");
const index = readElement("index");

async function unpack(text) {
  const binary = atob(text), packed = new Uint8Array(binary.length);
  for (let i = 0; i < packed.length; i++) packed[i] = binary.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  for (let i = 1; i < bytes.length; i++) bytes[i] += bytes[i - 1];
  return bytes;
}

// A block is { width, height, planes, values }, with one plane of values after another.

async function readPreviewSide(side, preview) {
  const levels = await unpack(side.levels), values = new Float32Array(levels.length);
  const plane = levels.length / side.planes;
  for (let c = 0; c < side.planes; c++) {
    const [low, high] = c === side.alpha ? [0, preview.full] : preview.window;
    for (let i = c * plane; i < (c + 1) * plane; i++)
      values[i] = levels[i] === LEVEL_MISSING ? NaN : low + (levels[i] / LEVEL_TOP) * (high - low);
  }
  const [width, height] = [side.width, side.height].map((n) => Math.ceil(n / preview.cell));
  return { width, height, planes: side.planes, values };
}

async function readTileSide(data, side, column, row) {
  const bytes = await unpack(data.bytes), size = ARRAYS[data.type].BYTES_PER_ELEMENT;
  const count = bytes.length / size, joined = new Uint8Array(bytes.length);
  for (let byte = 0; byte < size; byte++)
    for (let i = 0; i < count; i++) joined[i * size + byte] = bytes[byte * count + i];
  return {
    width: Math.min(index.tile, side.width - column * index.tile),
    height: Math.min(index.tile, side.height - row * index.tile),
    planes: side.channels,
    values: new ARRAYS[data.type](joined.buffer),
  };
}

// The images of one pair. Where ACTUAL equals EXPECTED, the file holds only the latter.
class Images {
  static async load(rank, onTile) {
    const preview = readElement(`preview-${rank}`);
    if (!preview) return null;
    const images = Object.assign(new Images(), preview, { rank, onTile, tiles: new Map(), small: {} });
    for (const role of ROLES)
      if (preview[role]) images.small[role] = await readPreviewSide(preview[role], preview);
    if (index.pairs[rank].verdict === "same") {
      images.actual = images.expected;
      images.small.actual = images.small.expected;
    }
    if (preview.heat) images.heat.levels = await unpack(preview.heat.levels);
    images.roles = ROLES.filter((role) => images[role]);
    for (const key of ["width", "height", "channels"])
      images[key] = Math.max(...images.roles.map((role) => images[role][key]));
    return images;
  }

  // Null if the file has no such tile. Its blocks are there once it is `ready`.
  tile(column, row) {
    const id = `tile-${this.rank}-${column}-${row}`;
    if (!this.tiles.has(id)) this.tiles.set(id, byId(id) && this.startTile(id, column, row));
    return this.tiles.get(id);
  }

  startTile(id, column, row) {
    const data = readElement(id), tile = { ready: false };
    const read = async (role) => {
      tile[role] = data[role] && (await readTileSide(data[role], this[role], column, row));
    };
    Promise.all(this.roles.map(read)).then(() => {
      if (this.actual && !("actual" in data)) tile.actual = tile.expected;
      tile.ready = true;
      this.onTile();
    });
    return tile;
  }

  // { expected, actual } as arrays of true values; undefined while they load, null if absent.
  valuesAt(x, y) {
    const tile = this.tile(Math.floor(x / index.tile), Math.floor(y / index.tile));
    if (!tile?.ready) return tile ? undefined : null;
    const [u, v] = [x % index.tile, y % index.tile];
    const read = (block) =>
      block && u < block.width && v < block.height
        ? Array.from({ length: block.planes }, (_, c) => block.values[(c * block.height + v) * block.width + u])
        : [];
    return { expected: read(tile.expected), actual: read(tile.actual) };
  }
}

// 0 for equal or both missing, and infinite if only one is a finite number.
function distance(expected, actual) {
  if (expected === actual || (Number.isNaN(expected) && Number.isNaN(actual))) return 0;
  const gap = Math.abs(actual - expected);
  return gap < Infinity ? gap : Infinity;
}

// The fewest digits that read back as the stored value.
function exactText(value, type) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "inf" : "-inf";
  if (type === "f32" || type === "f16")
    for (let digits = 1; digits <= 9; digits++)
      if (Math.fround(Number(value.toPrecision(digits))) === value)
        return String(Number(value.toPrecision(digits)));
  return String(value);
}

function shortText(value, digits = 4) {
  if (!Number.isFinite(value) || (Number.isInteger(value) && Math.abs(value) < 1e6)) return exactText(value);
  const size = Math.abs(value);
  return size < 1e-3 || size >= 1e6
    ? value.toExponential(Math.min(digits - 1, 2))
    : String(Number(value.toPrecision(digits)));
}
