// The small pictures: each stage's thumbnail, and the loupe that follows the cursor.
/* global fittedView, viewAround, findingsOf, fromHalide */
/* exported drawThumbnail, drawLoupe */
"use strict";

// Returns the canvas's size, at `ratio` pixels for each CSS pixel.
function resize(canvas, ratio) {
  canvas.width = Math.round(canvas.clientWidth * ratio);
  canvas.height = Math.round(canvas.clientHeight * ratio);
  return [canvas.width, canvas.height];
}

// Drawn large and then shrunk, so that thin lines survive.
function drawThumbnail(canvas, plane, map) {
  const oversampling = 4;
  const size = resize(canvas, devicePixelRatio);
  const [width, height] = size.map((side) => side * oversampling);
  const large = Object.assign(document.createElement("canvas"), { width, height });
  plane.draw(large.getContext("2d"), fittedView(plane.sheet, [width, height]), map);
  const context = Object.assign(canvas.getContext("2d"),
    { imageSmoothingQuality: "high", strokeStyle: "#ff4545", lineWidth: 1.5 * devicePixelRatio });
  context.drawImage(large, 0, 0, ...size);

  const { origin, scale } = fittedView(plane.sheet, size);
  const { stage } = plane.sheet;
  for (const at of findingsOf(stage).map(({ coord }) => fromHalide(stage, coord))) {
    context.beginPath();
    context.arc(...[0, 1].map((axis) => (at[axis] + 0.5 - origin[axis]) * scale[axis]), 4 * devicePixelRatio, 0,
      2 * Math.PI);
    context.stroke();
  }
}

function drawLoupe(canvas, planes, map, cursor) {
  const size = resize(canvas, devicePixelRatio);
  const side = Math.round(16 * devicePixelRatio);
  const context = canvas.getContext("2d");
  for (const plane of planes) {
    plane.draw(context, viewAround(cursor.map((at) => at + 0.5), [side, side], size), map);
  }
  for (const [strokeStyle, lineWidth] of [["#000", 3 * devicePixelRatio], ["#fff", devicePixelRatio]]) {
    Object.assign(context, { strokeStyle, lineWidth });
    context.strokeRect((size[0] - side) / 2 - 1, (size[1] - side) / 2 - 1, side + 2, side + 2);
  }
}
