"""A chart with its finding, built as a plain Vega-Lite dict.

Users' text goes only into data values and scale domains, never into field names or expressions.
"""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl
import polars.selectors as cs

if TYPE_CHECKING:
    import altair as alt

Spec = dict[str, Any]

# Okabe and Ito's colours, which colour-blind readers can tell apart, and three neutrals.
BLUE, ORANGE, GREEN, PINK, SKY, AMBER = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00"
INK, GREY, MIST = "#1b2733", "#9aa5b1", "#d5dce3"
PALETTE = (BLUE, ORANGE, GREEN, PINK, AMBER, SKY, INK, GREY)
DASHED = [4, 4]
LABEL_ROOM = 1.2  # how far past the longest bar an axis runs

_TEXT = "#55626f"
THEME: Spec = {
    "font": "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif",
    "view": {"stroke": None},
    "axis": {
        "domain": False,
        "ticks": False,
        "gridColor": "#e9edf1",
        "labelColor": _TEXT,
        "labelFontSize": 11.5,
        "labelPadding": 7,
        "labelSeparation": 8,
        "titleColor": _TEXT,
        "titleFontSize": 11.5,
        "titleFontWeight": 500,
        "titlePadding": 10,
    },
    "axisQuantitative": {"tickCount": 5},
    "axisTemporal": {"grid": False, "tickCount": 5},
    "legend": {"labelLimit": 300, "orient": "top", "symbolOpacity": 1, "labelColor": _TEXT, "labelFontSize": 11.5},
    "title": {"anchor": "start", "color": INK, "fontSize": 15, "fontWeight": 600, "subtitleColor": _TEXT},
    "mark": {"color": BLUE},
    "rule": {"color": BLUE},
    "line": {"strokeWidth": 2, "strokeJoin": "round"},
    "bar": {"cornerRadiusEnd": 2},
    "circle": {"size": 55, "opacity": 1},
    "text": {"color": INK, "fontSize": 11.5},
}


@dataclass(frozen=True)
class Figure:
    title: str  # the finding
    note: str  # how to read it
    layers: list[Spec]
    key: Mapping[str, str] = field(default_factory=dict)  # each series' colour
    height: int = 250
    datasets: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # by name, so that a page can replace them

    @property
    def spec(self) -> Spec:
        """Without a title or a width: a page sets those in HTML, where they fit any screen."""
        datasets = {name: shortened(frame).to_dicts() for name, frame in self.datasets.items()}
        return {"height": self.height, "layer": self.layers, "datasets": datasets}

    def chart(self) -> alt.Chart:
        import altair as alt

        layers = self.layers
        if self.key and not any("color" in each["encoding"] for each in layers):  # unseen marks, to give a legend
            names = pl.DataFrame({"name": list(self.key)})
            layers = [*layers, layer("circle", names, {"opacity": 0}, color=series("name", self.key))]
        title = {"text": self.title, "subtitle": textwrap.wrap(self.note, 100)}
        return alt.Chart.from_dict({**self.spec, "layer": layers, "title": title, "width": 560, "config": THEME})


def as_charts(figures: Mapping[str, Figure]) -> dict[str, alt.Chart]:
    return {name: figure.chart() for name, figure in figures.items()}


def drawn(**figures: Figure | None) -> dict[str, Figure]:
    """The figures that there was something to draw for."""
    return {name: figure for name, figure in figures.items() if figure}


def shortened(frame: pl.DataFrame, digits: int = 5) -> pl.DataFrame:
    """With short JSON values. A date gets a time, so that browsers keep its day in every time zone."""
    return frame.with_columns(
        pl.when(cs.float().is_finite()).then(cs.float().cast(pl.Float64).round_sig_figs(digits)),
        cs.date().dt.strftime("%Y-%m-%dT00:00:00"),
    )


def layer(kind: str, data: pl.DataFrame | str, style: Spec | None = None, **encoding: Spec) -> Spec:
    """One mark for each row of a frame or of a named dataset, with a tooltip of the fields that it shows."""
    fields = list({channel["field"]: None for channel in encoding.values() if "field" in channel})
    tooltip = [_tooltip(channel) for channel in encoding.values() if channel.get("title")]
    return {
        "data": {"name": data} if isinstance(data, str) else {"values": shortened(data.select(fields)).to_dicts()},
        "mark": {"type": kind, **(style or {})},
        "encoding": encoding | ({"tooltip": tooltip} if tooltip else {}),
    }


def _tooltip(channel: Spec) -> Spec:
    form = channel.get("axis", {}).get("format")
    return {part: channel[part] for part in ("field", "type", "title")} | ({"format": form} if form else {})


def line(data: pl.DataFrame | str, style: Spec | None = None, *, dots: bool = False, **encoding: Spec) -> list[Spec]:
    """A line with a dot at each row. Unseen dots still give the tooltips."""
    dot = {"opacity": int(dots), **(style or {})}
    return [layer("line", data, style, **encoding), layer("circle", data, dot, **encoding)]


def bars(frame: pl.DataFrame, form: str, colour: Spec | None = None, **place: Spec) -> list[Spec]:
    """Horizontal bars, each with its value at its end."""
    name = place["x"]["field"]
    place["x"] = place["x"] | {"scale": {"domain": [0, LABEL_ROOM * frame[name].to_numpy().max().item() or 1]}}
    return [
        layer("bar", frame, {"height": {"band": 0.8}}, **place, **({"color": colour} if colour else {})),
        layer("text", frame, {"align": "left", "dx": 5, "aria": False}, **place, text=label(name, form)),
    ]


def guide(x: Spec, xs: Iterable[float], y: Spec, ys: Iterable[float]) -> Spec:
    """A dashed line for comparison, such as chance or a perfect forecast."""
    frame = pl.DataFrame({x["field"]: list(map(float, xs)), y["field"]: list(map(float, ys))})
    return layer("line", frame, {"color": GREY, "strokeDash": DASHED, "strokeWidth": 1.25}, x=x, y=y)


def number(name: str, title: str, form: str = ",.3~f", **scale: Any) -> Spec:
    return {"field": name, "type": "quantitative", "title": title, "axis": {"format": form}, "scale": scale}


def share(name: str, title: str, **scale: Any) -> Spec:
    return number(name, title, ".1~%", **scale)


def label(name: str, form: str) -> Spec:
    """A number written on the chart."""
    return {"field": name, "type": "quantitative", "format": form}


def dates(name: str, title: str) -> Spec:
    """The axis names the month of a tick on the 1st, and the day of any other."""
    ticks = "timeFormat(datum.value, date(datum.value) == 1 ? '%b %Y' : '%-d %b')"
    return {"field": name, "type": "temporal", "title": title, "axis": {"format": "%-d %b %Y", "labelExpr": ticks}}


def category(name: str, title: str) -> Spec:
    """Labels in the order of their rows."""
    return {
        "field": name,
        "type": "nominal",
        "title": title,
        "sort": None,
        "axis": {"labelLimit": 150, "labelAngle": 0},
    }


def series(name: str, key: Mapping[str, str], title: str = "Key") -> Spec:
    scale = {"domain": list(key), "range": list(key.values())}
    return {"field": name, "type": "nominal", "title": title, "scale": scale}


def end(name: str) -> Spec:
    """The far end of a range, for `x2` or `y2`."""
    return {"field": name}


def height_for(labels: int) -> int:
    """Of a chart with a row for each label."""
    return 70 + 28 * labels


def colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, PALETTE, strict=False))
