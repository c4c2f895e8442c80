"""A precompiled <bits/stdc++.h> changes neither a program nor the compiler's messages."""

import subprocess

from support.cli import ROOT

SORTS = """#include <bits/stdc++.h>
int main() {
    std::%s<int> numbers{3, 1, 2};
    std::sort(numbers.begin(), numbers.end());
    std::cout << numbers.front();
}
"""


def test_the_program_and_the_messages_are_the_same(tmp_path):
    folder = tmp_path / "include"
    subprocess.run([ROOT / "deploy/examples/precompile_headers.sh", folder, "c++17"], check=True)

    def build(container, *options):
        (tmp_path / "main.cpp").write_text(SORTS % container)
        command = ["g++", "-O2", "-std=c++17", "-static", "-o", "program", "./main.cpp", *options]
        done = subprocess.run(command, cwd=tmp_path, stderr=subprocess.PIPE)
        return done.stderr if done.returncode else (tmp_path / "program").read_bytes()

    assert f"! {folder}/bits/stdc++.h.gch/c++17".encode() in build("list", f"-I{folder}", "-H")
    for container, sign in ("vector", b"ELF"), ("list", b"from ./main.cpp:1"):
        plain = build(container)
        assert sign in plain and build(container, f"-I{folder}") == plain
