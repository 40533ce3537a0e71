// The timeline. Each pixel shows the share of each state in its stretch of time, so
// events too short to see still count. Times are in nanoseconds.
{
  const LEFT = 70, TOP = 22, TALLEST = 512, END = summary.seconds * 1e9;
  const canvas = byId("timeline"), band = byId("band");

  /** @typedef {{start: number, end: number, time: number[], name: string, merged: boolean}} Segment */
  /** @type {Segment[][]} */
  const lanes = data.lanes.map((numbers) => {
    const segments = [];
    for (let i = 1, end = numbers[0]; i < numbers.length; i += 4) {
      const time = numbers.slice(i, i + 3), start = end;
      end += time[0] + time[1] + time[2];
      segments.push({ start, end, time, name: data.names[numbers[i + 3] >> 1], merged: numbers[i + 3] % 2 === 1 });
    }
    return segments;
  });

  const whole = { from: 0, to: END, first: 0, count: lanes.length };
  let view = whole, width = 1, laneHeight = 1;

  /** @param {number} value @param {number} low @param {number} high */
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  /** @param {number} x */
  const timeAt = (x) => view.from + clamp((x - LEFT) / width, 0, 1) * (view.to - view.from);
  /** @param {number} time */
  const columnOf = (time) => clamp((time - view.from) / (view.to - view.from), 0, 1) * width;
  /** @param {number} y */
  const laneAt = (y) => view.first + clamp(Math.floor((y - TOP) / laneHeight), 0, view.count - 1);
  /** @param {Segment[]} lane */
  const visible = (lane) => lane.filter((s) => s.end > view.from && s.start < view.to);

  /** Returns the share of each state in each column, averaged over some lanes. @param {Segment[][]} some */
  const shares = (some) => {
    const columns = new Float32Array(3 * width);
    for (const s of some.flatMap(visible)) {
      const left = columnOf(s.start), right = columnOf(s.end);
      for (let x = Math.floor(left); x < right && s.end > s.start; x++) {
        const weight = (Math.min(right, x + 1) - Math.max(left, x)) / (s.end - s.start) / some.length;
        for (let state = 0; state < 3; state++) columns[3 * x + state] += weight * s.time[state];
      }
    }
    return columns;
  };

  /** Stacks the states in a tall lane, and blends them in a thin one. @param {number} height */
  const paint = (height) => {
    const image = new ImageData(width, height), palette = STATES.map((state) => colour(state).match(/\w\w/g).map((hex) => parseInt(hex, 16)));
    const together = Math.ceil(1 / laneHeight), thick = Math.ceil(laneHeight) - (laneHeight >= 20 ? 3 : laneHeight >= 5 ? 1 : 0);
    for (let i = 0; i < view.count; i += together) {
      const columns = shares(lanes.slice(view.first + i, view.first + Math.min(i + together, view.count))), slices = thick >= 8 ? thick : 1;
      for (let y = 0; y < thick; y++) {
        const low = slices > 1 ? (thick - 1 - y) / thick : 0, high = low + 1 / slices;
        for (let x = 0, at = 4 * width * (Math.round(i * laneHeight) + y); x < width; x++, at += 4) {
          let below = 0, cover = 0, red = 0, green = 0, blue = 0;
          for (let state = 0; state < 3; state++) {
            const above = below + columns[3 * x + state], part = Math.max(Math.min(above, high) - Math.max(below, low), 0), c = palette[state];
            below = above, cover += part, red += part * c[0], green += part * c[1], blue += part * c[2];
          }
          image.data[at] = red / cover, image.data[at + 1] = green / cover, image.data[at + 2] = blue / cover, image.data[at + 3] = 255 * cover * slices;
        }
      }
    }
    const picture = new OffscreenCanvas(width, height);
    picture.getContext("2d").putImageData(image, 0, 0);
    return picture;
  };

  /** Returns the least of 1, 2, 5, 10 and so on that is no less than n. @param {number} n */
  const round = (n) => [1, 2, 5, 10].map((k) => k * 10 ** Math.floor(Math.log10(n))).find((step) => step >= n);

  /** @param {CanvasRenderingContext2D} g */
  const drawAxes = (g) => {
    const step = round((view.to - view.from) / width * 100);
    const [scale, unit] = view.to < 1e6 ? [1e3, "µs"] : view.to < 1e9 ? [1e6, "ms"] : [1e9, "s"];
    for (let time = Math.ceil(view.from / step) * step; time <= view.to; time += step) {
      const x = LEFT + Math.round(columnOf(time)), text = `${(time / scale).toFixed(Math.max(Math.ceil(Math.log10(scale / step) - 1e-9), 0))} ${unit}`;
      g.fillRect(x, 4, 1, TOP - 6);
      if (x + 4 + g.measureText(text).width < LEFT + width) g.fillText(text, x + 4, 10);
    }
    const every = round(Math.max((laneHeight < 14 ? 28 : 14) / laneHeight, 1));
    for (let i = Math.ceil(view.first / every) * every; i < view.first + view.count; i += every) {
      g.fillText(`rank ${summary.by_rank[i].rank}`, 0, TOP + (i - view.first + 0.5) * laneHeight - 1, LEFT - 6);
    }
  };

  /** Names the segments that have room, and parts them from their neighbours. @param {CanvasRenderingContext2D} g */
  const drawNames = (g) => {
    const [paper, ink] = [colour("paper"), colour("ink")];
    for (let i = 0; i < view.count; i++) {
      for (const s of visible(lanes[view.first + i])) {
        const x = LEFT + Math.round(columnOf(s.start)), room = LEFT + columnOf(s.end) - x, y = TOP + i * laneHeight;
        if (s.merged || room < 8) continue;
        g.fillStyle = paper;
        g.fillRect(x, y, 0.5, laneHeight);
        g.fillStyle = s.time[0] ? "#fff" : s.time[1] ? "#000" : ink;
        if (g.measureText(s.name).width + 8 < room) g.fillText(s.name, x + 4, y + laneHeight / 2 - 1);
      }
    }
  };

  const draw = () => {
    width = Math.max(byId("stage").clientWidth - LEFT, 1);
    laneHeight = view.count > TALLEST ? 1 / Math.ceil(view.count / TALLEST) : Math.min(Math.floor(TALLEST / view.count), 40);
    const height = Math.ceil(laneHeight * view.count), g = surface(canvas, LEFT + width, TOP + height + 8);
    g.imageSmoothingEnabled = false;
    g.drawImage(paint(height), LEFT, TOP);
    drawAxes(g);
    if (laneHeight >= 16) drawNames(g);
    byId("reset").disabled = view === whole;
  };

  /** @param {number} from @param {number} length @param {number} first @param {number} count */
  const show = (from, length, first = view.first, count = view.count) => {
    length = clamp(length, Math.min(200, END), END);
    from = clamp(from, 0, END - length);
    view = { from, to: from + length, first, count };
    draw();
  };

  canvas.ondblclick = byId("reset").onclick = () => {
    view = whole;
    draw();
  };
  canvas.addEventListener("wheel", (e) => {
    const length = view.to - view.from, turn = e.deltaX + e.deltaY;
    if (e.ctrlKey || e.metaKey) {
      const pivot = timeAt(e.offsetX), factor = Math.exp(clamp(turn, -200, 200) / 250);
      show(pivot - (pivot - view.from) * factor, length * factor);
    } else if (e.shiftKey || Math.abs(e.deltaX) > Math.abs(e.deltaY)) {
      show(view.from + turn / width * length, length);
    } else {
      return;
    }
    e.preventDefault();
  }, { passive: false });

  canvas.onpointerdown = (down) => {
    /** A drag that is short along an axis keeps all of that axis. @param {PointerEvent} e */
    const box = (e) => {
      const wide = Math.abs(e.offsetX - down.offsetX) > 5, tall = laneHeight < 40 && Math.abs(e.offsetY - down.offsetY) > 20;
      const [left, right] = wide ? [e.offsetX, down.offsetX].map((x) => clamp(x, LEFT, LEFT + width)).sort((a, b) => a - b) : [LEFT, LEFT + width];
      const [first, last] = (tall ? [e.offsetY, down.offsetY] : [0, Infinity]).map(laneAt).sort((a, b) => a - b);
      return { chosen: wide || tall, left, right, first, count: last - first + 1 };
    };
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (e) => {
      const b = box(e);
      band.hidden = !b.chosen;
      band.style.cssText = `left:${b.left}px;width:${b.right - b.left}px;top:${TOP + (b.first - view.first) * laneHeight}px;height:${b.count * laneHeight}px`;
    };
    canvas.onpointerup = canvas.onpointercancel = (e) => {
      const b = box(e);
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      band.hidden = true;
      if (b.chosen && e.type === "pointerup") show(timeAt(b.left), timeAt(b.right) - timeAt(b.left), b.first, b.count);
    };
  };

  onHover(canvas, (x, y) => {
    const lane = laneAt(y), time = timeAt(x), s = lanes[lane].find((s) => s.start <= time && time < s.end);
    if (!s || x < LEFT || y < TOP) return "";
    return [
      s.merged ? `Merged events; the longest is in ${s.name}` : s.name,
      `rank ${summary.by_rank[lane].rank}, from ${s.start ? duration(s.start / 1e9) : "the start"}`,
      ...s.time.flatMap((n, state) => (n ? [`${STATES[state]} ${duration(n / 1e9)}`] : [])),
    ].join("\n");
  });
  keepDrawn(draw);
}
