from pathlib import Path

import pytest

FILES = Path(__file__).with_name("files")


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("phone_portrait.mov", ["120x160", "variable", "90 degrees clockwise", "HLG", "yes"]),
        ("interlaced.MTS", ["25 frames a second\n", "made square", "deinterlaced"]),
        ("ntsc_rate.mkv", ["29.9", "a second\n", "none"]),
        ("unpadded_numbers", ["--fps", "frame1.png to frame12.png"]),
        ("single_frame.mp4", ["160x120"]),
    ],
)
def test_info_says_how_a_video_is_read(cli, name, phrases):
    printed = cli("info", FILES / name).stdout
    assert [phrase for phrase in phrases if phrase not in printed] == []


def test_check_finds_damage(cli):
    done = cli("info", FILES / "damaged_middle.mp4", "--check")
    assert "5 frames" in done.stdout and "warning:" in done.stderr
