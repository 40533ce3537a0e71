// The page's data, and what its parts share. Users' names enter only as text nodes.
"use strict";

/** @param {string} id */
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const summary = data.summary;
const STATES = ["computing", "moving", "waiting"];

/** @param {string} tag @param {string} className @param {...(Node|string)} children */
function element(tag, className, ...children) {
  const e = Object.assign(document.createElement(tag), { className });
  e.append(...children);
  return e;
}

/** @param {number} seconds */
function duration(seconds) {
  if (seconds === 0) return "–";
  const [scale, unit] = seconds < 999.5e-6 ? [1e6, "µs"] : seconds < 0.9995 ? [1e3, "ms"] : [1, "s"];
  return `${seconds >= 1000 ? Math.round(seconds) : Number((seconds * scale).toPrecision(3))} ${unit}`;
}

/** @param {number} bytes */
function size(bytes) {
  if (bytes < 1024) return bytes ? `${bytes} B` : "–";
  const power = Math.floor(Math.log2(bytes) / 10);
  return `${(bytes / 1024 ** power).toFixed(1)} ${" KMGTPE"[power]}iB`;
}

/** Returns a colour of the present theme. @param {string} name */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Sizes a canvas, and returns its context in CSS pixels. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
function surface(canvas, width, height) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const g = canvas.getContext("2d");
  g.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(g, { font: "12px system-ui, sans-serif", textBaseline: "middle", fillStyle: colour("faint") });
}

/** Draws now, and whenever the window or the theme changes. @param {() => void} draw */
function keepDrawn(draw) {
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  draw();
}

/** Shows a tip by the pointer. @param {HTMLCanvasElement} canvas @param {(x: number, y: number) => string} describe */
function onHover(canvas, describe) {
  const tip = byId("tip");
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
  canvas.addEventListener("pointermove", (e) => {
    tip.textContent = e.buttons ? "" : describe(e.offsetX, e.offsetY);
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.min(e.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(e.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
  });
}
