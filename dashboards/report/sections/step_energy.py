"""Energy for each step of a request, from hundreds of requests laid over each other."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ....power.steps import Profile, Step
from ....testbed.results.formatting import Row, extent, joule_unit, measured, rounded, withheld
from ..section import Plot, Section, Table
from ..study import Study

_MESSAGES = {
    "syn": "SYN",
    "syn_ack": "SYN-ACK",
    "tcp_handshake": "ACK",
    "client_certificate_message": "client's Certificate",
    "client_change_cipher_spec": "client's ChangeCipherSpec",
    "server_change_cipher_spec": "server's ChangeCipherSpec",
    "client_finished": "client's Finished",
    "server_finished": "server's Finished",
    "first_data": "request",
    "alert": "closing alert",
}
_PLAIN = ("request", "response", "response_end", "last_data", "close", "last_frame")


def section(study: Study) -> Section | None:
    cells = [each for each in study.analyses.get("steps", ()) if any(profile.steps for profile in each.profiles)]
    if not cells:
        return None
    resolutions = [1e3 * profile.resolution_seconds for each in cells for profile in each.profiles if profile.steps]
    paragraphs = [
        "This shows where in a request the energy goes. The power of many requests is lined up at their first message "
        "(the ClientHello, or the SYN for plain HTTP) and averaged. A step lasts from one message to the next, so it "
        "holds the work of answering that message. The intervals come from the requests of one run. What the client "
        "does before its first message or after its last belongs to no step.",
        f"The time resolution reached is {min(resolutions):.1f} to {max(resolutions):.1f} ms. It is set by the "
        "sensor's conversion time, the spacing of samples and the clocks' uncertainty"
        f"{', and the power model’s 4 ms tick' * study.simulated}. Shorter steps are merged and reported as one.",
    ]
    if dropped := sum(each.dropped_frames for each in cells):
        paragraphs.append(f"The captures dropped {dropped} frames; requests that lost any are left out.")
    names = [study.format_cell(each.cell, study.varied) or study.name for each in cells]
    figures = [
        Plot(
            f"steps-{number}",
            f"Mean power through a request, with its 95% band: {name} ({study.energy_label}).",
            _figure(study, name, each),
        )
        for number, (name, each) in enumerate(zip(names, cells, strict=True), start=1)
    ]
    return Section("Energy for each step", paragraphs, figures=figures, tables=[_table(study, names, cells)])


def _table(study: Study, names: Sequence[str], cells: Sequence[Any]) -> Table:
    steps = [
        (name, profile, step, net)
        for name, each in zip(names, cells, strict=True)
        for profile in each.profiles
        for step, net in zip(profile.steps, each.energies[profile.channel], strict=True)
    ]
    unit, scale = joule_unit(extent(net, "net_joules") for *_, net in steps)

    def energy(value: float, interval: tuple[float, float]) -> Any:
        return measured({"joules": value, "joules_low": interval[0], "joules_high": interval[1]}, "joules", scale)

    rows = [
        (
            name,
            profile.channel,
            _span(step),
            rounded(1e3 * step.seconds),
            measured(net, "net_joules", scale),
            energy(step.joules, step.joules_interval),
            rounded(1e3 * (profile.resolution_seconds or 0), 2),
            str(profile.events),
        )
        for name, profile, step, net in steps
    ]
    headings = ("cell", "node", "step", "median ms", f"{unit} above idle", f"{unit} total", "resolution ms", "requests")
    return Table("steps", f"Energy for each step ({study.energy_label}), with 95% intervals.", headings, rows, 3)


def _figure(study: Study, name: str, cell: Any) -> Figure:
    profiles = [profile for profile in cell.profiles if profile.steps]
    figure = Figure(figsize=(8, 1.7 + 1.9 * len(profiles)), layout="constrained")
    panels = figure.subplots(len(profiles), sharex=True, squeeze=False)[:, 0]
    for axes, profile in zip(panels, profiles, strict=True):
        _draw(axes, profile, cell.energies[profile.channel])
        axes.set_ylabel(f"{profile.channel}, W\n({study.energy_label})")
        for _, seconds in cell.boundaries:
            axes.axvline(1e3 * seconds, color="0.6", linewidth=0.5, linestyle=":")
    first, *_, (_, length) = cell.boundaries
    # Names that would overprint are dropped; their lines stay.
    named = [first]
    for boundary in cell.boundaries[1:]:
        if boundary[1] - named[-1][1] > 0.02 * (profiles[0].curve.seconds[-1] - profiles[0].curve.seconds[0] or length):
            named.append(boundary)
    top = panels[0].secondary_xaxis("top")
    top.set_xticks([1e3 * seconds for _, seconds in named], [_word(step) for step, _ in named], rotation=90, fontsize=8)
    panels[-1].set_xlabel(f"ms from the {_word(first[0])}")
    figure.suptitle(name, parse_math=False)
    return figure


def _draw(axes: Axes, profile: Profile, energies: Sequence[Row]) -> None:
    curve = profile.curve
    milliseconds = [1e3 * seconds for seconds in curve.seconds]
    axes.fill_between(milliseconds, curve.low_watts, curve.high_watts, color="#2f6690", alpha=0.25, linewidth=0)
    axes.plot(milliseconds, curve.watts, color="#2f6690")
    axes.axhline(profile.idle_watts, color="0.3", linewidth=0.8, linestyle="--")
    axes.annotate(
        "idle",
        (1, profile.idle_watts),
        xycoords=("axes fraction", "data"),
        xytext=(3, -3),
        textcoords="offset points",
        fontsize=8,
    )
    unit, scale = joule_unit(net["net_joules"] for net in energies)
    for index, (step, net) in enumerate(zip(profile.steps, energies, strict=True)):
        start, end = 1e3 * step.start_seconds, 1e3 * (step.start_seconds + step.seconds)
        axes.axvspan(start, end, color=("0.88", "0.95")[index % 2], zorder=0)
        label = str(withheld(net, "net_joules") or f"+{rounded(scale * step.net_joules)} {unit}")
        axes.annotate(
            label, ((start + end) / 2, 0.97), xycoords=("data", "axes fraction"), ha="center", va="top", fontsize=8
        )
    axes.margins(x=0, y=0.2)


def _span(step: Step) -> str:
    note = " (under the resolution)" if not step.resolved else " (merged)" if step.merged else ""
    return f"{_word(step.names[0])} to {_word(step.until)}{note}"


def _word(step: str) -> str:
    return _MESSAGES.get(step) or (step.replace("_", " ") if step in _PLAIN else step.title().replace("_", ""))
