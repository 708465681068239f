// Reads what hldump put into the page. Coordinates are in picture order (across, down, then the
// rest) until they are shown.
/* exported report, reportFrames, ERROR_LAYER, MISSING, DIFFERS, sheetsOf, outlinesOf,
   toHalide, fromHalide, shortNumber */
"use strict";

// Layers 0 and 1 are the runs.
const ERROR_LAYER = 2;
// The bits of a cell's flags.
const MISSING = [1, 2];
const DIFFERS = 4;

const report = JSON.parse(document.querySelector(".report-data").textContent);
const reportFrames = report.frames.map((label) => ({ label, stages: [] }));
for (const script of document.querySelectorAll(".stage-data")) {
  const stage = JSON.parse(script.textContent);
  reportFrames[stage.frame].stages[stage.place] = stage;
}

function bytesOf(id) {
  const text = document.getElementById(id).textContent;
  if (Uint8Array.fromBase64) {
    return Uint8Array.fromBase64(text);
  }
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) {
    bytes[i] = binary.charCodeAt(i);
  }
  return bytes;
}

function fromFloat16(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const finite = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
  const size = exponent < 31 ? finite : fraction === 0 ? Infinity : NaN;
  return bits >> 15 ? -size : size;
}

// Its fields line up with those of a float16 that is 256 times smaller.
function fromE4M3(bits) {
  return (bits & 127) === 127 ? NaN : 256 * fromFloat16(((bits & 128) << 8) | ((bits & 127) << 7));
}

const ARRAY_TYPES = {
  bool: Uint8Array, uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, uint64: BigUint64Array,
  int8: Int8Array, int16: Int16Array, int32: Int32Array, int64: BigInt64Array,
  float8_e4m3fn: Uint8Array, float8_e5m2: Uint8Array,
  float16: Uint16Array, bfloat16: Uint16Array, float32: Float32Array, float64: Float64Array,
};

// `exact` holds BigInts for 64-bit integers, which `reals` rounds.
function decodeElements(type, bytes) {
  const stored = new ARRAY_TYPES[type](bytes.buffer);
  if (type.endsWith("int64")) {
    return { type, exact: stored, reals: Float64Array.from(stored, Number) };
  }
  let reals = stored;
  if (type === "float16") {
    reals = Float32Array.from(stored, fromFloat16);
  } else if (type === "float8_e5m2") {
    reals = Float32Array.from(stored, (bits) => fromFloat16(bits << 8));
  } else if (type === "float8_e4m3fn") {
    reals = Float32Array.from(stored, fromE4M3);
  } else if (type === "bfloat16") {
    reals = new Float32Array(new Uint32Array(stored).map((bits) => bits << 16).buffer);
  }
  return { type, exact: reals, reals };
}

// The shortest text that reads back as the value.
function exactText(value, type) {
  if (typeof value === "bigint") {
    return String(value);
  }
  if (!Number.isFinite(value)) {
    return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  }
  if (Object.is(value, -0)) {
    return "-0";
  }
  for (let digits = 1; digits <= 9 && type.includes("float") && type !== "float64"; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) {
      return String(rounded);
    }
  }
  return String(value);
}

function shortNumber(value, digits) {
  if (!Number.isFinite(value) || (Number.isInteger(value) && Math.abs(value) < 1e7)) {
    return exactText(value, "float64");
  }
  const rounded = Number(value.toPrecision(digits));
  return Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e7 ? rounded.toExponential() : String(rounded);
}

// A box of cells. Each holds the values of one element in a block of `step`.
class Sheet {
  constructor(stage, description) {
    Object.assign(this, { stage, min: description.min, extent: description.extent, step: description.step });
    this.cells = this.extent.map((extent, axis) => Math.ceil(extent / this.step[axis]));
    this.isExact = this.step.every((step) => step === 1);
    this.sides = description.values.map((id, side) => id && decodeElements(stage.sides[side].type, bytesOf(id)));
    this.flags = description.flags && bytesOf(description.flags);
  }

  // -1 outside the sheet.
  cellAt(at) {
    let cell = 0;
    for (let axis = at.length - 1; axis >= 0; axis--) {
      const offset = at[axis] - this.min[axis];
      if (offset < 0 || offset >= this.extent[axis]) {
        return -1;
      }
      cell = cell * this.cells[axis] + Math.floor(offset / this.step[axis]);
    }
    return cell;
  }

  flagsAt(cell) {
    return this.flags ? this.flags[cell] : 0;
  }

  has(layer, cell) {
    return !(this.flagsAt(cell) & (layer === ERROR_LAYER ? MISSING[0] | MISSING[1] : MISSING[layer]));
  }

  // B - A. It is 0 for the same Inf, and for NaN against NaN.
  difference(cell) {
    const a = this.sides[0].exact[cell];
    const b = this.sides[1].exact[cell];
    if (typeof a !== "bigint" && typeof b !== "bigint") {
      return a === b || Object.is(a, b) ? 0 : b - a;
    }
    const whole = (value) => typeof value === "bigint" || Number.isInteger(value);
    return whole(a) && whole(b) ? Number(BigInt(b) - BigInt(a)) : Number(b) - Number(a);
  }

  value(layer, cell) {
    return layer === ERROR_LAYER ? Math.abs(this.difference(cell)) : this.sides[layer].reals[cell];
  }

  text(layer, cell) {
    if (!this.has(layer, cell)) {
      return layer === ERROR_LAYER ? "not compared" : "not computed";
    }
    if (layer === ERROR_LAYER) {
      return shortNumber(this.difference(cell), 6);
    }
    return exactText(this.sides[layer].exact[cell], this.sides[layer].type);
  }
}

// The whole stage, then the exact patches that lie over it.
function sheetsOf(stage) {
  stage.sheets = stage.sheets || [stage.sheet, ...stage.patches].map((sheet) => new Sheet(stage, sheet));
  return stage.sheets;
}

// For each record and axis, a min and an extent.
function outlinesOf(stage, side) {
  stage.boxes = stage.boxes || stage.outlines.map((id) => new Int32Array(id ? bytesOf(id).buffer : 0));
  return stage.boxes[side];
}

function toHalide(stage, at) {
  return Array.from({ length: stage.rank }, (_, dimension) => at[stage.order.indexOf(dimension)]);
}

function fromHalide(stage, coord) {
  return stage.order.map((dimension) => coord[dimension] || 0);
}
