// Blocks of values as bitmaps. A `look` is { channel, stops }; a channel of -1 shows them all.
"use strict";

function bitmapOf(width, height, fill) {
  const image = new ImageData(width, height);
  fill(image.data);
  const bitmap = Object.assign(document.createElement("canvas"), { width, height, pixels: image.data });
  bitmap.getContext("2d").putImageData(image, 0, 0);
  return bitmap;
}

// The channels that make red, green and blue; -1 for none.
function shownChannels(side, look) {
  if (look.channel >= 0) return [look.channel, look.channel, look.channel];
  const colours = side.alpha > 0 ? side.alpha : side.channels;
  return colours === 1 ? [0, 0, 0] : [0, 1, colours > 2 ? 2 : -1];
}

function paintSide(block, side, images, look) {
  const { values } = block, plane = block.width * block.height;
  const channels = shownChannels(side, look).map((c) => (c < block.planes ? c : -1));
  const [low, high] = look.channel >= 0 && look.channel === side.alpha ? [0, images.full] : images.window;
  const gain = (255 * 2 ** look.stops) / (high - low);
  const alpha = look.channel < 0 && side.alpha < block.planes ? side.alpha : -1;
  return bitmapOf(block.width, block.height, (pixels) => {
    for (let i = 0; i < plane; i++) {
      const opacity = alpha < 0 ? 255 : (255 * values[alpha * plane + i]) / images.full;
      let sum = opacity;
      for (let k = 0; k < 3; k++) {
        const value = channels[k] < 0 ? low : values[channels[k] * plane + i];
        pixels[4 * i + k] = (value - low) * gain;
        sum += value;
      }
      const finite = Number.isFinite(sum);
      pixels[4 * i + 3] = finite ? opacity : 255;
      if (!finite) pixels.set(index.heat[LEVEL_MISSING], 4 * i);
    }
  });
}

// The top of the heat scale. The scale is one of square roots, as in the picture of -o.
const heatTop = (images, look) => images.heat.largest / 2 ** look.stops;

function paintLevels(width, height, levelAt) {
  return bitmapOf(width, height, (pixels) => {
    for (let i = 0; i < width * height; i++) {
      const colour = index.heat[levelAt(i)];
      for (let k = 0; k < 3; k++) pixels[4 * i + k] = colour[k];
      pixels[4 * i + 3] = 255;
    }
  });
}

function paintSmallHeat({ columns, rows, levels }, look) {
  const gain = 2 ** (look.stops / 2);
  return paintLevels(columns, rows, (i) =>
    levels[i] % LEVEL_MISSING ? Math.min(LEVEL_TOP, 1 + Math.round((levels[i] - 1) * gain)) : levels[i]);
}

function paintTileHeat({ expected, actual }, top, look) {
  const [width, height, planes] = ["width", "height", "planes"].map((key) => Math.min(expected[key], actual[key]));
  const [first, end] = look.channel < 0 ? [0, planes] : [look.channel, Math.min(look.channel + 1, planes)];
  const at = (block, c, x, y) => block.values[(c * block.height + y) * block.width + x];
  return paintLevels(width, height, (i) => {
    const x = i % width, y = (i - x) / width;
    let worst = 0;
    for (let c = first; c < end; c++) worst = Math.max(worst, distance(at(expected, c, x, y), at(actual, c, x, y)));
    if (worst === 0 || worst === Infinity) return worst && LEVEL_MISSING;
    return 1 + Math.round(Math.sqrt(Math.min(worst / top, 1)) * (LEVEL_TOP - 1));
  });
}

// Each holder of blocks, a tile or the preview, keeps its bitmaps until the look changes.
function bitmapFor(holder, layer, images, look) {
  const key = `${look.channel} ${look.stops}`;
  if (holder.look !== key) Object.assign(holder, { look: key, bitmaps: {} });
  const paint = () => {
    if (layer !== "heat") return holder[layer] && paintSide(holder[layer], images[layer], images, look);
    if (holder === images.small) return paintSmallHeat(images.heat, look);
    return holder.expected && holder.actual && paintTileHeat(holder, heatTop(images, look), look);
  };
  return (holder.bitmaps[layer] ??= paint());
}

function patternOf(context, draw) {
  const cell = Object.assign(document.createElement("canvas"), { width: 16, height: 16 });
  draw(cell.getContext("2d"));
  return context.createPattern(cell, "repeat");
}

function drawChecks(cell) {
  cell.fillStyle = "#8f939b";
  cell.fillRect(0, 0, 16, 16);
  cell.fillStyle = "#b4b7be";
  cell.fillRect(0, 0, 8, 8);
  cell.fillRect(8, 8, 8, 8);
}

function drawHatching(cell) {
  for (const [colour, offset] of [["#0007", 0], ["#fff5", 1]]) {
    cell.fillStyle = colour;
    for (let i = 0; i < 16; i++) cell.fillRect((16 + offset - i) % 16, i, 1, 1);
  }
}
