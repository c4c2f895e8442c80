"""A precompiled <bits/stdc++.h> changes neither a program nor the compiler's messages."""

import subprocess

from support.cli import ROOT

WARNED = """#include <bits/stdc++.h>
int main() {
    std::vector<int> numbers{3, 1, 2};
    std::random_shuffle(numbers.begin(), numbers.end());
    std::cout << numbers[0];
}
"""


def test_the_program_and_the_messages_are_the_same(tmp_path):
    folder = tmp_path / "include"
    subprocess.run([ROOT / "deploy/examples/precompile_headers.sh", folder, "c++17"], check=True)
    (tmp_path / "main.cpp").write_text(WARNED)

    def gcc(*options):
        command = ["g++", "-O2", "-std=c++17", "-static", "-o", "program", "./main.cpp", *options]
        return subprocess.run(command, cwd=tmp_path, stderr=subprocess.PIPE, check=True).stderr

    def build(*options):
        return gcc(*options), (tmp_path / "program").read_bytes()

    assert f"! {folder}/bits/stdc++.h.gch/c++17".encode() in gcc(f"-I{folder}", "-H", "-c")
    messages, program = build()
    assert b"./main.cpp:1" in messages
    assert build(f"-I{folder}") == (messages, program)
