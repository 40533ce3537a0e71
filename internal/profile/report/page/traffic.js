// The traffic matrix: senders down, receivers across.
{
  const LEFT = 64, TOP = 22;
  const canvas = byId("traffic"), { groups, bytes } = summary.traffic, n = groups.length;
  const most = Math.max(...bytes.flat()), each = groups[0][1] - groups[0][0] + 1;
  let cell = 1;

  /** @param {number} i */
  const ranks = (i) => (groups[i][0] === groups[i][1] ? `rank ${groups[i][0]}` : `ranks ${groups[i][0]}–${groups[i][1]}`);
  /** The root keeps small amounts visible beside large ones. @param {number} amount */
  const strength = (amount) => (amount ? 0.12 + 0.88 * Math.sqrt(amount / most) : 0);

  const draw = () => {
    cell = Math.max(Math.min(Math.floor(Math.min(canvas.parentElement.clientWidth - LEFT, 420) / n), 96), 1);
    const side = n * cell, g = surface(canvas, LEFT + Math.max(side, 180) + 20, TOP + side + 30), gap = cell >= 10 ? 1 : 0;
    const [panel, moving, ink] = ["panel", "moving", "ink"].map(colour);
    g.textAlign = "right";
    g.fillText("from \\ to", LEFT - 4, 10);
    for (let i = 0; i < n; i += Math.ceil((n > 100 || each > 1 ? 48 : 24) / cell)) {
      g.textAlign = "right";
      g.fillText(groups[i][0], LEFT - 8, TOP + (i + 0.5) * cell);
      g.textAlign = "center";
      g.fillText(groups[i][0], LEFT + (i + 0.5) * cell + (i === 0 && cell < 10 ? 4 : 0), 10);
    }
    /** @param {number} amount @param {number} x @param {number} y @param {number} width @param {number} height */
    const shade = (amount, x, y, width, height) => {
      Object.assign(g, { fillStyle: panel, globalAlpha: 1 }).fillRect(x, y, width, height);
      Object.assign(g, { fillStyle: moving, globalAlpha: strength(amount) }).fillRect(x, y, width, height);
      g.globalAlpha = 1;
    };
    bytes.forEach((sent, from) => sent.forEach((amount, to) => {
      const x = LEFT + to * cell, y = TOP + from * cell;
      shade(amount, x, y, cell - gap, cell - gap);
      g.fillStyle = strength(amount) > 0.6 ? "#000" : ink;
      if (cell >= 64 && amount) g.fillText(size(amount), x + cell / 2, y + cell / 2);
    }));
    for (let x = 1; x <= 100; x++) shade(most * x / 100, LEFT + 12 + x, TOP + side + 13, 1, 10);
    Object.assign(g, { fillStyle: colour("faint"), textAlign: "left" });
    g.fillText("0", LEFT, TOP + side + 19);
    g.fillText(size(most), LEFT + 120, TOP + side + 19);
  };

  byId("traffic-hint").textContent = !most ? "No array elements moved between ranks."
    : `Array elements that Trine moved between ranks${n < summary.ranks ? `, in groups of ${Math.ceil(summary.ranks / n)} ranks` : ""}.`;
  onHover(canvas, (x, y) => {
    const from = Math.floor((y - TOP) / cell), to = Math.floor((x - LEFT) / cell), amount = bytes[from]?.[to];
    return amount === undefined ? "" : `${amount ? size(amount) : "Nothing"}\nfrom ${ranks(from)} to ${ranks(to)}`;
  });
  if (most) keepDrawn(draw);
  else canvas.remove();
}
