// What is being looked at, and the drawing that follows from it.
/* global reportFrames, ERROR_LAYER, sheetsOf, outlinesOf, shortNumber, ColourMap, planeOf, Viewport,
   drawThumbnail, drawLoupe, LevelsPanel, byId, stageItem, showStageDetails, showLegend, showSliceControls,
   showReadout */
/* exported Viewer */
"use strict";

const FINDING_ZOOM = 16;
const LABEL_ZOOM = 48;

function availableLayer(stage, wanted) {
  return stage.comparison ? wanted : stage.sides[0] ? 0 : 1;
}

// The slice through `at`, in colour where that shows it.
function sliceThrough(stage, at) {
  return at.slice(2).map((place, n) => (n === 0 && stage.colour && place < stage.sheet.min[2] + 3 ? null : place));
}

function openingSlice(stage) {
  return sliceThrough(stage, stage.findings.length > 0 ? stage.findings[0].at : stage.sheet.min);
}

function automaticLevels(stage, layer, slice) {
  const [low, high] = layer === ERROR_LAYER ? [0, stage.comparison.largest || 1] :
    slice[0] === null ? stage.colourRange : stage.range;
  return { low, high, gamma: 1 };
}

class Viewer {
  constructor() {
    Object.assign(this, { stage: null, wantedLayer: 0, slice: [], cursor: [0, 0], showsOutlines: false });
    // By stage name, so that a range holds from frame to frame.
    this.chosenLevels = new Map();
    this.levelsPanel = new LevelsPanel((levels) => this.setLevels(levels));
    this.viewport = new Viewport(byId("picture"), { moved: () => this.redraw(), pointed: (x, y) => this.point(x, y) });
  }

  get layer() {
    return availableLayer(this.stage, this.wantedLayer);
  }

  get levelsKey() {
    return `${this.layer === ERROR_LAYER} ${this.stage.name}`;
  }

  get planes() {
    return sheetsOf(this.stage).map((sheet) => planeOf(sheet, this.slice)).filter((plane) => plane.channels.length > 0);
  }

  showStage(stage) {
    const before = this.stage;
    if (!before || before.frame !== stage.frame) {
      this.listStages(stage.frame);
    }
    this.stage = stage;
    const { min, extent } = stage.sheet;
    const slicesOf = ({ sheet }) => String([sheet.min.slice(2), sheet.extent.slice(2)]);
    if (!before || slicesOf(before) !== slicesOf(stage)) {
      this.slice = openingSlice(stage);
    }
    this.cursor = this.cursor.map((at, axis) => Math.min(Math.max(at, min[axis]), min[axis] + extent[axis] - 1));
    this.items.forEach((item, place) => item.setAttribute("aria-current", place === stage.place));
    this.items[stage.place].scrollIntoView({ block: "nearest" });
    showStageDetails(stage, (finding) => this.showFinding(stage, finding));
    showSliceControls(stage, (axis, at) => this.setSlice(axis, at));
    this.viewport.show(stage.sheet);
    this.refresh();
  }

  // The whole stage, with the cursor on its first finding.
  open(stage) {
    const { min, extent } = stage.sheet;
    this.cursor = [0, 1].map((axis) =>
      (stage.findings.length > 0 ? stage.findings[0].at[axis] : min[axis] + Math.floor(extent[axis] / 2)));
    if (stage.comparison && stage.blamed) {
      // The run that has the NaN or Inf shows more than the error map does.
      const [inA, inB] = stage.sides.map((side) => side.nan + side.inf);
      this.wantedLayer = inA === inB ? ERROR_LAYER : inB > inA ? 1 : 0;
    }
    this.showStage(stage);
  }

  showFinding(stage, finding) {
    this.finding = finding;
    this.showStage(stage);
    this.slice = sliceThrough(stage, finding.at);
    this.centreOn(finding.at);
  }

  centreOn(at) {
    this.cursor = at.slice(0, 2);
    if (this.viewport.fittingZoom() < FINDING_ZOOM || !this.viewport.fitted) {
      this.viewport.lookAt(this.cursor.map((place) => place + 0.5), Math.max(this.viewport.zoom, FINDING_ZOOM));
    }
    this.refresh();
  }

  setLayer(layer) {
    this.wantedLayer = layer;
    this.refresh();
    this.drawThumbnails(this.stage.frame);
  }

  setSlice(axis, at) {
    this.slice[axis - 2] = at;
    this.refresh();
  }

  // Null goes back to the automatic ones.
  setLevels(levels) {
    this.chosenLevels.set(this.levelsKey, levels && { ...this.chosenLevels.get(this.levelsKey), ...levels });
    this.refresh();
  }

  stretch() {
    const values = this.planes.flatMap((plane) => Array.from(plane.sample(this.layer, this.viewport.view())));
    const sorted = Float64Array.from(values).sort();
    for (const trim of [Math.floor(sorted.length / 100), 0]) {
      const [low, high] = [sorted[trim], sorted[sorted.length - 1 - trim]];
      if (low < high) {
        this.setLevels({ low, high });
        return;
      }
    }
  }

  toggleOutlines() {
    this.showsOutlines = !this.showsOutlines;
    this.refresh();
  }

  point(x, y) {
    if (x !== this.cursor[0] || y !== this.cursor[1]) {
      this.cursor = [x, y];
      showReadout(this.stage, [x, y, ...this.slice]);
      this.redraw(false);
    }
  }

  listStages(frame) {
    this.items = reportFrames[frame].stages.map((stage) => stageItem(stage, () => this.showStage(stage)));
    byId("stages").replaceChildren(...this.items);
    byId("frame").selectedIndex = frame;
    this.drawThumbnails(frame);
  }

  // One at a time, so that the page answers meanwhile.
  drawThumbnails(frame) {
    const waiting = reportFrames[frame].stages.filter((stage) => stage.sheet);
    const drawNext = () => {
      const stage = waiting.shift();
      const [layer, slice] = [availableLayer(stage, this.wantedLayer), openingSlice(stage)];
      const map = new ColourMap(layer, slice[0] === null, automaticLevels(stage, layer, slice));
      // Signed data is mostly near 0, and would shrink to black.
      map.gamma = map.diverging ? 2.5 : 1;
      drawThumbnail(this.items[stage.place].querySelector("canvas"), planeOf(sheetsOf(stage)[0], slice), map);
      byId("stages").setAttribute("aria-busy", waiting.length > 0);
      this.thumbnailTimer = waiting.length > 0 ? setTimeout(drawNext) : 0;
    };
    clearTimeout(this.thumbnailTimer);
    byId("stages").setAttribute("aria-busy", true);
    this.thumbnailTimer = setTimeout(drawNext);
  }

  // Brings everything that depends on the stage, layer, slice or levels up to date.
  refresh() {
    const { stage, layer, slice } = this;
    const automatic = automaticLevels(stage, layer, slice);
    this.map = new ColourMap(layer, slice[0] === null, { ...automatic, ...this.chosenLevels.get(this.levelsKey) });
    this.levelsPanel.show(this.map, this.planes[0].sample(layer), automatic);
    for (const own of [0, 1, ERROR_LAYER]) {
      byId(`layer-${own}`).setAttribute("aria-pressed", own === layer);
      byId(`layer-${own}`).disabled = availableLayer(stage, own) !== own;
    }
    slice.forEach((at, n) => {
      const control = byId(`slice-${n + 2}`);
      if (control) {
        control.value = at === null ? "" : at;
      }
    });
    byId("outlines").setAttribute("aria-pressed", this.showsOutlines);
    showLegend(layer);
    showReadout(stage, [...this.cursor, ...slice]);
    this.redraw();
  }

  // The picture is kept while only the cursor moves.
  redraw(pictureChanged = true) {
    this.picture = pictureChanged ? null : this.picture;
    this.pendingFrame = this.pendingFrame || requestAnimationFrame(() => {
      const { canvas, context, zoom } = this.viewport;
      this.pendingFrame = 0;
      if (this.picture) {
        context.putImageData(this.picture, 0, 0);
      } else {
        this.drawPicture();
        this.picture = context.getImageData(0, 0, canvas.width, canvas.height);
      }
      this.viewport.drawCursor(this.cursor);
      drawLoupe(byId("loupe"), this.planes, this.map, this.cursor);
      byId("zoom").value = zoom >= 10 ? `${Math.round(zoom)}×` : `${shortNumber(zoom, 2)}×`;
    });
  }

  drawPicture() {
    const { stage, viewport, planes, slice } = this;
    viewport.drawPlanes(planes, this.map);
    planes.slice(1).forEach((patch) => viewport.drawPatchEdge(patch.sheet));
    if (this.showsOutlines) {
      viewport.drawOutlines(outlinesOf(stage, Math.min(this.layer, 1)), slice);
    }
    if (viewport.zoom >= LABEL_ZOOM) {
      viewport.drawLabels((x, y) => this.labelAt(planes, x, y));
    }
    for (const { at } of stage.findings) {
      if (slice.every((place, n) => place === null || place === at[n + 2])) {
        viewport.drawMarker(at);
      }
    }
  }

  labelAt(planes, x, y) {
    for (const { sheet, channels, width, height } of planes.filter((plane) => plane.sheet.isExact)) {
      const [column, row] = [x - sheet.min[0], y - sheet.min[1]];
      if (column >= 0 && column < width && row >= 0 && row < height) {
        const cell = row * width + column;
        const pixel = this.map.pixel(sheet, cell, channels);
        const text = (own) => (sheet.has(this.layer, own) ? shortNumber(sheet.value(this.layer, own), 4) : "");
        return { lines: channels.map((offset) => text(cell + offset)),
          onLight: 3 * (pixel & 255) + 6 * (pixel >> 8 & 255) + (pixel >> 16 & 255) > 1250 };
      }
    }
    return { lines: [] };
  }
}
