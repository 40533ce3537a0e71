// The figures, the advice and the two tables.
{
  /** @typedef {{computing_seconds: number, moving_seconds: number, waiting_seconds: number, bytes_between_ranks: number, bytes_in_other_messages: number}} Cost */

  /** @param {Cost} cost @returns {number[]} */
  const times = (cost) => STATES.map((state) => cost[`${state}_seconds`]);
  /** @param {Cost} cost */
  const sum = (cost) => times(cost).reduce((a, b) => a + b);
  /** @param {Cost} cost */
  const sent = (cost) => size(cost.bytes_between_ranks + cost.bytes_in_other_messages);
  /** @param {Cost} cost @param {number} full the seconds of a whole bar */
  const bar = (cost, full) => element("div", "bar", ...times(cost).map((seconds, i) => {
    const part = element("i", STATES[i]);
    part.style.width = `${100 * seconds / full}%`;
    return part;
  }));
  /** @param {string} className @param {(Node|string)[]} cells */
  const line = (className, cells) => element("tr", className, ...cells.map((cell) => element("td", "", cell)));
  /** @param {string} name @param {string} remark */
  const label = (name, remark) => Object.assign(element("span", "", name, element("small", "", remark)), { title: `${name} ${remark}` });

  document.title = byId("title").textContent = `Profile of ${summary.program}`;
  for (const [name, value, className = ""] of [
    ["Run", duration(summary.seconds)],
    ["Ranks", summary.ranks.toLocaleString("en")],
    ...times(summary).map((seconds, i) => [STATES[i][0].toUpperCase() + STATES[i].slice(1), `${(100 * seconds / sum(summary)).toFixed(1)}%`, STATES[i]]),
    ["Sent between ranks", sent(summary)],
    [`Peak memory (rank ${summary.peak_rank})`, size(summary.peak_bytes)],
  ]) {
    byId("figures").append(element("div", "", element("dt", className, name), element("dd", "", value)));
  }
  for (const advice of summary.advice) {
    byId("advice").append(element("li", "", ...advice.text.split("`").map((part, i) => (i % 2 ? element("b", "", part) : part))));
  }
  byId("notes").append(...summary.notes.map((note) => element("li", "", note)));

  /** @param {number} limit */
  const showRows = (limit) => {
    const lines = [], full = sum(summary.rows[0]);
    /** @param {Cost} cost @param {string} inclusive */
    const costs = (cost, inclusive) => [...times(cost).map(duration), inclusive, sent(cost)];
    for (const row of summary.rows.slice(0, limit)) {
      const name = label(row.name, row.kind === "program" ? "its own code" : `${row.kind} ${row.source}`);
      const imbalance = row.imbalance < 1.1 ? row.imbalance.toFixed(2) : `${row.imbalance.toFixed(2)} (rank ${row.busiest_rank})`;
      const inclusive = row.inclusive_seconds > 1.001 * sum(row) ? duration(row.inclusive_seconds) : "";
      lines.push(line("", [name, bar(row, full), row.calls.toLocaleString("en"), ...costs(row, inclusive), imbalance]));
      for (const a of row.arguments) {
        const fate = a.moves ? `moved in ${a.moves.toLocaleString("en")} of its calls` : sum(a) ? "in place, with shadows" : "in place";
        lines.push(line("argument", [label(a.name, fate), "", a.calls.toLocaleString("en"), ...costs(a, ""), ""]));
      }
    }
    byId("rows").replaceChildren(...lines, line("total", ["Total", "", "", ...costs(summary, ""), ""]));
    Object.assign(byId("more"), { hidden: summary.rows.length <= limit, textContent: `Show all ${summary.rows.length} rows` });
  };
  showRows(12);
  byId("more").onclick = () => showRows(Infinity);

  byId("ranks").append(...summary.by_rank.map((r) =>
    line("", [`${r.rank}`, bar(r, summary.seconds), duration(r.computing_seconds), size(r.bytes_between_ranks), size(r.peak_bytes)])));
}
