// The table of top customers: search, sort, and the panel of the chosen one.
{
  const { reasons, order, ...histories } = readJson("customer-data");
  const table = document.getElementById("customers");
  const panel = document.getElementById("chosen");
  const headers = [...table.tHead.rows[0].cells];
  const body = table.tBodies[0];
  const rows = [...body.rows]; // by rank, whatever order they are shown in
  const shown = () => [...body.rows].filter((row) => !row.hidden);
  const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });

  // From {a: [1, 2], b: [3, 4]} to [{a: 1, b: 3}, {a: 2, b: 4}].
  function records(columns = {}) {
    const names = Object.keys(columns);
    return (columns[names[0]] ?? []).map((_, k) => Object.fromEntries(names.map((name) => [name, columns[name][k]])));
  }

  function choose(row) {
    const rank = rows.indexOf(row);
    for (const each of rows) {
      each.tabIndex = each === row ? 0 : -1;
      each.ariaCurrent = String(each === row);
    }
    const [id, ...figures] = [...row.cells].map((cell, k) => [headers[k].textContent, cell.textContent]);
    panel.querySelector("h3").textContent = id.join(" ");
    panel.querySelector("dl").replaceChildren(
      ...figures.filter(([name]) => name !== "Main reason").map(([name, value]) => {
        const pair = element("div", "");
        pair.append(element("dt", name), element("dd", value));
        return pair;
      }),
    );
    const why = reasons[rank].length ? reasons[rank] : ["Nothing sets them apart from loyal customers."];
    panel.querySelector("ol").replaceChildren(...why.map((reason) => element("li", reason)));
    const datasets = Object.fromEntries(Object.entries(histories).map(([name, all]) => [name, records(all[rank])]));
    for (const chart of panel.querySelectorAll(".chart")) draw(chart, { ...readJson(`${chart.id}-spec`), datasets });
  }

  function search(text) {
    const wanted = text.trim().toLowerCase();
    rows.forEach((row, rank) => {
      const texts = [...row.querySelectorAll(".text")].map((cell) => cell.textContent);
      row.hidden = ![...texts, ...reasons[rank]].some((each) => each.toLowerCase().includes(wanted));
    });
    const found = shown();
    const status = found.length ? `${found.length} of ${rows.length}` : "None here; see scores.csv";
    document.getElementById("found").textContent = status;
    if (found.length && !found.some((row) => row.tabIndex === 0)) choose(found[0]);
  }

  // Numbers start with the largest, and text from A.
  function sort(header) {
    const falling = header.ariaSort ? header.ariaSort === "ascending" : header.className === "number";
    for (const each of headers) each.ariaSort = null;
    header.ariaSort = falling ? "descending" : "ascending";
    const ranks = order[header.cellIndex];
    body.append(...(falling ? [...ranks].reverse() : ranks).map((rank) => rows[rank]));
  }

  function move(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = step && shown()[shown().indexOf(event.target) + step];
    if (!next) return;
    event.preventDefault();
    choose(next);
    next.focus();
  }

  document.getElementById("search").addEventListener("input", (event) => search(event.target.value));
  for (const header of headers) header.firstChild.addEventListener("click", () => sort(header));
  body.addEventListener("keydown", move);
  body.addEventListener("click", (event) => {
    choose(event.target.closest("tr"));
    panel.querySelector("h3").scrollIntoView({ block: "nearest" });
  });
  search("");
}
