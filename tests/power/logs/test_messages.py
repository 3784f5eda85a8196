"""A refusal, or the warning about a guess, names a flag that leads to the right answer."""

import pytest

from gatewatt.power.logs import lines
from tests.power.logs.samples import JOULES, MILLI, PLAIN, log, table

DAYS = "|".join(f"{45000 + second / 86400:.12f}" for second in range(4))
REFUSED = [
    (log("time,power_W"), "--time-unit s"),
    (log("timestamp,power_W", "0|1000|2000|3000"), "--time-unit ms"),
    (log("time,power_W", "0:00|0:01|0:02|0:03"), "--time-unit s"),
    (log("date,power_W", DAYS), "--time-unit d"),
    (table("s,W", ((row * 10**9, 1) for row in range(7))), "--time-unit ns"),
    (log("time_s,power", values=MILLI), "--power-unit mW"),
    (log("time_s,power (0.001 W)", values=MILLI), "--power-unit mW"),
    (log("time_s,current_A", values="1|.5|1.5|1"), "--volts 2"),
    (log("time_s,V,current", values="1,2|1,1|1,3|1,2"), "--current-unit A"),
    (log("time_s,voltage,A", values="1,2|1,1|1,3|1,2"), "--voltage-unit V"),
    (log("s,A,x_V,y_V", values="2,1,7|1,1,7|3,1,7|2,1,7"), "--voltage-column X_V"),
    (log("s\tmW", values="2,000|1,000|3,000|2,000", delimiter="\t"), "--decimal ."),
    (log("a1,b1"), "--time-column a1", "--power-column b1", "--time-unit s", "--power-unit W"),
    (log("time,n,W", "a,0|b,1|c,2|d,3"), "--time-column n", "--time-unit s"),
    (log("s,W", "1|1|1|1"), "--interval 1s"),
    (log("s,board"), "--power-column board", "--power-unit W"),
    (log("Read times,W"), "--time-unit s"),
    (log("latency (ms),time,W", "9,0|4,1|7,2|5,3"), "--time-unit s"),
    (log("s,W,", values="1,5,|1,5,|2,5,|2,5,"), "--decimal ?"),
    (log("s,W,note", values="1,5,ok|1,5,ok|2,5,ok|2,5,ok"), "--decimal ?"),
    (log("s,W", "5|6|0|1"), "--interval 1s"),
    (table("tick (s),W,clock", ((row % 9, 0.5, f"1:00:{row:02}") for row in range(13))), "--time-column clock"),
    (log("bus_V,load_mA", "1|1|1|1", MILLI), "--interval 1000000us"),
    ("power (W)\n2\n1\n\n3\n2\n", "--interval 1"),
    ("2\n1\n3\n2\n", "--columns W", "--interval 1"),
    (log("", values="1\t2|1\t1|1\t3|1\t2", delimiter="\t"), "--columns ?"),
    (log("Meter 7", values=MILLI, delimiter=";"), "--columns 's;mW'"),
    (log("s,W", values="2,x|1,x|3,x|2,x"), "--columns ?"),
    (log("s,W", "0,0|1,0|2,0|3,0", "2,0|1,0|3,0|2,0"), "--decimal ?"),
    (log("s,W", values="1,5|1,5|2,5|2,5"), "--decimal ?"),
    (log("s,W", values="1,5,|2,|2,|2,5,"), "--decimal ,"),
    (log("s,W", "0,0|0,5|1,0|1,5", "4|4|4|4"), "--decimal ,"),
    (log("s,V,mA", values="2,5,800|2,5,800|2,5,800|2,5,800"), "--decimal ,", "--columns ?"),
    (log("s,energy", values="10|11|13|16"), "--energy-unit J", "--energy-kind total"),
    (log("s,voltage,current,apower", values="230,.02,2|230,.01,1|230,.03,3|230,.02,2"), "--power-unit W"),
    (log("s,V,A,power", values="230,.02,2|230,.01,1|230,.03,3|230,.02,2"), "--power-unit W"),
]
GUESSED = [
    (log("s;mW", values="2.000|1.000|3.000|2.000", delimiter=";"), "--decimal ?"),
    (log("s\tmW", values="2.000|1.000|3.000|2.000", delimiter="\t"), "--decimal ?"),
    (log("s;mW", values="2,000|1,000|3,000|2,000", delimiter=";"), "--decimal ?"),
    (table("timestamp,W", ((1_700_000_000 + 500 * row, 2) for row in range(6001))), "--time-unit us"),
    (table("timestamp,W", ((1_200_000_000 + row, 2) for row in range(3001))), "--time-unit ms"),
    (table("t (ms),W", ((row // 50 / 100, 2) for row in range(15_001))), "--time-unit s"),
    (log("t (ms),W,clock", values="2,1:00:00|1,1:00:01|3,1:00:02|2,1:00:03"), "--time-column ?"),
    (table("t (ms),W", ((row // 500, 2) for row in range(1500))), "--time-unit s"),
    (table("t (ms),W", ((1_700_000_000 + row, 2) for row in range(4))), "--time-unit ?"),
    (table("t (s),W", ((1_700_000_000_000 + 1000 * row, 2) for row in range(4))), "--time-unit ?"),
    (table("t (ms),timestamp,W", ((row, 1_700_000_000 + row, 1) for row in range(7))), "--time-unit s"),
    (log("s,V,A,mW", values="1,2,80|1,1,40|1,3,120|1,2,80"), "--current-column ?"),
    (log("s,V,A,consumption", values="1,9,2|1,9,1|1,9,3|1,9,2"), "--power-column ?", "--power-unit W"),
]


@pytest.mark.parametrize("case", REFUSED + GUESSED, ids=range(len(REFUSED + GUESSED)))
def test_following_the_messages_gives_the_right_energy(read, follow, case):
    content, *facts = case
    assert bool(read(content).rows) == (case in GUESSED)
    assert follow(content, *facts).only["joules"] == pytest.approx(JOULES, rel=1e-3)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", "", "empty"),
        ("time_s,power_W\n", "", "no samples"),
        ("time_s,power_W\n0,1\n", "", "only one"),
        ("time_s,power_W\nI (5) adc: 0,1\n", "", "where it has 'I (5) adc: 0,1'. Leave in each cell only a number"),
        (log("s,W", "0|1|0.5|3"), "", "line 4: time runs backwards"),
        (log("s,W", "0|1|2|1e300"), "", "line 5: its time is over a century"),
        (log("s;W", values="1,5|2.5|3|2", delimiter=";"), "", "both decimal points and decimal commas"),
        (log("s,W", values="2|1|3,7|2"), "", "line 4 has 3 cells, but the header has 2"),
        (log("s,W", values='2|1|"3|2'), "", "line 4 or one near it has a stray quote"),
        ('{"time": 0, "power": 2}\n', "", "it is JSON"),
        (b"PK\3\4" + bytes(50), "", "workbook"),
        (bytes(range(256)) * 4, "", "meter.csv: it "),
        (PLAIN, "--power-column watts", "Give one of 'time (s)', 'power (W)'"),
        (PLAIN, "--channel-column name", "no column is named 'name'"),
        (PLAIN, "--channel-column 'time (s)'", "Give the column that holds the devices' names"),
        (PLAIN, "--interval 0", "give a time above zero"),
        (PLAIN, "--columns a,b,c", "one name for each cell"),
        (PLAIN, "--energy-kind total", "Give --energy-column"),
        (PLAIN, "--power-unit Wh", "not a unit of power"),
        (PLAIN, "--interval 1 --time-column 'time (s)'", "drop --time-column"),
        (log("s,power", values="2 W|1 W|3 W|2 W"), "--power-unit mW", "Drop --power-unit"),
    ],
    ids=range(21),
)
def test_bad_input_is_refused_with_its_cause(read, content, flags, message):
    result = read(content, flags)
    assert not result.rows and message in result.said


@pytest.mark.parametrize("length", [lines.MAX_LINE + 1, 170_000, 339_000])
@pytest.mark.parametrize("above", ["", PLAIN])
def test_a_line_past_the_limit_is_refused(read, length, above):
    said = read(above + ("time_s,power_W" + ",x" * length)[:length] + "\n0,1\n1,1\n").said
    assert f"line {above.count(chr(10)) + 1} is longer than the limit of 65,536 characters" in said


def test_a_line_at_the_limit_is_read(read):
    assert read(log("time_s,power_W,".ljust(lines.MAX_LINE, "x"))).only["joules"] == JOULES


def test_an_endless_line_is_not_read_to_its_end(read, monkeypatch):
    lengths, check = [], lines._check_line_lengths
    monkeypatch.setattr(lines, "_check_line_lengths", lambda text, line: lengths.append(len(text)) or check(text, line))
    assert "longer than the limit" in read("x" * 5_000_000).said
    assert 0 < sum(lengths) < 500_000


def test_a_flag_overrides_the_headers_unit_with_a_warning(read):
    result = read(log("s,power (W)", values=MILLI), "--power-unit mW")
    assert result.only["joules"] == JOULES and "--power-unit mW overrides the unit of column 'power (W)'" in result.said


def test_a_flag_that_was_asked_for_leaves_the_stated_units_alone(follow):
    result = follow(log("s,server (W),client power", values="2,500|1,500|3,500|2,500"), "--power-unit mW")
    assert (result.joules, result.said) == ({"server": JOULES, "client": 1.5}, "")


def test_the_decimal_flag_spares_a_column_that_plainly_has_the_other_mark(read):
    result = read(log("s;mW", "0.0|1.0|2.0|3.0", "2.000|1.000|3.000|2.000", ";"), "--decimal ,")
    assert result.only["joules"] == JOULES and "not applied to column 's'" in result.said


def test_columns_replace_a_header_that_is_wrong(read):
    assert read(log("time (h),power (kW)"), "--columns 'time (s),power (W)'").only["joules"] == JOULES


def test_a_decimal_mark_that_first_appears_deep_in_the_log_is_judged_there(read, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 2000)
    rows = [(second, 500) for second in range(2000)]
    assert "--decimal" in read(table("s;mW", [*rows, (2000, "1.500")], ";")).said
    for cell in ("500,5", "500.5"):
        result = read(table("s;mW", [*rows, (2000, cell)], ";"))
        assert (result.only["joules"], result.said) == (pytest.approx(1000.00025, abs=1e-6), "")
