import io
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from waitress.server import create_server

import visemic
from visemic.formats.audio import waveform_of
from visemic.present.live import pipe, sources
from visemic.present.live.frames import Performer, Session
from visemic.present.live.server import Streams, application
from visemic.present.live.tables import FORMATS, Table
from visemic.present.options import Options

RATE = 16000


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    """Synthetic speech, with silence after it, as bytes."""
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    path = tmp_path_factory.mktemp("live") / "a.wav"
    subprocess.run(["espeak-ng", "-w", path, "-s", "130", "Mama, far moon."], check=True)
    samples = waveform_of(path).samples(RATE)
    return np.pad(samples, (0, RATE // 2)).clip(-32768, 32767).astype("<i2").tobytes()


@pytest.fixture(scope="module")
def performer():
    return Performer(visemic.load())


def rows_of(performer, format, sound, size):
    table, rows = Table(format, performer.resting, Options()), []
    session = Session(performer, RATE, [lambda frames: rows.extend(table.rows(frames))])
    for first in range(0, len(sound), size):
        session.feed(sound[first : first + size])
    known = len(rows)
    session.finish()
    return rows, known


def columns(text):
    return np.genfromtxt(io.StringIO(text), delimiter=",", names=True)


@pytest.fixture
def live(cli, monkeypatch, capsys):
    def call(sound, *words):
        Path("in.raw").write_bytes(sound)
        with open("in.raw") as file:
            monkeypatch.setattr(sys, "stdin", file)
            return cli("live", *words)

    return call


@pytest.mark.parametrize("format", FORMATS)
def test_rows_depend_on_neither_the_pieces_nor_later_sound(performer, speech, format):
    whole, _ = rows_of(performer, format, speech, len(speech))
    assert len(whole) == -(-len(speech) // 640)
    rows, known = rows_of(performer, format, speech[: 2 * round(0.76 * RATE)], 333)
    assert known > 30 and rows[:known] == whole[:known]  # the frame at 0.6 s is out by 0.76 s


@pytest.mark.parametrize("format", FORMATS)
def test_the_columns_are_those_of_animate(live, cli, speech, format):
    soundfile.write("a.wav", np.frombuffer(speech, "<i2"), RATE)
    assert cli("animate", "a.wav", "--format", format, "--fps", 50, "-o", "a.csv").status == 0
    result, saved = live(speech, "-", "--rate", RATE, "--format", format), Path("a.csv").read_text()
    assert result.out.splitlines()[0] == saved.splitlines()[0] and not result.err
    name = {"csv": "inner15_y", "arkit": "JawOpen", "oculus": "viseme_PP"}[format]
    ours = columns(result.out)[name]
    assert np.corrcoef(ours, columns(saved)[name][: len(ours)])[0, 1] > 0.7


def test_strength_scales_the_jaw(live, speech):
    words = ["-", "--format", "arkit", "--strength"]
    half, whole = (columns(live(speech, *words, x).out)["JawOpen"] for x in (0.5, 1))
    assert whole.max() > 0.15 and whole[-1] < 0.01
    assert 0.4 < half.sum() / whole.sum() < 0.55


def test_each_row_is_flushed_while_the_input_is_open(installed, speech):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["visemic", "live", "-", "--rate", "16000"], **streams) as process:
        os.write(process.stdin.fileno(), speech[: 2 * round(0.2 * RATE)])
        times = [process.stdout.readline().split(b",")[0] for _ in range(4)]
        assert [float(time) for time in times[1:]] == [0, 0.02, 0.04]
        process.stdin.close()
        assert len(process.stdout.readlines()) == 7


@pytest.mark.parametrize("reading_period, is_slow", [(0.004, False), (0.1, True)])
def test_a_slow_reader_loses_frames_and_stays_in_step(monkeypatch, reading_period, is_slow):
    """The clock is simulated: a row is due every 20 ms, and the reader takes one at a time."""
    (out, into), state, lags = os.pipe(), SimpleNamespace(now=0.0, next_read=0.0), []
    os.set_blocking(out, False)

    def sleep(seconds):
        state.now += seconds
        while state.next_read <= state.now:
            if row := reader.read(8):
                lags.append(state.next_read - float(row))
            state.next_read += reading_period

    monkeypatch.setattr(pipe, "time", SimpleNamespace(monotonic=lambda: state.now, sleep=sleep))
    with open(out, "rb", 0) as reader, open(into, "wb") as writer:
        lossy = pipe.LossyPipe(writer)
        for due in np.arange(500) / 50:
            sleep(max(due - state.now, 0))
            lossy.write([f"{due:7.2f}\n"])
        sleep(1)
    assert len(lags) + lossy.lost == 500 and bool(lossy.lost) == is_slow
    assert len(lags) > 90 and max(lags[-60:]) < 0.11


def osc_messages(bundle):
    """Parse by OSC's specification."""

    def string(data):
        end = data.index(b"\0")
        return data[:end].decode(), data[end // 4 * 4 + 4 :]

    assert bundle[:8] == b"#bundle\0"
    rest = bundle[16:]
    while rest:
        size = int.from_bytes(rest[:4])
        (address, data), rest = string(rest[4 : 4 + size]), rest[4 + size :]
        (tags, data), values = string(data), []
        for tag in tags[1:]:
            value, data = string(data) if tag == "s" else (data[:4], data[4:])
            values.append(value if tag == "s" else struct.unpack(f">{tag}", value)[0])
        yield address, *values


def test_vmc(live, speech, monkeypatch):
    monkeypatch.setattr(sources, "time", SimpleNamespace(monotonic=float, sleep=float))
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(30)
        address = f"127.0.0.1:{receiver.getsockname()[1]}"
        result = live(speech[:19200], "-", "--rate", RATE, "--vmc", address)
        bundles = [list(osc_messages(receiver.recv(1500))) for _ in range(31)]
    assert result.status == 0 and not result.out
    assert bundles[25][:2] == [("/VMC/Ext/OK", 1), ("/VMC/Ext/T", 0.5)]
    assert {bundle[-1] for bundle in bundles} == {("/VMC/Ext/Blend/Apply",)}
    assert [m[:2] for m in bundles[0][2:-1]] == [("/VMC/Ext/Blend/Val", name) for name in "AIUEO"]
    weights = np.array([[message[2] for message in bundle[2:-1]] for bundle in bundles])
    assert weights.max() > 0.3 and weights[-1].max() < 0.01


@pytest.mark.parametrize(
    "words, cause",
    [
        ("a.wav", "the only input is -"),
        ("- --rate 5", "--rate must be"),
        ("- --format mp4", "no such live format"),
        ("- --page", "--page takes its sound"),
        ("- --mapping m", "--mapping goes with"),
        ("- --vmc 127.0.0.1:99999", "--vmc is not an address"),
        ("- --rate 8000", "a sound file, with a header"),
        ("", "pip install 'visemic[microphone]'"),
    ],
)
def test_refusals(live, monkeypatch, words, cause):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    result = live(b"RIFF" + bytes(400), *words.split())
    assert result.status == 1 and cause in result.err and result.out.count("\n") < 2


def test_a_file_played_as_a_microphone(installed, performer, speech, tmp_path):
    """ALSA is given one device, which reads a file."""
    if subprocess.run([sys.executable, "-c", "import sounddevice"], capture_output=True).returncode:
        pytest.skip("sounddevice or PortAudio is not installed")
    (tmp_path / "in.raw").write_bytes(speech)
    device = f'type file slave.pcm {{ type null }} file "/dev/null" infile "{tmp_path}/in.raw"'
    (tmp_path / "alsa.conf").write_text(f"pcm.default {{ {device} }}")
    words = ["visemic", "live", "--rate", "16000", "--format", "oculus"]
    environment = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as process:
        rows = [process.stdout.readline() for _ in range(41)]
        process.terminate()
    assert rows[1:] == rows_of(performer, "oculus", speech, len(speech))[0][:40]


def test_only_its_own_page_may_use_the_server(performer):
    client, own = application(Streams(performer, [])).test_client(), {"Origin": "http://localhost"}
    for origin in ({}, {"Origin": "null"}, {"Origin": "http://localhost:81"}):
        assert client.post("/rates/16000", headers=origin).status_code == 403
    assert client.get("/mouth", headers={"Host": "example.invalid"}).status_code == 400
    assert "`rate`" in client.post("/rates/3", headers=own).json["error"]
    old, new = (client.post("/rates/16000", headers=own).json["address"] for _ in range(2))
    assert client.post(old, data=bytes(6400), headers=own).status_code == 409
    assert client.post(new, data=bytes(6400), headers=own).json["times"][:2] == [0, 0.02]


def test_the_pages_mouth_follows_the_browsers_microphone(browser, performer, speech, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.frombuffer(speech, "<i2"), RATE)
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    flags += [f"--use-file-for-fake-audio-capture={tmp_path}/a.wav", "--disable-gpu"]
    flags += ["--disable-background-networking"]
    heard = []
    app = application(Streams(performer, [heard.append]))
    server = create_server(app, host="127.0.0.1", port=0)
    threading.Thread(target=server.run, daemon=True).start()
    dark = """document.querySelector("canvas").getContext("2d").getImageData(600, 0, 1, 800).data
        .filter((value, i) => i % 4 == 0 && value < 60).length"""
    with browser.browser_type.launch(executable_path=shutil.which("chromium"), args=flags) as own:
        page = own.new_page()
        page.goto(f"http://127.0.0.1:{server.effective_port}/")
        page.get_by_role("button", name="Start").click()
        page.wait_for_function(f"() => {dark} > 15")
        with page.expect_response("**/end"):
            page.get_by_role("button", name="Stop").click()
        page.wait_for_function(f"() => {dark} == 0")
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
    assert heard[-1].weights(Options().mapping_or("vrm")).values[-1].max() < 0.01
