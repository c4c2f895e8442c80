"""What is installed: the files, the Debian package, the manual page and the completion."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from support.cli import BINARY, ENVIRONMENT, ROOT, aj

SYSTEM = ROOT / "deploy/system"
CONTAINER = ROOT / "deploy/container"
BUILD = Path(os.environ.get("AJ_GATEWAY_PLAIN", BINARY)).parent
FILES = "the shell's own, which are files"


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


@pytest.fixture(scope="module")
def flags():
    """Of each command that --help lists, and under None those that all of them take."""
    _, _, commands, common, _ = aj("--help").stdout.split("\n\n")
    usages = dict(re.findall(r"^  (\S+)(.*)", commands, re.MULTILINE))
    assert "--language" in usages["judge"]
    return {None: flags_in(common), **{name: flags_in(usage) for name, usage in usages.items()}}


@pytest.mark.quick
def test_the_manual_page_has_the_commands_and_flags_of_the_help(flags):
    page = (SYSTEM / "aj-gateway.1").read_text().replace("\\-", "-")
    sections = dict(re.findall(r"^\.SH (.*)\n((?:(?!\.SH).*\n)*)", page, re.MULTILINE))
    described = {None: flags_in(sections["OPTIONS"])}
    for name, usage in re.findall(r"^\.TP\n\.B (\S+)(.*)", sections["COMMANDS"], re.MULTILINE):
        described.setdefault(name, set()).update(flags_in(usage))
    assert described == flags


def complete(line):
    """What Tab offers at the end of `aj-gateway LINE`."""
    script = f"""
        source "$0"
        compopt() {{ echo "{FILES}"; }}
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        $(complete -p aj-gateway | cut -d' ' -f3) "$1" "${{@: -1}}" "${{@: -2:1}}"
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    command = ["bash", "-c", script, SYSTEM / "completion.bash", BINARY, *line.split(" ")]
    return set(output_of(*command, env=ENVIRONMENT).splitlines()) - {""}


@pytest.mark.quick
def test_the_completion_has_the_commands_and_flags_of_the_help(flags):
    assert complete("") == flags.keys() - {None}
    for command, own in flags.items():
        assert complete(f"{command} --" if command else "--") == own | flags[None]


@pytest.mark.parametrize(
    "line, offered",
    [
        ("-c pool.yml doc", {"doctor"}),
        ("-c pool.yml pause --w", {"--wait"}),
        ("status -c ", {FILES}),
        ("--config ", {FILES}),
        ("export x --output ", {FILES}),
        ("judge --json ", {FILES}),
        ("judge --language ", set()),
        ("status ", set()),
    ],
)
def test_the_completion_offers_files_only_where_one_goes(line, offered):
    assert complete(line) == offered


def test_cmake_installs_a_working_program_and_no_configuration(tmp_path):
    output_of("env", f"DESTDIR={tmp_path}", "cmake", "--install", BUILD, "--prefix", "/p")
    prefix = tmp_path / "p"
    assert list(tmp_path.iterdir()) == [prefix]
    assert aj("--version", binary=prefix / "bin/aj-gateway").stdout == aj("--version").stdout
    assert (prefix / "lib/systemd/system/aj-gateway.service").is_file()
    template = (prefix / "lib/systemd/system/aj-gateway@.service").read_text()
    assert "aj-gateway run -c /etc/aj-gateway/%i.yml\n" in template
    assert "StateDirectory=aj-gateway/runners/%i\n" in template and "gateway.yml" not in template
    assert (prefix / "share/man/man1/aj-gateway.1").is_file()
    assert (prefix / "share/bash-completion/completions/aj-gateway").is_file()
    assert os.access(prefix / "share/doc/aj-gateway/examples/ssh_send.py", os.X_OK)


def test_the_debian_package_has_its_files_right_even_under_a_strict_umask(tmp_path):
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", cwd=tmp_path, umask=0o077)
    [package] = tmp_path.glob("aj-gateway_*.deb")
    rows = [line.split() for line in output_of("dpkg-deb", "--contents", package).splitlines()]
    modes = {row[-1].removeprefix("."): row[0] for row in rows}

    assert {row[1] for row in rows} == {"root/root"}
    assert set(modes.values()) == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"}
    assert modes["/usr/bin/aj-gateway"] == "-rwxr-xr-x"
    assert "/usr/share/man/man1/aj-gateway.1.gz" in modes
    conffiles = output_of("dpkg-deb", "--info", package, "conffiles").split()
    assert conffiles == [path for path in modes if re.fullmatch("/etc/.*[^/]", path)] != []
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    assert "libhiredis" in depends and "libevent-openssl" in depends


def test_the_services_configuration_lacks_only_its_addresses(tmp_path):
    shipped = SYSTEM / "aj-gateway.yml"
    assert len(json.loads(aj("check", "--json", "-c", shipped).stdout)["problems"]) == 2

    filled = tmp_path / "aj-gateway.yml"
    filled.write_text(shipped.read_text().replace("url:", "url: https://example.edu"))
    assert aj("check", "-c", filled).returncode == 0


def test_whoever_may_not_read_the_configuration_is_told_what_to_do(tmp_path):
    config = tmp_path / "aj-gateway.yml"
    config.touch(mode=0)
    powerless = ["--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    assert "sudo -u" in aj(*powerless, BINARY, "status", "-c", config, binary="setpriv").stderr


def test_compose_gives_the_containers_configuration_what_it_needs():
    gateway = yaml.safe_load((CONTAINER / "compose.yml").read_text())["services"]["gateway"]
    config = CONTAINER / "config/aj-gateway.yml"
    given = {"AJ_SERVER_URL": "https://example.edu", "AJ_HTTP_TOKEN": "a-token"}

    assert {name for name, value in gateway["environment"].items() if ":?" in value} == set(given)
    assert all("${" + name in config.read_text() for name in gateway["environment"])
    env = {name: given.get(name, "") for name in gateway["environment"]}
    assert aj("check", "-c", config, env=env).returncode == 0


def test_compose_binds_the_listener_to_no_network_that_another_service_is_on():
    services = yaml.safe_load((CONTAINER / "compose.yml").read_text())["services"]
    gateway = services.pop("gateway")
    host = gateway["environment"]["AJ_HTTP_LISTEN"].partition(":")[0]
    bound = [name for name, keys in gateway["networks"].items() if host in keys.get("aliases", [])]

    assert bound == ["default"] and host not in ("gateway", *services)
    assert all("default" not in service["networks"] for service in services.values())
    config = yaml.safe_load((CONTAINER / "config/aj-gateway.yml").read_text())
    assert config["http"]["listen"].startswith("${AJ_HTTP_LISTEN:-")
    assert "http://${AJ_HTTP_LISTEN:-" in (CONTAINER / "Dockerfile").read_text()
