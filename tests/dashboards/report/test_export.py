import csv
import random
import re
import string
import subprocess

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from gatewatt.dashboards.report import charts, export
from gatewatt.dashboards.report.build import study_of
from gatewatt.dashboards.report.export import latex, sheet
from gatewatt.dashboards.report.lines import SINGLE_RUN
from gatewatt.dashboards.report.section import Plot, Section, Table
from gatewatt.testbed.results.formatting import Number, percent_range, plus_minus
from tests.dashboards.report.invented import failed, invent

NET = {"server": "server_net_joules_per_operation"}
AWKWARD = [
    *map(chr, range(1, 256)),
    *(
        "[1cm]",
        "*",
        "\\input{missing}",
        "\\end{tabular}",
        "a\n\nb",
        "^^5c",
        "50% & $5_a #1",
        "日本語 🔋",
        "± 3 µJ † × −",
    ),
]


def test_any_text_compiles_in_latex_and_stays_in_its_cell(tmp_path):
    rows = [[text, "end"] for text in AWKWARD]
    (tmp_path / "table.tex").write_text(latex(Table("t", "\n\\stop ".join(AWKWARD), ["\\a", "%"], rows)))
    typeset(tmp_path, r"\input{table}")
    lines = (tmp_path / "table.tex").read_text(encoding="ascii").splitlines()
    assert sum(line.endswith(" & end \\\\") for line in lines) == len(rows)
    assert "50\\% \\& \\$5\\_a \\#1 & end \\\\" in lines


def typeset(folder, body):
    (folder / "paper.tex").write_text(rf"\documentclass[twocolumn]{{article}}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "-draftmode", "paper"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return done.stdout


def invented_table(chance):
    def word():
        alphabet = chance.choice([string.ascii_lowercase, string.ascii_uppercase, string.printable[:94], "µ†±é−×≈"])
        return "".join(chance.choices(alphabet, k=chance.randint(1, 7)))

    def text():
        return chance.choice(" -_").join(word() for _ in range(chance.randint(1, 3)))

    def number():
        value = chance.uniform(-50, 500)
        return Number(chance.choice([f"{value:.2f} ± 1.25", f"{value:.0f}% (-3 to 12)"]), value)

    labels, values = chance.randint(1, 4), chance.randint(1, 6)
    rows = [[*(text() for _ in range(labels)), *(number() for _ in range(values))] for _ in range(chance.randint(1, 9))]
    return Table("t", "A caption.", [text() for _ in range(labels + values)], rows, labels)


def test_the_estimate_of_a_tables_width_is_pdflatexs_or_a_little_more(tmp_path):
    layouts = [export.latex_layout(invented_table(random.Random(seed))) for seed in range(40)]
    parts = [part for layout in layouts for part in layout.parts]
    body = ""
    for part in parts:  # each at its natural width
        source = "\n".join(part.source(0)).replace("{tabular*}{0.0pt}", "{tabular}").replace("tabular*", "tabular")
        body += rf"\sbox0{{\fontsize{{{part.size}}}{{11}}\selectfont\tabcolsep=3pt {source}}}\typeout{{is \the\wd0}}"
    widths = map(float, re.findall(r"is ([\d.]+)pt", typeset(tmp_path, body.replace(r"\par\smallskip", ""))))
    shares = [width / part.width_points for width, part in zip(widths, parts, strict=True)]
    assert 0.93 < min(shares) <= max(shares) <= 1
    fitting = [layout for layout in layouts if layout.width_points <= layout.room_points]
    assert len(fitting) > 35 and {len(layout.parts) > 1 for layout in fitting} == {False, True}
    assert "Overfull" not in typeset(tmp_path, "\\par ".join(layout.source() for layout in fitting))


def test_a_table_taller_than_a_page_keeps_every_row_in_pieces_and_says_so(tmp_path):
    source = latex(Table("t", "Energy (simulated).", ["cell", "mJ"], [[f"row {at}", "1.0"] for at in range(130)]))
    assert re.findall(r"row (\d+) &", source) == list(map(str, range(130)))
    assert source.count("cell & mJ") == source.count("raggedright Energy (simulated).") == 4
    assert "in 4 pieces" in source.splitlines()[1]
    assert "Overfull" not in typeset(tmp_path, source)


def test_a_negative_number_has_a_minus_sign_and_a_name_keeps_its_hyphen():
    table = Table("t", "", ["flag", "saving", "change"], [["xz -9 rsa-2048", Number("-5% (-9 to -1)", -5), "-3.1"]])
    assert r"xz -9 rsa-2048 & $-$5\% ($-$9 to $-$1) & $-$3.1" in latex(table)
    assert "| xz -9 rsa-2048 | −5% (−9 to −1) | −3.1 |" in export.markdown(table)


@pytest.mark.parametrize("meter", ["simulated", "ina219"])
def test_every_export_says_if_it_is_simulated_and_no_two_sheets_have_the_same_headings(tmp_path, meter):
    study = study_of(invent(tmp_path / "r", "quick", "repeats=1", meter=meter))
    tables = [Table(name, f"Energy, {name}.", ["cell", "mJ"], [["a", "1"], ["b", "2"]]) for name in ("net", "total")]
    figure = Figure(layout="constrained")
    (section,) = export.labelled(study, [Section("s", figures=[Plot("p", "", figure)], tables=tables)])
    typeset_part = latex(section.tables[0]).partition("\n")[2]
    for text in (typeset_part, " ".join(each.get_text() for each in figure.findobj(Text))):
        assert ("simulated" in text) == (meter == "simulated")
    assert figure.texts[0].get_text().endswith(study.whiskers)
    net, total = (list(csv.reader(export.csv(table).decode().splitlines())) for table in section.tables)
    assert net[0][:3] == ["cell", "mJ", "meter"] and net[0] != total[0]
    assert [row[2] for row in net[1:]] == [meter] * 2
    assert net[1][3].startswith("Energy, net.")


def test_the_reports_bars_start_at_zero_and_mark_a_single_run(tmp_path):
    def edit(runs):
        return [run for run in runs if run.cell["security"] != "http" or run.repeat == 1]

    study = study_of(invent(tmp_path / "r", "quick", "repeats=2", "server=nginx", noise=0.25, seed=2, edit=edit))
    assert min(cell[f"{NET['server']}_low"] or 0 for cell in study.cells) < 0
    (plot,) = charts.plots(study, "energy", NET, "J")
    assert plot.figure.axes[0].get_xlim()[0] == 0
    assert SINGLE_RUN in plot.figure.get_supxlabel()


def test_the_reports_lines_break_at_a_cell_that_failed(tmp_path):
    def edit(runs):
        return [failed(run) if run.cell["payload"] == 8192 else run for run in runs]

    settings = ("repeats=2", "server=nginx", "security=http", "payload=1k,8k,64k")
    (plot,) = charts.plots(study_of(invent(tmp_path / "r", "quick", *settings, edit=edit)), "energy", NET, "J")
    assert [y == y for y in plot.figure.axes[0].lines[0].get_ydata()] == [True, False, True]


def test_a_spreadsheet_gets_numbers_and_the_ends_of_their_intervals():
    rows = [["a", Number("1.2 ± 0.2", 1.23, 1.1, 1.36)], ["b", Number("")]]
    assert sheet(Table("t", "", ["cell", "mJ"], rows)) == [
        ["cell", "mJ", "mJ low", "mJ high"],
        ["a", 1.23, 1.1, 1.36],
        ["b", None, None, None],
    ]


@pytest.mark.parametrize(
    ("show", "ends", "text"),
    [
        (plus_minus, (1.234, 1.2339, 1.2341), "1.23 ± 0.01"),
        (plus_minus, (1.234, 1.234 - 2e-16, 1.234 + 2e-16), "1.23"),
        (plus_minus, (1.234, None, None), "1.23"),
        (percent_range, (47.6, 44.9, 50.1), "48% (44 to 51)"),
        (percent_range, (-0.2, None, None), "0%"),
    ],
)
def test_rounding_never_makes_a_number_look_surer(show, ends, text):
    assert show(dict(zip(("x", "x_low", "x_high"), ends, strict=True)), "x") == text
