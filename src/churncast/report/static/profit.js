// Redraws the profit curve as the costs change, by the formula of decide/profit.py.
{
  const POINTS = 120;
  const { churn, value, weight } = readJson("candidates");
  const form = document.getElementById("costs");
  const figure = document.getElementById("profit");
  const spec = JSON.parse(figure.querySelector("script").textContent);
  const written = (number, places = 0) =>
    number.toLocaleString("en-US", { minimumFractionDigits: places, maximumFractionDigits: places });

  // The running profit, most profitable first.
  function profits(costs) {
    const each = churn.map((risk, k) => {
      const kept = risk * costs.acceptance;
      const cost = (1 - risk + kept) * costs["offer-cost"] + costs["contact-cost"];
      return { profit: kept * (costs.value ?? value[k]) - cost, weight: weight[k] };
    });
    const curve = [{ contacted: 0, profit: 0 }];
    for (const { profit, weight } of each.sort((a, b) => b.profit - a.profit)) {
      const last = curve.at(-1);
      curve.push({ contacted: last.contacted + weight, profit: last.profit + weight * profit });
    }
    return curve;
  }

  function update() {
    const valid = form.checkValidity();
    document.getElementById("problem").hidden = valid;
    if (!valid) return;
    const given = [...new FormData(form)].filter(([, text]) => text !== "");
    const costs = Object.fromEntries(given.map(([name, text]) => [name, Number(text)]));
    costs.acceptance = Number((costs.acceptance / 100).toPrecision(12));
    const all = profits(costs);
    const peak = all.reduce((best, point) => (point.profit > best.profit ? point : best));
    const step = Math.ceil(all.length / POINTS);
    const curve = all.filter((point, k) => k % step === 0 || point === peak || k === all.length - 1);
    figure.querySelector("h3").textContent = peak.profit > 0
      ? `Contacting the best ${written(peak.contacted)} should earn ${written(peak.profit, peak.profit < 100 ? 2 : 0)}`
      : "At these costs, no contact pays";
    const options = Object.entries(costs).map(([name, cost]) => `--${name} ${cost}`);
    document.getElementById("command").textContent = `churncast target DIR ${options.join(" ")}`;
    spec.datasets = { curve, peak: [peak] };
    draw(figure.querySelector(".chart"), spec);
  }

  figure.querySelector("h3").ariaLive = "polite";
  form.addEventListener("input", update);
}
