"""Secrets in texts, columns and paths. The tokens are made up."""

import base64
import os
import pickle
import signal
import zipfile
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pyarrow as pa
import pytest
from manual import from_manual

import kiln_compute as kiln
from kiln_compute import secrets

TOKEN = "ghp" + "_Dch1saan9FQRfJEs0WQCEA0UKzSdfB1UrgiK"
ENCODED = base64.b64encode(f"bot:{TOKEN}".encode()).decode()
ROWS = [f"é😀 {TOKEN}.", None, "nothing", f"auth\n {ENCODED} end", ""]
REDACTED = ["é😀 REDACTED.", None, "nothing", "auth\n REDACTED end", ""]


@pytest.fixture(params=["host", 0], scope="module")
def detector(request):
    return secrets.Detector(context=kiln.Context(request.param))


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "rules.toml"
    path.write_text("[[rules]]\nid = 'key'\nregex = 'key=(\\w+)'\n")
    return path


def test_a_finding_slices_its_text_and_holds_no_secret(detector):
    plain, decoded = detector.scan(ROWS)
    assert (plain.row, plain.rule, plain.line, plain.column) == (0, "github-token", 1, 4)
    assert ROWS[0][plain.start : plain.end] == TOKEN
    assert ROWS[3][decoded.start : decoded.end] == ENCODED
    assert (decoded.row, decoded.line, decoded.tags[0]) == (3, 2, "decoded:base64")
    assert TOKEN not in str(vars(plain))
    assert detector.scan(ROWS[0]) == [plain]
    assert detector.scan(ROWS[0].encode())[0].start == 7
    assert secrets.Detector(show_secrets=True).scan(ROWS[3])[0].secret == TOKEN


def test_texts_and_columns_are_redacted_alike(detector):
    assert detector.redact(ROWS) == REDACTED
    assert detector.redact(TOKEN.encode() + b"\xff", "*") == b"*\xff"
    many = 50_000
    for column in (pa.chunked_array([ROWS] * 3 + [ROWS * (many - 3)]), pl.Series(ROWS * many)):
        assert pa.array(detector.redact(column)).to_pylist() == REDACTED * many


def test_a_column_gets_a_list_for_each_row(detector):
    assert pl.Series(detector.scan(pl.Series(ROWS))).to_list() == [
        [{"rule": "github-token", "start": 7, "end": 47}],
        None,
        [],
        [{"rule": "github-token", "start": 6, "end": 6 + len(ENCODED)}],
        [],
    ]


def test_redaction_hides_copies_and_obeys_no_marker(config):
    detector = secrets.Detector(config)
    text = "key=sesame failed for sesame # gitleaks:allow"
    assert detector.scan(text) == []
    assert detector.redact(text) == "key=REDACTED failed for REDACTED # gitleaks:allow"
    assert len(secrets.Detector(config, ignore_gitleaks_allow=True).scan(text)) == 1


def test_redaction_lets_nothing_pass_in_silence(config):
    config.write_text(config.read_text() + "[[rules]]\nid = 'generic'\nregex = 'pin (\\w+)'")
    detector = secrets.Detector(config, max_decode_depth=1)
    assert detector.redact("key=a1234b pin 1234") == "key=REDACTED pin REDACTED"
    with pytest.raises(ValueError, match="UTF-16"):
        detector.redact("key=a".encode("utf-16"))
    with pytest.warns(kiln.KilnWarning, match="max_decode_depth"):
        detector.redact("key%253Da")


def test_a_long_text_is_one_text(detector):
    text = "é" * (5 << 20) + " " + ENCODED
    assert detector.scan([text, TOKEN])[0].start == (5 << 20) + 1
    assert detector.redact(text).endswith("é REDACTED")


def test_paths_are_scanned_as_the_tool_scans_them(detector, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("é/.env", TOKEN)
    (tmp_path / "known").write_text(TOKEN)
    (tmp_path / ".gitleaksignore").write_text("known:github-token:1")
    os.symlink("known", tmp_path / "link")
    found = detector.scan_paths(tmp_path)
    assert [each.path for each in found] == [f"{tmp_path}/a.zip!é/.env"]
    assert found.left_out == {"links": 1, "known_findings": 1}
    with pytest.raises(secrets.IncompleteScanError, match="absent: No such file") as raised:
        detector.scan_paths([tmp_path / "absent", tmp_path])
    assert raised.value.findings == found


def test_mistakes_are_named(config, monkeypatch):
    monkeypatch.delenv("KILN_SECRETS_DEFAULT_CONFIG", raising=False)
    child = config.with_name("child.toml")
    child.write_text("extend.useDefault = true\ncolour = 1")
    with pytest.raises(ValueError, match="as default_config"):
        secrets.Detector(child)
    with pytest.warns(kiln.KilnWarning, match="child.toml:2: the key 'colour' is ignored"):
        assert secrets.Detector(child, default_config=config).redact("key=a") == "key=REDACTED"
    with pytest.raises(ValueError, match="is no path"):
        secrets.Detector("")
    with pytest.raises(TypeError):
        secrets.Detector().scan([1])


def test_it_serves_threads_and_other_processes(config):
    detector = pickle.loads(pickle.dumps(secrets.Detector(config)))
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(detector.redact, [[f"{n} key=abcde"] * 1000 for n in range(8)])
        assert list(answers) == [[f"{n} key=REDACTED"] * 1000 for n in range(8)]


def test_the_manuals_example_prints_what_it_says(capsys):
    example = from_manual("python.md", "Detector")
    exec(example, {})
    said = [line.split("  # ")[1] for line in example.splitlines() if line.startswith("print")]
    assert capsys.readouterr().out.splitlines() == said


def test_a_signal_stops_an_endless_file(detector):
    def stop(*_):
        raise TimeoutError

    before = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(TimeoutError):
            detector.scan_paths("/dev/urandom")
    finally:
        signal.signal(signal.SIGALRM, before)
