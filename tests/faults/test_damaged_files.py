"""Each tool reads each of its files after random damage, and succeeds soundly or says why not."""

from pathlib import Path

import pytest

from damage import assert_sound, damaged
from workshop import COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_random_damage(tool, command, chance, effort):
    result = tool(command)
    assert result.status == 0
    assert_sound(result, b"")
    for path in map(Path, COMMANDS[command].split()):
        whole = path.read_bytes()
        for damage in [b"", *(damaged(whole, chance) for _ in range(3 * effort))]:
            path.write_bytes(damage)  # left in the test's folder if it fails
            assert_sound(tool(command), damage)
        path.write_bytes(whole)
